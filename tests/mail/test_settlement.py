"""The replies that a run owes, against the vectors of the tool that reviewstate replaces."""

import pytest

from reviewstate.store.repositories.debts import settle

from support import vectors


@pytest.mark.parametrize("vector", vectors("settle"))
def test_settlement(vector):
    given = {key: value for key, value in vector.items() if key != "expect"}
    result = settle(**given)
    assert [reply._asdict() for reply in result.replies] == vector["expect"]["replies"]
    assert result.held == vector["expect"]["held"]
    assert result.held == [i for ids in vector["expect"]["owed"].values() for i in ids]
