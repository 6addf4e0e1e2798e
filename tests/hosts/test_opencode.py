"""opencode's database, events and reviewer settings, without the client."""

import itertools
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings

from reviewstate.hosts.install import Setup
from reviewstate.hosts.opencode import HOST, as_typed
from reviewstate.hosts.opencode.database import Database
from reviewstate.hosts.opencode.messages import Message, Part, entries_in, usage_in
from reviewstate.hosts.reviewer import Assignment
from reviewstate.model.transcripts import Cursor
from reviewstate.store.repositories.chat import check_entry
from reviewstate.turns.replay import replay

from support import spoken
from support.strategies import damaged

START = 1_700_000_000_000
LOGIN_TABLES = ("account", "account_state", "control_account", "credential", "session_share")
SCHEMA = """
PRAGMA synchronous = OFF;
CREATE TABLE session (id PRIMARY KEY, parent_id, directory, title, time_created, time_updated);
CREATE TABLE message (id PRIMARY KEY, session_id, time_created, data);
CREATE TABLE part (id PRIMARY KEY, message_id, time_created, data);
"""
TOKENS = {"input": 7, "output": 5, "reasoning": 2, "cache": {"read": 30, "write": 4}}


class History:
    """A database with those of opencode's columns that are read."""

    def __init__(self, box):
        self.box = box
        self.path = box.home / ".local/share/opencode/opencode.db"
        self.path.parent.mkdir(parents=True)
        self.db = sqlite3.connect(self.path, isolation_level=None)
        self.db.executescript(SCHEMA)
        self.clock = itertools.count(START, 10)

    def put(self, table, *values):
        self.db.execute(f"REPLACE INTO {table} VALUES ({','.join('?' * len(values))})", values)

    def session(self, name, parent=None, title="New session - 2023-11-14T22:13:20.000Z"):
        at = next(self.clock)
        self.put("session", name, parent, str(self.box.repo), title, at, at)

    def message(self, session, data, parts, at):
        name = f"msg_{session}_{at}"
        self.put("message", name, session, at, json.dumps(data))
        for index, part in enumerate(parts):
            self.put("part", f"prt_{name}_{index}", name, at, json.dumps(part))
        return at

    def prompt(self, session, *parts, at=None):
        return self.message(session, {"role": "user"}, parts, at or next(self.clock))

    def response(self, session, *parts, at=None, is_open=False, **more):
        at = at or next(self.clock)
        time = {"created": at} if is_open else {"created": at, "completed": at + 5}
        data = {"role": "assistant", "modelID": "mock", "tokens": TOKENS, "time": time}
        return self.message(session, data | more, parts, at)

    def imported(self, session="one"):
        self.box.run("import", "--from", "opencode")
        return spoken(self.box, session)


@pytest.fixture
def history(box):
    made = History(box)
    made.session("one")
    yield made
    made.db.close()


def text(words, **more):
    return {"type": "text", "text": words, **more}


def tool(name, status="completed", output="", **arguments):
    state = {"status": status, "input": arguments, "output": output, "error": output}
    return {"type": "tool", "tool": name, "callID": "call_0", "state": state}


def entries_of(part):
    message = Message("msg", START, {"role": "assistant"}, [Part("prt", START, part)])
    return [entry for _, entry in entries_in(message)]


def tokens(box):
    [row] = box.json("usage", "--by", "model", "--since", "2020-01-01")
    return [count for key, count in row.items() if key.endswith("_tokens")]


@pytest.mark.parametrize("table", LOGIN_TABLES)
def test_a_table_of_logins_cannot_be_read(history, table):
    history.db.execute(f"CREATE TABLE {table} AS SELECT 'CANARY' AS secret")
    with closing(Database(str(history.path))) as database:
        for columns in ("secret", "count(*)"):
            with pytest.raises(OSError, match=r"prohibited|not authorized"):
                database.query(f"SELECT {columns} FROM {table}")


def test_a_view_does_not_lead_to_the_logins(history):
    history.db.executescript("""
        CREATE TABLE credential AS SELECT 'CANARY' AS secret;
        DROP TABLE session;
        CREATE VIEW session AS SELECT secret AS id, 0 AS time_updated FROM credential;
    """)
    done = history.box.run("import", "--from", "opencode", code=None)
    assert "credential.secret is prohibited" in done.stdout + done.stderr
    assert "CANARY" not in done.stdout + done.stderr


