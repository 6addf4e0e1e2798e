"""What `status`, `session list` and `session show` say of the work that was done."""

import json
import shlex
import sys

import pytest
import typer
from rich.cells import cell_len

from reviewstate.cli import layout
from reviewstate.cli import summary as work
from reviewstate.cli.root import build_app
from reviewstate.hosts.resuming import resume_command
from reviewstate.model.files import ABSENT
from reviewstate.model.gate import Action, LoggedReview, Reason
from reviewstate.model.records import Entry
from reviewstate.model.transcripts import Tokens, Usage
from reviewstate.model.turns import FileEdit, Owed, Turn
from reviewstate.reports.gate_result import gate_result
from reviewstate.reports.summary import summarise
from reviewstate.store.repositories.sessions import blank_session
from reviewstate.util import clock
from reviewstate.util.times import DAY

from tasks import reference


def session(id, age=0, **fields):
    return blank_session(id, clock.now() - age)._replace(**fields)


def add(store, *sessions):
    with store.transaction() as tx:
        for each in sessions:
            tx.sessions.add(each)


def test_committed_work_shows_in_status_and_in_the_session(gated, store):
    agent = gated.agent().start()
    agent.prompt("Add the tax")
    agent.write("tax.py", "rate = 1\n")
    agent.sh("git add -A && git commit -qm 'Add tax' && git commit -q --allow-empty -m 'And more'")
    agent.stop("The tax is in.")
    with store.transaction() as tx:
        tx.usage.add(agent.id, [Usage("response", 0, "model", Tokens(1, 20, 300, 4000))])
    shown = gated.json("session", "show", "last")
    assert (shown["task"], shown["files"], shown["branch"]) == ("Add the tax", ["tax.py"], "main")
    assert [commit["subject"] for commit in shown["commits"]] == ["Add tax", "And more"]
    assert (shown["gate"]["result"], shown["running"], shown["parent"]) == ("passed", True, None)
    assert (shown["last_answer"], shown["usage"]["output_tokens"]) == ("The tax is in.", 4000)
    assert shown["resume_command"] == f"cd {gated.repo} && claude --resume {agent.id}"
    (recent,) = gated.json("status")["recent"]
    assert recent.items() <= shown.items()
    screen = gated.run("status").stdout
    for text in ("Add the tax", "1 file +1 -0: tax.py", "And more", "gate: passed", "4.32k tokens"):
        assert text in screen
    assert len(gated.json("session", "list", "--state", "running")) == 1
    agent.kill()
    assert gated.json("session", "list", "--state", "running") == []


def test_what_was_undone_is_not_among_a_sessions_files(gated):
    agent = gated.agent().start()
    agent.prompt("Add the tax")
    agent.write("tax.py", "rate = 1\n")
    agent.stop()
    agent.prompt("Add the fee")
    agent.write("tax.py", "rate = 1\nfee = 2\n")
    agent.write("fee.py", "")
    agent.stop()
    gated.run("session", "undo", "last")
    assert "1 file +1 -0: tax.py" in gated.run("status").stdout
    gated.run("session", "undo", "last")
    assert "2 files +2 -0: tax.py, fee.py" in gated.run("status").stdout
    gated.run("session", "undo", "last")
    gated.run("session", "undo", "last", "--turn", 1)
    assert gated.json("session", "show", "last")["files"] == []


def test_filters_and_subagents(box, store):
    here = str(box.repo)
    add(
        store,
        session("old", 3 * DAY, host="codex", project=here, state="failed"),
        session("new", 2000, host="claude", project=here),
        session("away", 1000, host="claude", project="/elsewhere"),
        session("child", host="claude", project=here, parent="new"),
    )
    for flags, ids in {
        "": "away new old",
        "--since 1d": "away new",
        "--project .": "new old",
        "--host codex": "old",
        "--state failed": "old",
        "--subagents --project . --limit 2": "child new",
    }.items():
        assert [each["id"] for each in box.json("session", "list", *flags.split())] == ids.split()
    assert [each["id"] for each in box.json("status")["recent"]] == ["away", "new"]
    assert len(box.json("status", "--since", "7d")["recent"]) == 3
    assert box.json("session", "show", "last")["id"] == "new"
    box.run("session", "list", "--state", "asleep", code=64)
    box.run("status", "--since", "lately", code=64)


def gate(*history, owed=None):
    """Each item is a turn that edits, with the reason of its stop; None if the gate was off."""
    reviews, turns, edits = [], [], []
    for number, reason in enumerate(history, 1):
        start = 10 * number
        turns.append(Turn("s", number, start, ended_at=start + 3))
        place = ("/p", "/p", "app.py", ABSENT, ABSENT, ABSENT)
        edits.append(FileEdit(str(number), "s", number, start + 1, *place, owed=owed))
        if reason:
            reviews.append(LoggedReview("s", start + 2, Action.ALLOW, Reason(reason), project="/p"))
    return gate_result(reviews, turns, edits)


