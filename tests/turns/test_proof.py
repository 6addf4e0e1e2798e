"""Only a replayed editing call proves a change, and only evidence excuses one."""

import json
import time
from datetime import UTC, datetime, timedelta

import pytest

from support.gating import added, blocked, seen

TOKEN = "ghp_" + "Zk4Qw8Rt2Yp6Lm0Xc3Vb7Nh1Js5Df9GaZk4Q"


def certainty(box, name="app.py"):
    return {b["line"]: b["certain"] for b in box.json("blame", name) if b["session"]}


def text(box, name="app.py"):
    return (box.repo / name).read_text()


def prompted(box):
    agent = box.agent().start()
    agent.prompt()
    return agent


def moment(seconds):
    return (datetime.now(UTC) + timedelta(seconds=seconds)).isoformat()


def shell_call_at(agent, seconds, command="ls"):
    call = {"type": "tool_use", "id": "c", "name": "Bash", "input": {"command": command}}
    agent.log("assistant", [call], timestamp=moment(seconds))
    agent.finish("c")


def test_the_persons_save_in_a_turn_without_a_shell(gated):
    agent = prompted(gated)
    agent.replace("app.py", "one = 1", "one = 11")
    gated.write("mine.py", "BUG\n")
    assert added(seen(agent)) == ["one = 11"]
    assert "BUG" not in gated.run("session", "diff", "last").stdout


@pytest.mark.parametrize(("command", "is_reviewed"), [("ls", False), ("touch -c mine.py", True)])
def test_a_save_before_the_first_shell_command(gated, command, is_reviewed):
    agent = prompted(gated)
    gated.write("mine.py", "BUG\n")
    shell_call_at(agent, 3, command)
    time.sleep(0.03)
    assert blocked(agent.stop()) == is_reviewed


def test_an_old_file_in_a_folder_that_a_shell_has_moved_here_is_reviewed(gated):
    gated.write(gated.root / "outside/bad.py", "BUG\n")
    time.sleep(0.05)
    agent = prompted(gated)
    agent.sh("mv ../outside inside")
    assert blocked(agent.stop())


@pytest.mark.parametrize("tool", ["mcp__files__write", "Task", "SomethingNew"])
def test_an_unknown_tool_can_write_anywhere(gated, tool):
    agent = prompted(gated)
    call = agent.begin(tool, {})
    gated.write("made.py", "BUG\n")
    agent.finish(call)
    assert blocked(agent.stop())


@pytest.mark.parametrize("left", ["a background task", "an ampersand"])
def test_work_that_an_earlier_turn_left_running_can_too(gated, left):
    agent = prompted(gated)
    if left == "an ampersand":
        agent.sh("true &")
        agent.stop()
    else:
        agent.stop(background_tasks=[{"id": "1"}])
    agent.prompt()
    agent.replace("app.py", "one = 1", "one = 11")
    gated.write("made.py", "BUG\n")
    assert blocked(agent.stop())


def test_a_damaged_transcript_excuses_nothing(gated):
    agent = prompted(gated)
    agent.replace("app.py", "one = 1", "one = 11")
    with agent.transcript.open("a") as file:
        file.write('{"type": "assistant", "mess\n')
    gated.write("made.py", "BUG\n")
    assert blocked(agent.stop())


def test_a_file_that_was_only_unignored(gated):
    gated.commit({".gitignore": "data/\n"})
    gated.write("data/old.py", "BUG\n")
    time.sleep(0.05)
    agent = prompted(gated)
    agent.sh("echo '*.pyc' > .gitignore; git add data/old.py")
    assert added(seen(agent)) == ["*.pyc"]


def test_the_persons_work_after_an_interrupt(repo, coder):
    coder.sh("ls")
    coder.log("user", "[Request interrupted by user]", timestamp=moment(-1))
    repo.write("mine.py", "mine\n")
    coder.prompt()
    assert added(repo.run("session", "diff", coder.id).stdout) == ["the agent's line"]


def test_the_persons_commit_proves_nothing(repo, coder):
    coder.sh("git status")
    repo.commit({"mine.py": "mine = 1\n"})
    coder.stop()
    assert certainty(repo, "mine.py") == {1: False}


def test_a_failed_call_proves_nothing(repo, coder):
    call = coder.begin("Write", {"file_path": str(repo.repo / "mine.py"), "content": "mine\n"})
    coder.finish(call, "Denied.", is_error=True)
    repo.write("mine.py", "mine\n")
    coder.stop()
    assert certainty(repo, "mine.py") == {}


def test_a_whole_file_does_not_claim_the_line_that_the_agent_had_only_read(repo, coder):
    repo.write("app.py", text(repo) + "the person's line\n")
    coder.use("Read", {"file_path": str(repo.repo / "app.py")}, text(repo))
    coder.write("app.py", text(repo) + "last line\n")
    coder.stop()
    assert certainty(repo) == {2: True, 11: False, 12: True}


def test_a_subagents_calls_are_its_parents(repo, coder):
    task = coder.begin("Task", {"prompt": "Write it."})
    helper = repo.agent(session=coder.id)
    helper.transcript = coder.transcript.with_suffix("") / "subagents/agent-1.jsonl"
    helper.transcript.parent.mkdir(parents=True)
    helper.write("new.py", "new = 1\n")
    coder.finish(task)
    coder.stop()
    assert certainty(repo, "new.py") == {1: True}


def test_an_edit_after_a_formatters_hook_has_changed_its_last_one(repo, coder):
    before = repo.git("show", "HEAD:app.py") + "\n"
    coder.replace("app.py", "line 5\n", "call(first,'second')\n")
    repo.write("app.py", text(repo).replace("first,'second'", 'first, "second"'))
    coder.replace("app.py", '(first, "second")', "(first,'third')")
    repo.write("app.py", text(repo).replace("(first,'third')", '(\n    first,\n    "third",\n)'))
    coder.stop()
    repo.run("session", "undo", "last")
    assert text(repo) == before


def test_an_edit_with_a_secret_is_proven_and_its_call_is_stored_without_it(repo, coder):
    coder.replace("app.py", "line 5\n", f'token = "{TOKEN}"\nmarker = "[REDACTED]"\n')
    coder.stop()
    assert certainty(repo) == {2: True, 6: True, 7: True}
    assert TOKEN[4:] not in json.dumps(repo.sql("SELECT * FROM chat"))
    repo.run("session", "undo", "last")
    assert repo.git("status", "--short") == ""


def test_without_a_baseline_only_a_replacement_is_proven(repo, coder):
    other = repo.root / "lib"
    other.mkdir()
    repo.commit({"a.py": "a = 1\n", "b.py": "b = 1\n"}, cwd=other)
    repo.write(other / "a.py", "a = 5\n")
    repo.write(other / "b.py", "b = 5\n")
    coder.replace("../lib/a.py", "a = 5", "a = 6")
    coder.write("../lib/b.py", "b = 6\n")
    coder.stop()
    assert repo.json("session", "undo", "last", code=1)["uncertain"] == ["a.py", "b.py"]
    assert [certainty(repo, other / name) for name in ("a.py", "b.py")] == [{1: True}, {1: False}]


def test_another_agents_first_try_does_not_come_back(repo):
    other = prompted(repo)
    other.replace("app.py", "line 6\n", "first try\n")
    agent = prompted(repo)
    other.replace("app.py", "first try\n", "second try\n")
    other.stop()
    wanted = text(repo)
    agent.replace("app.py", "line 5\n", "line 5\nmine\n")
    while agent.stop():
        pass
    repo.run("session", "undo", agent.id)
    assert text(repo) == wanted
