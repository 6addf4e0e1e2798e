"""Everyday work, from the prompt to the review, `blame` and `undo`."""

import os
import shutil
import subprocess

import pytest

from support import age, tree
from support.gating import added, blocked, seen, working

pytestmark = pytest.mark.trials
LINES = "".join(f"line {n}\n" for n in range(10))


def authors(box, place="app.py"):
    return {b["line"]: (b["turn"], b["certain"]) for b in box.json("blame", place) if b["session"]}


def undo(box, *options):
    return box.json("session", "undo", "last", *options)


def refused(box, *options):
    """An undo that exits 1, and changes nothing."""
    before = tree(box.repo)
    result = box.json("session", "undo", "last", *options, code=1)
    assert tree(box.repo) == before
    return result


def content(box, name="app.py"):
    return (box.repo / name).read_bytes().decode()


def edit(agent, old, new, result):
    """An editing call whose effect on the bytes is `result`."""
    path = agent.box.write("app.py", result)
    agent.use("Edit", {"file_path": str(path), "old_string": old, "new_string": new})


@pytest.mark.parametrize("committed", [False, True])
def test_a_crlf_checkout(gated, committed):
    gated.git("config", "core.autocrlf", "true")
    gated.commit({"app.py": "a = 1\r\nb = 2\r\nc = 3\r\n"})
    agent = working(gated)
    edit(agent, "b = 2", "b = 22\nd = 4", "a = 1\r\nb = 22\r\nd = 4\r\nc = 3\r\n")
    if committed:
        agent.sh("git commit -am work")
    assert [line.strip() for line in added(seen(agent))] == ["b = 22", "d = 4"]
    assert authors(gated) == {2: (1, True), 3: (1, True)}
    undo(gated)
    assert content(gated) == "a = 1\r\nb = 2\r\nc = 3\r\n"


def test_line_endings_that_change_after_the_turn(repo, coder):
    coder.stop()
    repo.write("app.py", content(repo).replace("\n", "\r\n"))
    assert authors(repo) == {2: (1, True)}


def test_appending_to_a_file_with_no_final_newline(gated):
    gated.commit({"app.py": "a = 1\nb = 2"})
    agent = working(gated)
    agent.replace("app.py", "b = 2", "b = 2\nc = 3")
    agent.stop()
    assert authors(gated) == {3: (1, True)}
    assert undo(gated)["uncertain"] == []
    assert content(gated) == "a = 1\nb = 2"


def test_the_person_appends_to_its_last_line_that_had_no_newline(gated):
    gated.commit({"app.py": "a = 1\nb = 2"})
    agent = working(gated)
    agent.replace("app.py", "b = 2", "b = 3")
    agent.stop()
    gated.write("app.py", "a = 1\nb = 3\nmine\n")
    assert authors(gated) == {2: (1, True)}
    undo(gated)
    assert content(gated) == "a = 1\nb = 2\nmine\n"


def test_a_rejected_last_line_stays_open_when_the_person_appends(gated, agent):
    agent.write("app.py", "one = 1\ntwo = 2\nBUG")
    assert blocked(agent.stop())
    agent.hook("end")
    gated.write("app.py", "one = 1\ntwo = 2\nBUG\nmine\n")
    assert [added(each["diff"]) for each in gated.json("gate", "show")] == [["BUG"]]


def test_repeated_and_blank_lines(repo):
    def function(name):
        return f"def {name}():\n    log()\n    return None\n\n\n"

    repo.commit({"app.py": function("a") + function("c")})
    agent = working(repo)
    agent.replace("app.py", "def c():", function("b") + "def c():")
    agent.stop()
    assert authors(repo) == dict.fromkeys(range(6, 11), (1, True))
    repo.write("app.py", function("z") + content(repo) + function("d"))
    assert authors(repo) == dict.fromkeys(range(11, 16), (1, True))
    undo(repo)
    assert content(repo) == "".join(map(function, "zacd"))


def test_a_formatter_after_its_edit(repo, coder):
    coder.replace("app.py", "line 5\n", "call(first,'second')\n")
    formatted = 'call(\n    first,\n    "second",\n)'
    repo.write("app.py", content(repo).replace("call(first,'second')", formatted))
    coder.sh("true format")
    coder.stop()
    assert authors(repo) == dict.fromkeys([2, 6, 7, 8, 9], (1, True))
    undo(repo)
    assert content(repo) == LINES


@pytest.mark.parametrize("tool", ["write", "replace"])
def test_an_edit_of_indentation_alone(repo, tool):
    agent = working(repo)
    if tool == "write":
        agent.write("app.py", LINES.replace("line 1", "if x:\n    line 1"))
    else:
        agent.replace("app.py", "line 1", "if x:\n    line 1")
    agent.stop()
    assert authors(repo) == {2: (1, True)}
    undo(repo)
    assert content(repo) == LINES


