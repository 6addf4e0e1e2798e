"""`session undo` takes back one turn and nothing else."""

import errno
import os
import pty
import random
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewstate.vcs import writing
from reviewstate.vcs.merge import transplant

from support import tree
from support.gating import working
from support.harness import PYTHON, context, run_in_process


def text(box, name="app.py"):
    return (box.repo / name).read_text()


def test_it_keeps_later_edits_head_and_the_index_and_tells_the_agent(repo, coder):
    coder.write("pkg/new.py", "new\n")
    coder.stop()
    repo.commit()
    repo.write("app.py", text(repo).replace("line 2", "the person's"))
    git = repo.git("rev-parse", "HEAD"), (repo.repo / ".git/index").read_bytes()
    assert repo.json("session", "undo", coder.id)["files"] == ["app.py", "pkg/new.py"]
    assert text(repo).startswith("line 0\nline 1\nthe person's\n")
    assert not (repo.repo / "pkg").exists()
    assert (repo.git("rev-parse", "HEAD"), (repo.repo / ".git/index").read_bytes()) == git
    assert "undid your turn 1" in context(coder.prompt())


def test_a_conflict_changes_nothing(repo, coder):
    coder.write("new.py", "new\n")
    coder.stop()
    repo.write("app.py", text(repo).replace("the agent's", "a later"))
    before = tree(repo.repo)
    assert repo.json("session", "undo", coder.id, code=1)["conflicts"] == ["app.py"]
    assert tree(repo.repo) == before


def test_a_link_in_a_directory_that_took_a_files_place_is_a_conflict(repo, coder):
    coder.sh("rm app.py")
    coder.stop()
    (repo.repo / "app.py").mkdir()
    (repo.repo / "app.py/link").symlink_to(repo.bin)
    assert repo.json("session", "undo", coder.id, "--all", code=1)["conflicts"] == ["app.py"]


def test_it_is_refused_while_the_agent_is_busy(repo, coder):
    assert "is working" in repo.run("session", "undo", coder.id, code=1).stderr


def test_an_interrupted_turn_can_be_undone(repo, coder):
    coder.log("user", "[Request interrupted by user]")
    assert repo.json("session", "undo", coder.id)["files"] == ["app.py"]


def test_uncertain_lines_go_only_with_all(repo, coder):
    repo.write("app.py", text(repo).replace("line 2", "saved in mid-turn"))
    coder.stop()
    before = tree(repo.repo)
    assert repo.json("session", "undo", coder.id, "--dry-run", code=1)["uncertain"] == ["app.py"]
    said = repo.run("session", "undo", coder.id, code=1).stdout
    assert "+saved in mid-turn" in said
    assert "+the agent's line" not in said
    assert tree(repo.repo) == before
    repo.run("session", "undo", coder.id, "--all")
    assert repo.git("status", "--short") == ""


@pytest.mark.parametrize(("answer", "code"), [("y", 0), ("", 1)])
def test_at_a_terminal_it_asks_about_the_uncertain_part(repo, coder, answer, code):
    coder.sh("echo by shell >> app.py")
    coder.stop()
    ours, theirs = pty.openpty()
    os.write(ours, f"{answer}\n".encode())
    command = [*repo.program, "session", "undo", "last"]
    done = subprocess.run(command, stdin=theirs, stdout=theirs, cwd=repo.repo, env=repo.env)
    assert done.returncode == code
    assert b"+by shell" in os.read(ours, 10_000)
    assert ("by shell" in text(repo)) == bool(code)


def test_only_some_files(repo, coder):
    coder.write("pkg/new.py", "new\n")
    coder.sh("echo > made.py")
    coder.stop()
    assert repo.json("session", "undo", "last", "--only", "pkg")["files"] == ["pkg/new.py"]
    assert "the agent's" in text(repo)
    assert "nothing there" in repo.run("session", "undo", "last", "--only", "pk", code=64).stderr


def test_several_turns_at_once_and_back(repo, coder):
    coder.stop()
    first = text(repo)
    for old, new in (("line 5", "second"), ("second", "third")):
        coder.prompt()
        coder.replace("app.py", old, new)
        coder.stop()
    last = text(repo)
    assert "Undid turns 2 to 3" in repo.run("session", "undo", "last", "--since-turn", "2").stdout
    assert text(repo) == first
    repo.run("session", "undo", "last")
    assert text(repo) == last


