"""Commands, called without a command line."""

import pytest

from reviewstate.context import Context
from reviewstate.mail import mailbox, send
from reviewstate.records import cache, values


@pytest.fixture
def chosen(box):
    return Context(chosen_database=str(box.db))


def test_two_contexts_use_their_own_databases(chosen, other):
    cache.put(chosen, "k")
    assert cache.get(Context(chosen_database=str(other[1])), "k") is None
    assert cache.get(chosen, "k").key == "k"


def test_a_stored_null_is_not_a_missing_key(chosen):
    values.set_value(chosen, "s", "k", None)
    assert values.get_value(chosen, "s", "k") == values.Value(None)
    assert values.get_value(chosen, "s", "other") is None


@pytest.mark.parametrize(("limit", "count", "cut_at"), [(1, 1, 1), (2, 2, None), (None, 2, None)])
def test_a_list_is_cut_only_if_there_is_more(chosen, limit, count, cut_at):
    for key in ("a", "b"):
        cache.put(chosen, key)
    page = cache.list_entries(chosen, limit)
    assert (len(page.items), page.cut_at) == (count, cut_at)


@pytest.fixture
def unread(chosen):
    values.set_value(chosen, "s", "k", 1)
    send.send(chosen, to="s", body="hello")


def test_mail_is_read_once_it_has_been_shown(chosen, unread):
    with mailbox.read(chosen, "s") as page:
        assert [letter.envelope.body for letter in page.items] == ["hello"]
    assert mailbox.counts(chosen, "s").unread == 0


def test_mail_that_could_not_be_shown_comes_again(chosen, unread):
    with pytest.raises(BrokenPipeError), mailbox.read(chosen, "s"):
        raise BrokenPipeError
    with mailbox.read(chosen, "s") as page:
        assert len(page.items) == 1
