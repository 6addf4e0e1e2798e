"""The store against a simple model."""

import contextlib
import shutil
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

import reviewstate
from reviewstate import InputError
from reviewstate.util.strings import clean

from support.strategies import texts


class Model(RuleBasedStateMachine):
    """Each rule is one transaction, which either commits or is undone."""

    template = None
    sessions = st.sampled_from("ab")

    def __init__(self):
        super().__init__()
        self.directory = Path(tempfile.mkdtemp(dir="."))
        self.store = reviewstate.open(shutil.copy(self.template, self.directory))
        self.chat, self.unread, self.turns = (
            defaultdict(list),
            defaultdict(list),
            defaultdict(Counter),
        )
        self.cache, self.owed = {}, defaultdict(list)
        with self.store.transaction() as tx:
            for name in "ab":
                tx.sessions.create(name)

    def teardown(self):
        self.store.close()

    @rule(session=sessions, text=texts)
    def append(self, session, text):
        self.chat[session].append(clean(text))
        with self.store.transaction() as tx:
            assert tx.chat.append(session, text).sequence == len(self.chat[session])

    @rule(session=sessions)
    def roll_back(self, session):
        with contextlib.suppress(InputError), self.store.transaction() as tx:
            tx.chat.append(session, "undone")
            tx.mail.read(session)
            tx.ledger.clear(session)
            tx.mail.send("nobody", "fails")

    @rule(key=sessions, data=st.integers(), ttl=st.sampled_from(["0s", "1h"]))
    def put(self, key, data, ttl):
        self.cache[key] = data if ttl == "1h" else None
        with self.store.transaction() as tx:
            tx.cache.put(key, data=data, ttl=ttl)

    @rule(session=sessions, rules=st.lists(sessions, max_size=3))
    def record(self, session, rules):
        self.turns[session].update(set(rules))
        with self.store.transaction() as tx:
            tx.ledger.record(session, [{"rule": name, "file": "f"} for name in rules])

    @rule(session=sessions)
    def request(self, session):
        with self.store.transaction() as tx:
            self.unread[session].append(tx.mail.send(session, "?", kind="request").id)

    @rule(session=sessions)
    def read(self, session):
        self.owed[session] += self.unread[session]
        with self.store.transaction() as tx:
            assert [mail.id for mail in tx.mail.read(session)] == self.unread.pop(session)

    @rule(session=sessions, end=st.sampled_from(["done", "stopped"]))
    def settle(self, session, end):
        with self.store.transaction() as tx:
            answered = [i for reply in tx.mail.settle(session, end) for i in reply.in_reply_to]
        assert sorted(answered) == sorted(self.owed.pop(session, []) if end == "done" else [])

    @rule(session=sessions)
    def purge(self, session):
        for records in (self.chat, self.unread, self.turns, self.owed):
            records.pop(session, None)
        with self.store.transaction() as tx:
            tx.sessions.delete(session, purge=True)
            tx.sessions.create(session)
        self.store.close()

    @invariant()
    def agrees(self):
        with self.store.read() as tx:
            for name in "ab":
                assert [entry.text for entry in tx.chat.show(name)] == self.chat[name]
                assert {t.rule: t.turns for t in tx.ledger.show(name)} == self.turns[name]
                assert tx.mail.counts(name).unread == len(self.unread[name])
                assert getattr(tx.cache.get(name), "data", None) == self.cache.get(name)


def test_the_store_agrees_with_a_simple_model(template):
    Model.template = template
    run_state_machine_as_test(Model, settings=settings(max_examples=15, stateful_step_count=30))