def test_a_later_chmod_stays(repo, coder):
    coder.stop()
    (repo.repo / "app.py").chmod(0o700)
    repo.run("session", "undo", "last")
    assert (text(repo)[:14], (repo.repo / "app.py").stat().st_mode) == (
        "line 0\nline 1\n",
        0o100700,
    )


@pytest.mark.parametrize("attribute", ["filter=zip", "text eol=crlf", "ident"])
def test_it_writes_the_bytes_that_were_on_disk(repo, attribute):
    repo.git("config", "filter.zip.clean", "gzip -n")
    repo.git("config", "filter.zip.smudge", "gzip -d")
    repo.commit({".gitattributes": f"*.cfg {attribute}\n", "a.cfg": "$Id$\none\ntwo\n"})
    (repo.repo / "a.cfg").unlink()
    repo.git("checkout", "a.cfg")
    # Git trusts a file's times only if they are older than its index.
    os.utime(repo.repo / "a.cfg", (1e9, 1e9))
    repo.git("status")
    before = tree(repo.repo)
    agent = working(repo)
    agent.write("a.cfg", "other\n")
    agent.stop()
    repo.run("session", "undo", "last")
    assert tree(repo.repo) == before


def test_an_equal_line_that_the_person_wrote_elsewhere_stays(repo, coder):
    coder.stop()
    mine = text(repo).replace("the agent's line\n", "line 1\n") + "a\nthe agent's line\nb\n"
    repo.write("app.py", mine)
    repo.run("session", "undo", "last", code=None)
    assert text(repo) == mine


def test_a_file_that_is_not_kept_stops_all_of_it(repo, coder):
    coder.write(".env", "KEY=1\n")
    coder.stop()
    assert repo.json("session", "undo", "last", "--all", code=1)["skipped"] == [".env"]
    assert "the agent's" in text(repo)


@pytest.mark.parametrize("by_shell", [False, True])
def test_a_turn_in_an_ignored_file_does_not_cost_the_one_before(repo, by_shell):
    repo.commit({".gitignore": "local.py\n"})
    agent = working(repo)
    agent.write("good.py", "good\n")
    agent.stop()
    agent.prompt()
    if by_shell:
        agent.sh("echo debug > local.py")
    else:
        agent.write("local.py", "debug\n")
    agent.stop()
    assert "local.py" in repo.json("session", "undo", "last", code=1)["gap"]
    assert text(repo, "good.py") == "good\n"


KILLED_AT_THE_SECOND_FILE = """
import os
from reviewstate.__main__ import main
replace, written = os.replace, []
def replace_or_die(source, target):
    if written:
        os._exit(9)
    written.append(replace(source, target))
os.replace = replace_or_die
main()
"""


def test_running_it_again_finishes_one_that_was_killed(repo):
    repo.commit(dict.fromkeys("abc", "old\n"))
    before = tree(repo.repo)
    agent = working(repo)
    for name in "abc":
        agent.write(name, "new\n")
    agent.stop()
    after = tree(repo.repo)
    killed = repo.spawn(
        "-c", KILLED_AT_THE_SECOND_FILE, "session", "undo", "last", program=[PYTHON]
    )
    assert killed.wait() == 9
    assert [text(repo, name) for name in "abc"] == ["old\n", "new\n", "new\n"]
    repo.run("session", "undo", "last")
    assert tree(repo.repo) == before
    repo.run("session", "undo", "last")
    assert tree(repo.repo) == after


def test_a_file_that_cannot_be_written_leaves_all_as_they_were(repo, monkeypatch):
    repo.commit({"z.py": "old\n"})
    coder = working(repo)
    coder.write("app.py", "new\n")
    coder.write("z.py", "new\n")
    coder.stop()
    before, place = tree(repo.repo), writing.place

    def place_or_fail(root, path, mode, data):
        if path == "z.py":
            raise OSError(errno.ENOSPC, "No space left on device")
        place(root, path, mode, data)

    monkeypatch.setattr(writing, "place", place_or_fail)
    done = run_in_process(["session", "undo", "last", "--all"], "", repo.repo, repo.env)
    assert done.returncode == 74
    assert tree(repo.repo) == before
    assert repo.sql("SELECT max(turn) FROM v_turns") == [(1,)]


