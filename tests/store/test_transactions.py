"""Transactions: all or nothing, and whose errors are whose."""

import sqlite3

import pytest

import reviewstate
from reviewstate import InputError


def test_a_transaction_is_all_or_nothing(store):
    with pytest.raises(KeyboardInterrupt), store.transaction() as tx:
        tx.chat.append("s", kind="user", text="lost")
        tx.cache.put("k")
        raise KeyboardInterrupt
    with store.read() as view:
        assert view.sessions.list() == []
        assert view.cache.list() == []


def test_a_read_transaction_refuses_writes(store):
    with store.read() as view, pytest.raises(InputError, match="transaction"):
        view.cache.put("k")


def test_a_transaction_does_not_nest(store):
    with store.read(), pytest.raises(InputError, match="nest"), store.transaction():
        pass


def test_a_transaction_that_has_ended_is_refused(store):
    with store.transaction() as tx:
        pass
    with pytest.raises(reviewstate.StoreError, match="ended"):
        tx.cache.put("k")


def test_a_callers_own_sqlite_error_stays_theirs(store):
    with pytest.raises(sqlite3.OperationalError, match="no such table"), store.transaction():
        sqlite3.connect(":memory:").execute("SELECT * FROM theirs")
