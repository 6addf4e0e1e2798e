"""Search, for any text at all."""

from hypothesis import given

from reviewstate.reports.search import find
from reviewstate.store.repositories.search import Scope

from support.strategies import texts


@given(texts.filter(str.strip))
def test_any_text_finds_itself(store, text):
    with store.transaction() as tx:
        entry = tx.chat.append("s", f"a {text} z")
    assert entry.sequence in [hit.sequence for hit in find(store, text, Scope(), 1000)]