def test_what_an_earlier_release_called_certain_is_uncertain(repo, coder):
    coder.stop()
    repo.sql("UPDATE edits SET by_proof = 0, runs = NULL, is_indexed = 0")
    assert repo.json("session", "undo", "last", code=1)["uncertain"] == ["app.py"]
    assert repo.json("blame", "app.py:2")[0]["certain"]


def test_an_undo_of_an_undo_says_that_it_puts_the_work_back(repo, coder):
    coder.stop()
    assert "puts that work back" not in repo.run("session", "undo", coder.id).stdout
    said = repo.run("session", "undo", coder.id).stdout
    assert "Undid turn 2, the undo of turn 1, which puts that work back in:" in said


def test_blame_takes_a_range_of_lines(repo, coder):
    coder.stop()
    assert [each["line"] for each in repo.json("blame", "app.py:2-4")] == [2, 3, 4]
    assert len(repo.json("blame", "app.py:1-999")) == len(repo.json("blame", "app.py"))
    assert "end before they begin" in repo.run("blame", "app.py:4-2", code=64).stderr


def test_modes_links_binaries_and_deletions_come_back(repo):
    repo.commit({"gone.py": "gone\n", "image": bytes(range(256)), "dir/file": "x\n"})
    before = tree(repo.repo)
    agent = repo.agent().start()
    agent.prompt()
    agent.sh("rm -r gone.py dir; echo > dir; chmod +x app.py; ln -s app.py link; echo >> image")
    agent.stop()
    after = tree(repo.repo)
    repo.run("session", "undo", agent.id, "--all")
    assert tree(repo.repo) == before
    repo.run("session", "undo", agent.id)
    assert tree(repo.repo) == after


def test_the_agent_is_told_of_a_restored_checkpoint(repo, coder):
    coder.stop()
    number = repo.json("checkpoint", "create", "--session", coder.id)["sequence"]
    repo.run("checkpoint", "restore", number, "--session", coder.id)
    assert f"restored to checkpoint {number}" in context(coder.prompt())


@pytest.mark.parametrize("seed", range(3))
def test_undoing_any_turn_keeps_all_other_edits_and_can_be_undone(repo, seed):
    """Each step rewrites or adds to a slot of its own, so the file without any step is known."""
    chance = random.Random(seed)
    slots = [f"slot {n}\n" for n in range(12)]
    repo.commit({"app.py": "".join(slots)})
    agents = [repo.agent().start(), repo.agent().start()]
    steps, numbers = [], dict.fromkeys(agents, 0)
    for slot in chance.sample(slots, 7):
        new = chance.choice([f"new {slot}", f"{slot}after {slot}", ""])
        agent = chance.choice([*agents, None])
        if agent is None:
            repo.write("app.py", text(repo).replace(slot, new))
        else:
            agent.prompt()
            agent.replace("app.py", slot, new)
            while context(agent.stop()):
                pass
            numbers[agent] += 1
        steps.append((slot, new, agent, numbers.get(agent)))
    whole = text(repo)
    for undone in (step for step in steps if step[2]):
        kept = {slot: new for slot, new, *_ in steps if slot != undone[0]}
        repo.run("session", "undo", undone[2].id, "--turn", undone[3])
        assert sorted(text(repo).splitlines()) == sorted(
            "".join(kept.get(s, s) for s in slots).splitlines()
        )
        repo.run("session", "undo", undone[2].id)
        assert text(repo) == whole


@given(st.lists(st.tuples(st.sampled_from("ao-"), st.sampled_from(["drop", "change", "add"]))))
def test_an_edit_that_fits_takes_back_only_its_own_lines(plan):
    def version(authors):
        lines = []
        for number, (author, kind) in enumerate(plan):
            old, new = b"old %d\n" % number, b"new %d\n" % number
            made = {"drop": [], "change": [new], "add": [old, new]}[kind]
            lines += [*(made if author in authors else [old]), b"fixed %d\n" % number]
        return lines

    assert transplant(version("a"), version(""), version("ao")) == (version("o"), True)
