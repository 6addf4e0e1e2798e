"""Pi's events, transcripts and settings."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from reviewstate.config.settings import STOP_HOOK_SECONDS
from reviewstate.hosts.install import Setup
from reviewstate.hosts.pi import HOST
from reviewstate.hosts.pi.transcript import tool_call
from reviewstate.model.transcripts import Cursor
from reviewstate.turns.replay import replay

from support import DATA, SAMPLES, read_jsonl, spoken

INTERACTIVE = DATA / "interactive/pi.jsonl"
ROWS = read_jsonl(INTERACTIVE)
SESSION = ROWS[0]["id"]
CALL = [("event", "tool.call"), ("event", "tool.result")]
CONVERSATION = [
    ("user", "Create app.py"),
    *CALL,
    ("agent", "FIRST"),
    *CALL,
    ("agent", "FIXED_IT"),
    ("system", "run.failed"),
    ("system", "run.retried"),
    ("agent", "It is 42."),
    ("event", "command"),
    ("user", "/skill:deploy to staging"),
    ("agent", "DEPLOYED"),
    ("user", "Take your time"),
    ("system", "run.stopped"),
    ("user", "Fail"),
    ("system", "run.failed"),
]
EDIT = {"oldText": "a = 1", "newText": "a = 2\nb = 3"}


def save(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(path)


def read(path, cursor):
    with closing(HOST.transcripts.open(path, cursor)) as source:
        records = list(source.records())
        found = [each for record in records for each in (*record.entries, *record.usage)]
        return found, source.cursor()


def parse(name, **fields):
    return HOST.events.parse({"hook_event_name": name, "session_id": "s", **fields})


@pytest.fixture
def installed(tmp_path):
    setup = Setup(["reviewstate"], str(tmp_path / "db"), str(tmp_path / "config"), True, 660)
    [edit] = HOST.installer.install(setup)
    edit.save()
    return Path(edit.path)


def test_a_session_is_imported_with_its_name_and_tokens(box):
    box.run("import", "--from", "pi", INTERACTIVE)
    assert spoken(box, SESSION) == CONVERSATION
    assert box.json("session", "show", SESSION)["title"] == "The baker"
    # Six responses and a summary.
    assert box.sql("SELECT model, input_tokens FROM v_usage") == [("mock", 10)] * 7


def test_reading_row_by_row_gives_the_same_as_reading_at_once(tmp_path):
    found = []
    cursor = Cursor()
    for count in range(len(ROWS)):
        new, cursor = read(save(tmp_path / "growing.jsonl", ROWS[: count + 1]), cursor)
        found += new
    assert found == read(str(INTERACTIVE), Cursor())[0]
    assert not cursor.is_outdated


def test_a_fork_that_is_imported_first_leaves_the_tokens_to_the_original(box):
    header = {"id": "fork", "timestamp": "2030-01-01T00:00:00Z"}
    header["parentSession"] = f"/sessions/2026-12-26T07-01-10-567Z_{SESSION}.jsonl"
    fork = save(box.root / "fork.jsonl", [ROWS[0] | header, *ROWS[1:]])
    assert HOST.transcripts.identify(fork, []).continues == SESSION
    for path in (fork, INTERACTIVE):
        box.run("import", "--from", "pi", path)
    assert box.sql("SELECT session FROM v_usage") == [(SESSION,)] * 7


@pytest.mark.parametrize("moved_by", ["nothing", "variable", "setting"])
def test_import_finds_the_sessions_where_pi_keeps_them(box, moved_by):
    folder = box.home / "elsewhere"
    if moved_by == "variable":
        box.env["PI_CODING_AGENT_SESSION_DIR"] = str(folder)
    elif moved_by == "setting":
        save(box.home / ".pi/agent/settings.json", [{"sessionDir": "~/elsewhere"}])
    else:
        folder = box.home / ".pi/agent/sessions/--home-dev-repo--"
    shutil.copytree(SAMPLES / "pi/basic/transcripts", folder)
    box.run("import", "--from", "pi")
    assert box.sql("SELECT host, cwd FROM v_sessions") == [("pi", "/home/dev/repo")]


def test_a_call_in_a_response_that_broke_off_is_left_out(tmp_path):
    call = {"type": "toolCall", "id": "1", "name": "write", "arguments": {"path": "app.py"}}
    message = {"role": "assistant", "content": [call], "stopReason": "aborted"}
    path = save(tmp_path / "session.jsonl", [{"type": "message", "message": message}])
    [(_, entry)], _ = read(path, Cursor())
    assert entry.event_type == "run.stopped"


@pytest.mark.parametrize(
    "arguments",
    [{"edits": [EDIT]}, {"edits": EDIT}, {"edits": json.dumps([EDIT])}, EDIT],
    ids=["list", "object", "text", "bare"],
)
def test_every_form_of_an_edit_says_what_it_wrote(arguments):
    entry = tool_call({"name": "edit", "arguments": arguments | {"path": "@app.py"}}, 0)
    assert entry.event["files"] == ["app.py"]
    assert replay(entry.call.writes[0], EDIT["oldText"]) == EDIT["newText"]


def test_a_path_after_the_content_is_no_part_of_it():
    entry = tool_call({"name": "write", "arguments": {"content": "a", "path": "~/app.py"}}, 0)
    assert entry.event["files"] == [str(Path.home() / "app.py")]
    assert entry.call.writes[0].content == "a"


def test_another_extensions_message_is_not_the_persons():
    assert parse("UserPromptSubmit", prompt="Go on", injected=False).by_person
    assert not parse("UserPromptSubmit", prompt="Go on", injected=True).by_person


def test_a_skill_is_known_by_what_was_typed():
    expanded = '<skill name="deploy" location="/SKILL.md">\nA long text\n</skill>'
    assert parse("UserPromptSubmit", prompt=expanded).prompt == "/skill:deploy"


def test_the_extension_gives_a_stop_as_long_as_other_hosts_do(installed):
    assert f" Stop: {STOP_HOOK_SECONDS}," in installed.read_text()


@pytest.mark.parametrize(
    ("rules", "switched_off"),
    [
        (["-extensions/reviewstate.js"], True),
        (["-~/.pi/agent/extensions/reviewstate.js", "+extensions/reviewstate.js"], True),
        (["!review*"], True),
        (["!*.js", "+./extensions/reviewstate.js"], False),
        (["-builtin:mcp", "!*.ts", "", 7], False),
    ],
)
def test_doctor_follows_pis_rules_for_leaving_an_extension_out(installed, rules, switched_off):
    save(Path(HOST.home(), "settings.json"), [{"extensions": rules}])
    assert HOST.installer.diagnose().switched_off == switched_off