def test_an_edit_that_swaps_lines(repo):
    agent = working(repo)
    agent.replace("app.py", "line 1\nline 2\n", "line 2\nline 1\n")
    agent.stop()
    assert undo(repo)["uncertain"] == []
    assert content(repo) == LINES


def test_a_line_that_it_edits_piece_by_piece(repo):
    repo.commit({"app.py": "total = price * count + tax\n"})
    agent = working(repo)
    agent.replace("app.py", "price", "cost")
    agent.replace("app.py", "tax", "duty")
    agent.stop()
    assert authors(repo) == {1: (1, True)}


def test_the_persons_line_that_only_resembles_the_agents(repo, coder):
    coder.replace("app.py", "line 3\n", "return total + tax\n")
    repo.write("app.py", content(repo).replace("line 8\n", "line 8\nreturn total\n"))
    coder.stop()
    assert refused(repo)["uncertain"] == ["app.py"]
    assert authors(repo) == {2: (1, True), 4: (1, True), 10: (1, False)}


def test_a_whole_file_write_over_the_persons_uncommitted_lines(repo):
    before = repo.write("app.py", LINES + "mine\n\nlost\n").read_text()
    agent = working(repo)
    agent.write("app.py", "top\n" + LINES + "mine\n")
    agent.stop()
    assert authors(repo) == {1: (1, True)}
    undo(repo)
    assert content(repo) == before


def test_text_that_looks_like_a_tools_arguments(repo):
    agent = working(repo)
    agent.write("new.py", "a = 1\ninstruction: str\nb = 2\n")
    agent.replace("app.py", "line 1\n", "x = 1\ncontent: str\ny = 2\n")
    agent.stop()
    repo.write("app.py", content(repo).replace("line 8\n", ""))
    undo(repo)
    assert not (repo.repo / "new.py").exists()
    assert content(repo) == LINES.replace("line 8\n", "")


def test_an_edit_that_only_deletes_does_not_claim_the_persons_save(repo):
    agent = working(repo)
    agent.replace("app.py", "line 1\n", "")
    repo.write("app.py", content(repo) + "mine\n")
    agent.stop()
    assert refused(repo)["uncertain"] == ["app.py"]
    assert authors(repo) == {10: (1, False)}


def test_deletions(repo):
    repo.commit({"gone.py": "gone\n"})
    repo.write("untracked.py", "never committed\n")
    agent = working(repo)
    agent.replace("app.py", "line 4\nline 5\n", "")
    agent.sh("rm gone.py untracked.py")
    agent.stop()
    assert refused(repo)["uncertain"] == ["gone.py", "untracked.py"]
    undo(repo, "--all")
    assert content(repo) == LINES
    assert content(repo, "gone.py") + content(repo, "untracked.py") == "gone\nnever committed\n"


def test_undo_brings_back_what_a_hard_reset_destroyed(repo):
    repo.write("app.py", LINES + "mine\n")
    agent = working(repo)
    agent.sh("git reset --hard")
    agent.stop()
    undo(repo, "--all")
    assert content(repo) == LINES + "mine\n"


def test_a_hard_reset_of_its_rejected_commit_closes_it(gated, agent):
    agent.sh("echo BUG >> app.py; git commit -am work")
    assert blocked(agent.stop())
    agent.sh("git reset --hard HEAD~1")
    assert not blocked(agent.stop())
    assert gated.json("gate", "show") == []


@pytest.mark.parametrize(
    "command",
    [
        "git commit -a --amend --no-edit",
        "git commit -am work; GIT_SEQUENCE_EDITOR='sed -i 2,3s/pick/squash/' git rebase -i HEAD~3",
        "git reset --soft HEAD~2; git commit -am squashed",
    ],
)
def test_rewriting_the_persons_commits(gated, command):
    gated.commit({"app.py": "BUG one\n" + LINES})
    gated.commit({"app.py": "BUG one\n" + LINES + "BUG two\n", "theirs.py": "BUG\n"})
    agent = working(gated)
    agent.replace("app.py", "line 4", "mine")
    assert agent.sh(command)
    assert added(seen(agent)) == ["mine"]
    assert authors(gated) == {6: (1, True)}


@pytest.mark.parametrize("how", ["--rebase", "--no-rebase"])
def test_a_conflict_that_it_resolves_in_the_same_turn(gated, upstream, how):
    gated.commit({"shared.py": "BUG of the person's\n" + upstream})
    agent = working(gated)
    assert not agent.sh(f"git pull {how}")
    agent.write("shared.py", "BUG\nmine\nBUG of the person's\n" + upstream)
    assert agent.sh("git add -A; git rebase --continue || git commit --no-edit")
    assert added(seen(agent)) == ["mine"]
    assert authors(gated, "shared.py") == {2: (1, True)}


