"""Cache keys, against the vectors of the tool that reviewstate replaces."""

import pytest

from reviewstate import InputError
from reviewstate.model.cache_key import cache_key

from support import vectors


@pytest.mark.parametrize("vector", vectors("cache-keys"))
def test_cache_keys(vector):
    assert cache_key(vector["parts"]) == vector["key"]


def test_only_the_model_may_be_missing_from_a_key():
    parts = vectors("cache-keys")[0]["parts"]
    for name in parts.keys() - {"model"}:
        with pytest.raises(InputError, match=name):
            cache_key({key: value for key, value in parts.items() if key != name})