@pytest.mark.parametrize(
    "statement",
    ["DELETE FROM session", "PRAGMA journal_mode = WAL", "ATTACH ':memory:' AS other"],
)
def test_the_database_is_only_read(history, statement):
    database = Database(str(history.path))
    with closing(database), pytest.raises(OSError, match="not authorized"):
        database.query(statement)


def test_only_what_was_said_and_done_is_imported(history):
    history.prompt("one", text('"Say \\"hi\\""'), text("Your address", synthetic=True))
    history.response("one", {"type": "reasoning", "text": "Hm."}, tool("bash", command="ls"))
    history.prompt("one", text("Fix it.", metadata={"reviewstate": "block"}))
    history.prompt("one", {"type": "compaction"})
    history.response("one", text("So far"), summary=True)
    history.response("one", text("Hi"), error={"name": "MessageAbortedError"})
    history.response("one", error={"name": "APIError", "data": {"message": "No."}})
    assert history.imported() == [
        ("user", 'Say "hi"'),
        ("event", "tool.call"),
        ("event", "tool.result"),
        ("agent", "Hi"),
        ("system", "run.stopped"),
        ("system", "run.failed"),
    ]
    assert tokens(history.box) == [28, 120, 16, 28]


def test_a_response_that_changes_is_stored_once(history):
    at = history.response("one", tool("bash", "running", command="ls"), is_open=True)
    assert history.imported() == [("event", "tool.call")]
    streaming = text("Do", time={"start": at})
    history.response("one", tool("bash", command="ls"), streaming, at=at, is_open=True)
    history.imported()
    history.response("one", tool("bash", command="ls"), text("Done."), at=at)
    expected = [("event", "tool.call"), ("event", "tool.result"), ("agent", "Done.")]
    assert history.imported() == expected
    assert tokens(history.box) == [7, 30, 4, 7]


def test_a_response_that_a_crash_left_open_is_not_read_for_ever(history):
    history.response("one", is_open=True)
    history.response("one", text("Back."))
    with closing(HOST.transcripts.open(f"{history.path}#one", Cursor())) as source:
        list(source.records())
        assert source.cursor().position == 2


def test_nothing_is_missed_after_an_undo_or_a_prompt_that_is_saved_late(history):
    at = history.response("one", text("Undone."))
    history.imported()
    history.db.execute("DELETE FROM message")
    history.response("one", text("Anew."))
    history.imported()
    history.prompt("one", text("Late"), at=at - 1)
    assert history.imported() == [("agent", "Undone."), ("agent", "Anew."), ("user", "Late")]


def test_a_title_follows_opencodes_once_that_is_no_placeholder(history):
    history.prompt("one", text("Bake"))
    history.response("one", text("Baked."))
    history.imported()
    assert history.box.json("session", "show", "one")["title"] == "Bake"
    history.db.execute("UPDATE session SET title = 'Bread'")
    history.imported()
    assert history.box.json("session", "show", "one")["title"] == "Bread"


def test_a_fork_counts_no_tokens_twice(history):
    at = history.response("one", text("Before."))
    history.session("fork")
    history.response("fork", text("Before."), at=at)
    history.db.execute("UPDATE session SET time_updated = 0 WHERE id = 'fork'")
    assert history.imported("fork") == [("agent", "Before.")]
    assert history.box.sql("SELECT session FROM usage") == [("one",)]
    assert HOST.transcripts.identify(f"{history.path}#fork", ()).continues == "one"


def test_subagents_are_found_at_any_depth(history):
    history.session("child", parent="one")
    history.session("grandchild", parent="child")
    found = HOST.transcripts.subagents(f"{history.path}#one", "one")
    assert [HOST.transcripts.identify(each, ()).parent for each in found] == ["one", "child"]


def test_a_damaged_row_is_named_and_the_rest_is_imported(history):
    history.response("one", text("Lost."))
    history.db.execute("UPDATE part SET data = x'7bff'")
    history.response("one", text("Kept."))
    done = history.box.run("import", "--from", "opencode", code=None)
    assert "not valid JSON" in done.stdout + done.stderr
    assert spoken(history.box, "one") == [("agent", "Kept.")]


def test_a_file_that_is_no_database_is_named(box):
    path = box.write("odd? #1.db", "These are not the tables that you are looking for.\n" * 9)
    done = box.run("import", "--from", "opencode", path, code=None)
    assert "file is not a database" in done.stdout + done.stderr