@pytest.mark.parametrize(
    ("history", "result"),
    [
        (["passed"], "passed"),
        (["findings", "passed"], "passed"),
        (["not-needed", "passed"], "passed"),
        ([None], "unreviewed"),
        (["not-covered"], "not-covered"),
        (["passed", "handed-over"], "handed-over"),
        (["findings", "unchanged"], "unchanged"),
        (["not-needed", None], "unreviewed"),
        (["passed", None], "partly-reviewed"),
        ([None, "passed"], "partly-reviewed"),
        (["skipped", "passed"], "partly-reviewed"),
        (["waived", "passed"], "partly-reviewed"),
        (["not-covered", "passed"], "partly-reviewed"),
    ],
)
def test_only_what_was_checked_has_passed(history, result):
    found = gate(*history)
    assert found.result == result
    assert ("passed" in found.text) == (result == "passed")


def test_open_edits_and_a_turn_under_way_have_not_passed():
    assert gate() is None
    assert gate("passed", owed=Owed.UNREVIEWED).result == "partly-reviewed"
    passed = [LoggedReview("s", 5, Action.ALLOW, Reason.PASSED)]
    assert gate_result(passed, [Turn("s", 2, 6)], []).result == "partly-reviewed"
    assert "later edits were not reviewed" in gate_result(passed, [], [], [6]).text


def test_a_pass_of_some_of_the_code_is_partial(gated):
    gated.configure(own='files = ["*.py"]')
    agent = gated.agent()
    agent.prompt()
    agent.write("tax.py", "rate = 1\n")
    agent.write("tax.js", "let rate = 1\n")
    agent.stop()
    assert gated.reasons() == ["passed"]
    assert gated.json("session", "show", agent.id)["gate"]["result"] == "partly-reviewed"


def test_an_imported_session_has_the_files_that_its_tools_wrote(store, tmp_path):
    imported = session("s", cwd=str(tmp_path))
    add(store, imported)
    events = [
        {"type": "tool.call", "id": "1", "name": "Write", "files": [f"{tmp_path}/kept.py"]},
        {"type": "tool.call", "id": "2", "name": "Write", "files": ["refused.py"]},
        {"type": "tool.result", "id": "2", "error": True},
        {"type": "tool.call", "id": "3", "name": "Read", "files": ["read.py"]},
    ]
    with store.transaction() as tx:
        tx.chat.take_in("s", [(json.dumps(e), Entry("event", "", event=e)) for e in events], True)
    summary = summarise(store, imported)
    assert [file.path for file in summary.files] == ["kept.py"]
    assert summary.gate.text == "not reviewed"


def test_the_resume_command_is_quoted():
    directory, id = "/it's  $(here)", "a; b"
    codex = session("s", host="codex", cwd=directory, resume_ids={"codex": id})
    assert shlex.split(resume_command(codex)) == ["cd", directory, "&&", "codex", "resume", id]
    assert resume_command(codex._replace(project="/")).startswith("cd / && ")
    for change in ({"parent": "p"}, {"host": "mine"}, {"resume_ids": {"codex": "--yolo"}}):
        assert resume_command(codex._replace(**change)) is None


@pytest.mark.parametrize("width", [60, 80, 120])
def test_lines_fit_and_ids_stay_whole(store, monkeypatch, width):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", str(width))
    monkeypatch.setenv("NO_COLOR", "1")
    id, name = "0199aaaa-0000-7000-8000-000000000001", "claude-a-project-with-a-long-name-12"
    wide = session(id, name=name, title="請求書\x1b[2J" * 40, project="/" + "店" * 30)
    listed = work.describe_listed([(wide, False)])
    assert {id, name} <= set(listed.split())
    screen = "\n".join(
        [
            listed,
            work.describe_recent([summarise(store, wide)], False),
            *layout.wrapped(wide.title, width),
        ]
    )
    assert "\x1b" not in screen
    assert max(map(cell_len, screen.splitlines())) <= width


def test_a_session_is_taken_as_an_argument_and_as_an_option(box, store):
    for words, command in reference.leaves(typer.main.get_command(build_app())):
        arguments = [each for each in command.params if each.param_type_name == "argument"]
        options = [each.opts[0] for each in command.params]
        if "--session" in options:
            assert arguments, words
        if words[0] == "session" and arguments:
            assert "--session" in options, words
    add(store, session("s", project=str(box.repo)))
    box.run("session", "set", "--session", "last", "count", "-2")
    assert box.json("session", "incr", "--session", "s", "count") == -1
    assert box.json("session", "get", "last") == box.json("session", "get", "--session", "s")
    assert box.json("session", "show", "--session", "s")["id"] == "s"
    assert box.json("chat", "show", "s") == []
    for line in ("session show", "session show s --session t", "session set s key"):
        box.run(*line.split(), code=64)
