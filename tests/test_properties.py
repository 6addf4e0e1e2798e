"""Our readers under damaged input, and the store against a simple model."""

import contextlib
import copy
import io
import json
import shutil
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test
from markdown_it import MarkdownIt
from support import DATA, SAMPLES, read_jsonl

import reviewstate
from reviewstate import InputError
from reviewstate.capture.transcript import read_batches
from reviewstate.cli.render.markdown import quoted
from reviewstate.core.config.layer import Layer
from reviewstate.core.config.merged import Config
from reviewstate.core.config.settings import RULES
from reviewstate.core.cursor import Cursor
from reviewstate.core.review.reports import read_findings
from reviewstate.core.review.verdict import read_verdict
from reviewstate.core.secrets.scan import find_secrets, redact
from reviewstate.core.text.strings import clean
from reviewstate.history.search import search
from reviewstate.hosts import NAMES, load_host
from reviewstate.hosts.jsonl import JsonlSource
from reviewstate.store.repositories.chat import check_entry
from reviewstate.store.repositories.search import Scope
from reviewstate.system.fingerprints import locate

texts = st.text(st.characters() | st.sampled_from('\0\ud83d\x1b"\\/*-'), max_size=12)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | texts | st.sampled_from(["user", "text", "fail"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=5,
)


def places(value):
    items = (
        value.items()
        if isinstance(value, dict)
        else enumerate(value)
        if isinstance(value, list)
        else ()
    )
    return [place for key, inner in items for place in [(value, key), *places(inner)]]


@st.composite
def damaged(draw, samples):
    """A real record with a few of its values replaced."""
    record = copy.deepcopy(samples[draw(st.integers(0, len(samples) - 1))])
    for _ in range(draw(st.integers(1, 3))):
        found = places(record)
        parent, key = found[draw(st.integers(0, len(found) - 1))]
        parent[key] = draw(values)
    return record


@pytest.mark.parametrize("name", NAMES)
def test_payloads(name):
    @given(damaged(read_jsonl(SAMPLES / name / "basic/events.jsonl")))
    def check(payload):
        with contextlib.suppress(InputError):
            event = load_host(name).events.parse(payload)
            assert event is None or (
                event.session == clean(event.session) and isinstance(event.prompt, str)
            )

    check()


@pytest.mark.parametrize("name", NAMES)
def test_transcripts(name):
    @given(
        st.lists(damaged(read_jsonl(DATA / f"interactive/{name}.jsonl")), max_size=6), st.binary()
    )
    def check(records, noise):
        data = "".join(json.dumps(record) + "\n" for record in records).encode() + noise
        config, reader = (
            Config(Layer("", 'hooks.exclude = ["/x"]', True)),
            load_host(name).transcripts.reader,
        )
        batches = list(
            read_batches(JsonlSource(io.BytesIO(data), "x", reader, Cursor()), "x", config)
        )
        assert batches[-1].last and batches[-1].cursor.position <= len(data)
        for _, entry in batches[-1].entries:
            check_entry(entry)

    check()


REGION = {"startLine": 1, "endLine": 2, "snippet": {"text": ""}}
LOCATION = {
    "physicalLocation": {
        "artifactLocation": {"uri": "a.py", "uriBaseId": "B", "index": 0},
        "region": REGION,
    }
}
RESULT = {
    "ruleId": "R",
    "ruleIndex": 0,
    "level": "error",
    "message": {"text": "m"},
    "locations": [LOCATION],
    "suppressions": [],
    "kind": "fail",
}
RUN = {
    "tool": {"driver": {"rules": [{"id": "R"}]}},
    "originalUriBaseIds": {"B": {"uri": "src/"}},
    "results": [RESULT],
}
FINDING = {
    "rule": "r",
    "ruleId": "r",
    "file": "f",
    "line": 1,
    "code": "c",
    "message": "m",
    "severity": "critical",
}


@settings(max_examples=300)
@given(damaged([{"runs": [RUN]}, [FINDING], {"files": [{"file": "f", "findings": [FINDING]}]}]))
def test_findings(tmp_path, document):
    with contextlib.suppress(InputError):
        assert all(len(f.fingerprint) == 64 for f in locate(read_findings(document), str(tmp_path)))


@given(texts, damaged([{"job_id": "JOB", "verdict": "fail", "findings": [FINDING]}]))
def test_a_damaged_failing_verdict_never_passes(noise, verdict):
    with contextlib.suppress(InputError):
        assert any(finding.blocks for finding in read_verdict(noise + json.dumps(verdict), "JOB"))


MARKUP = ["`", "``", "```", "\n", "\n\n", "    ", "- ", "\\", "|", "|-|-|", "<img>", "![a]", "a"]


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(MARKUP), max_size=12).map("".join))
def test_markdown_loads_nothing(text):
    page = MarkdownIt().enable("table").render(quoted(text) + "\n\n[a]: /picture.png")
    assert "<img" not in page


toml_values = st.sampled_from(
    [
        "1",
        "0",
        "-1",
        "999",
        "true",
        "false",
        '"soft"',
        '"allow"',
        '"warn"',
        "[]",
        '["*"]',
        "[1]",
        "{a = 1}",
        "1.5",
        "2020-01-01",
        '"',
    ]
)


@settings(max_examples=300)
@given(
    st.dictionaries(
        st.sampled_from([*RULES, "reviewers.x.command", "policy", "x"]), toml_values, max_size=4
    )
)
def test_no_project_file_loosens_anything(lines):
    text = "\n".join(f"{key} = {value}" for key, value in lines.items())
    user = Layer("user", "", trusted=True)
    alone, with_project = Config(user), Config(user, Layer("project", text, trusted=False))
    assert with_project.values.keys() == alone.values.keys()
    for key, setting in RULES.items():
        tightest = (
            setting.stricter(alone.values[key], with_project.values[key])
            if setting.stricter
            else alone.values[key]
        )
        assert with_project.values[key] == tightest
    Config(Layer("user", text, trusted=True))


@given(
    st.lists(
        st.sampled_from(
            [
                "password",
                "=",
                '"',
                "a1B2c3D4",
                "-----BEGIN PRIVATE KEY-----",
                "sk-",
                "://",
                ":",
                "@",
                "\\",
                "\n",
                " ",
            ]
        ),
        max_size=30,
    ).map("".join)
)
def test_secrets_never_overlap(text):
    edges = [edge for secret in find_secrets(text) for edge in (secret.start, secret.end)]
    assert edges == sorted(edges) and (redact(text) == text) == (not edges)


@given(texts.filter(str.strip))
def test_any_text_finds_itself(store, text):
    with store.transaction() as tx:
        entry = tx.chat.append("s", f"a {text} z")
    assert entry.sequence in [hit.sequence for hit in search(store, text, Scope(), 1000)]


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
    run_state_machine_as_test(Model, settings=settings(max_examples=30, stateful_step_count=30))