def test_damaged_values_give_only_valid_entries():
    response = {"role": "assistant", "tokens": TOKENS, "time": {"created": 1, "completed": 2}}
    failed = response | {"error": {"name": "APIError", "data": {"message": "No."}}}
    parts = [text("Hi"), tool("edit", filePath="a"), tool("apply_patch", "error", patchText="")]

    @settings(max_examples=50)
    @given(damaged([{"role": "user"}, response, failed]), damaged(parts))
    def check(data, part):
        message = Message("msg", START, data, [Part("prt", START, part)])
        usage_in(message, START)
        for _, entry in entries_in(message):
            check_entry(entry)

    check()


@pytest.mark.parametrize(
    "part",
    [
        tool("write", filePath="a.py", content="new"),
        tool("edit", filePath="a.py", oldString="old", newString="new", replaceAll=True),
        tool("apply_patch", patchText="*** Begin Patch\n*** Update File: a.py\n@@\n-old\n+new\n"),
    ],
)
def test_an_editing_call_tells_what_it_wrote(part):
    call, _ = entries_of(part)
    assert call.event["files"] == ["a.py"]
    assert replay(call.call.writes[0], "old\n").strip() == "new"


def test_what_the_plugin_adds_to_a_tool_is_left_out():
    output = "Nobody.\n\n<reviewstate_context>\nMail\n</reviewstate_context>"
    call, result = entries_of(tool("reviewstate_who", output=output, reviewstate_session="one"))
    assert (call.text, result.text) == ("reviewstate_who", "Nobody.")


@pytest.mark.parametrize("prompt", ['"word"', '"one" or "two"', 'say "a b"'])
def test_the_persons_own_quotes_stay(prompt):
    assert as_typed(prompt) == prompt


def test_a_prompt_that_nobody_typed_is_not_the_persons():
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": "one", "prompt": ""}
    assert HOST.events.parse(payload).by_person
    assert not HOST.events.parse(payload | {"injected": True}).by_person


def test_an_event_finds_the_database_that_opencode_uses(history, monkeypatch):
    def location():
        return HOST.events.parse({"hook_event_name": "Stop", "session_id": "one"}).transcript

    assert location() == f"{history.path}#one"
    renamed = history.path.rename(history.path.with_name("opencode-local.db"))
    assert location() == f"{renamed}#one"
    monkeypatch.setenv("OPENCODE_DB", "mine.db")
    assert location() == f"{history.path.parent}/mine.db#one"


def test_a_hook_goes_on_without_the_database(box):
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": "one", "cwd": str(box.repo)}
    agent = box.agent("opencode")
    assert agent.shell("hook", "--host", "opencode", stdin=json.dumps(payload)).stdout == ""
    assert [session["state"] for session in box.json("who")] == ["busy"]


def test_the_variable_that_switches_plugins_off_is_noticed(tmp_path, monkeypatch):
    setup = Setup(["reviewstate"], str(tmp_path / "db"), str(tmp_path / "config"), True, 660)
    for edit in HOST.installer.install(setup):
        edit.save()
    monkeypatch.setenv("OPENCODE_PURE", "1")
    assert HOST.installer.diagnose().switched_off


def test_the_reviewer_gets_only_the_model_settings_of_every_file(box, monkeypatch):
    home = Path(HOST.home())
    home.mkdir()
    (home / "opencode.jsonc").write_text("""{ // mine
        "provider": {"a": {"options": {"apiKey": "{file:key}", "note": ",}"},},},
        "mcp": {"mine": {}},
    }""")
    monkeypatch.setenv("OPENCODE_CONFIG_CONTENT", '{"provider": {"b": {}}, "plugin": ["mine"]}')
    scratch = box.root / "scratch"
    assignment = Assignment(str(box.repo), str(box.repo), str(box.db), str(scratch), "", "")
    assignment = assignment._replace(model="a/mine")
    env = HOST.reviewer.invocation(assignment).env
    written = json.loads(Path(env["XDG_CONFIG_HOME"], "opencode/opencode.json").read_text())
    options = {"apiKey": f"{{file:{home}/key}}", "note": ",}"}
    assert written["provider"] == {"a": {"options": options}, "b": {}}
    assert {"mcp", "plugin"}.isdisjoint(written)