def test_its_branch_is_squash_merged_upstream_in_the_next_turn(gated, upstream, agent):
    agent.sh("git switch -c topic")
    agent.replace("shared.py", "line 20", "mine")
    agent.sh("git commit -am work && git push origin topic")
    assert added(seen(agent)) == ["mine"]
    agent.prompt()
    for command in ("fetch", "merge --squash origin/topic", "commit -m squashed", "push"):
        gated.git(*command.split(), cwd=gated.root / "theirs")
    assert agent.sh("git switch main && git pull && git branch -D topic")
    assert seen(agent) == ""
    assert authors(gated, "shared.py") == {22: (1, True)}
    undo(gated)
    assert content(gated, "shared.py") == "BUG\n" + upstream


@pytest.mark.parametrize(
    "leave", ["git stash", "git switch -c side; git commit -am work; git switch main"]
)
def test_a_line_that_it_left_in_git_stays_open_when_it_edits_the_file_again(gated, agent, leave):
    agent.replace("app.py", "one = 1", "one = 'BUG'")
    agent.sh(leave)
    agent.replace("app.py", "two = 2", "two = 22")
    assert added(seen(agent)) == ["two = 22"]
    assert [added(each["diff"]) for each in gated.json("gate", "show")] == [["one = 'BUG'"]]


def test_killed_and_resumed_a_day_later(gated, agent):
    agent.replace("app.py", "one = 1", "one = 'BUG'")
    agent.kill()
    age(gated, 1)
    resumed = gated.agent(session=agent.id)
    resumed.transcript = agent.transcript
    resumed.hook("start", source="resume")
    resumed.prompt()
    assert blocked(resumed.stop())
    assert authors(gated) == {1: (1, True)}


def test_a_submodule(gated):
    (gated.root / "lib").mkdir()
    gated.commit({"lib.py": LINES}, cwd=gated.root / "lib")
    gated.git("submodule", "add", "-q", gated.root / "lib", "lib")
    gated.commit()
    agent = working(gated)
    agent.replace("lib/lib.py", "line 1", "mine")
    assert "mine" in added(seen(agent))
    assert authors(gated, "lib/lib.py") == {2: (1, True)}
    assert added(gated.run("session", "diff", "last").stdout) == ["mine"]
    undo(gated)
    assert content(gated, "lib/lib.py") == LINES


@pytest.mark.parametrize("command", ["git mv old.py Old.py", "mv old.py x; mv x Old.py"])
def test_a_rename_in_letter_case_on_a_disk_that_ignores_it(mac, gated, command):
    gated.commit({"old.py": "BUG\n"})
    agent = working(gated)
    assert agent.sh(command)
    assert seen(agent) == ""
    gated.run("session", "undo", "last", "--all", code=None)
    assert content(gated, "old.py") == "BUG\n"


def test_a_log_that_grows_during_the_stop(gated, agent):
    grow = "while :; do echo a line of the log; done >> server.out"
    writer = gated.spawn("-c", grow, program=["sh"])
    agent.sh("echo BUG >> app.py")
    assert "BUG" in added(seen(agent))
    agent.sh("git checkout app.py")
    assert not blocked(agent.stop())
    writer.kill()
    assert "internal-error" not in gated.reasons()


@pytest.mark.parametrize("name", ["app.py", "new.py", "src", "untracked"])
def test_what_cannot_be_read(gated, name):
    gated.commit({"src/kept.py": "kept\n"})
    if os.getuid() == 0:  # who reads everything, unless it gives that right up
        limit = "--bounding-set=-dac_override,-dac_read_search"
        gated.program = [shutil.which("setpriv"), limit, *gated.program]
    agent = working(gated)
    agent.sh(f"mkdir untracked; echo x | tee -a app.py new.py untracked/x; chmod 0 {name}")
    agent.write("real.py", "BUG\n")
    assert "BUG" in added(seen(agent))
    agent.write("real.py", "fixed\n")
    assert not blocked(agent.stop())
    assert "fixed" in added(gated.run("session", "diff", "last").stdout)
    assert gated.run("blame", "app.py", code=None).returncode in (0, 64, 74)
    undo(gated, "--only", "real.py")
    assert not (gated.repo / "real.py").exists()
    subprocess.run(["chmod", "700", gated.repo / name], check=True)
    assert content(gated, "src/kept.py") == "kept\n"
    assert "internal-error" not in gated.reasons()
