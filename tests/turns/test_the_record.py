"""What is recorded of a turn, and what `session diff`, `blame`, `search` and `who` make of it."""

import os
import shutil
import zlib

import pytest

from reviewstate.vcs.directory import walk

from support import age
from support.gating import added, working


def authors(box, place="app.py"):
    return [(b["line"], b["turn"], b["certain"]) for b in box.json("blame", place) if b["session"]]


def stored(box):
    return b"".join(zlib.decompress(data) for (data,) in box.sql("SELECT data FROM blobs"))


def test_a_diff_has_the_sessions_own_work_alone(repo, coder):
    coder.stop()
    repo.write("app.py", (repo.repo / "app.py").read_text() + "the person's\n")
    coder.prompt()
    coder.write("new.py", "new\n")
    coder.stop()
    assert added(repo.run("session", "diff", coder.id).stdout) == ["the agent's line", "new"]
    assert added(repo.run("session", "diff", "last", "--turn", "2").stdout) == ["new"]
    assert repo.json("session", "diff", "--session", coder.id, "--turn", "1", "--stat") == {
        "files": [{"path": "app.py", "added": 1, "removed": 1}]
    }
    assert "its last is 2" in repo.run("session", "diff", coder.id, "--turn", "3", code=64).stderr


def test_the_views_count_a_turn_with_several_stops_once(repo, coder):
    coder.stop(background_tasks=[{"id": "1"}])
    coder.replace("app.py", "the agent's", "a better")
    coder.stop()
    assert repo.sql("SELECT turn, path, added, removed FROM v_edits") == [(1, "app.py", 1, 1)]
    assert repo.sql("SELECT prompt, branch FROM v_turns") == [("Rename the second line.", "main")]


def test_blame_marks_a_shell_commands_line_as_uncertain(repo, coder):
    coder.sh("echo by shell >> app.py")
    coder.stop()
    assert authors(repo) == [(2, 1, True), (11, 1, False)]
    (line,) = repo.json("blame", "app.py:2")
    assert (line["session"], line["prompt"]) == (coder.id, "Rename the second line.")
    printed = repo.run("blame", "app.py:11").stdout
    assert printed.startswith("[1]? 11  by shell\n\n[1] claude-repo-1, turn 1, ")
    assert "\n    Rename the second line.\n" in printed


def test_blame_follows_commits_rebases_renames_and_edits_above(repo, coder):
    coder.stop()
    repo.git("switch", "-qc", "topic")
    repo.commit()
    repo.git("commit", "-q", "--amend", "-m", "amended")
    repo.git("switch", "-q", "main")
    repo.commit({"other.py": ""})
    repo.git("rebase", "-q", "main", "topic")
    repo.git("mv", "app.py", "moved.py")
    repo.commit()
    repo.write("moved.py", "above\n" + (repo.repo / "moved.py").read_text())
    assert authors(repo, "moved.py") == [(3, 1, True)]


def test_the_first_author_stays_when_another_turn_moves_the_file(repo, coder):
    coder.stop()
    coder.prompt()
    coder.sh("mv app.py moved.py")
    coder.stop()
    assert authors(repo, "moved.py") == [(2, 1, True)]


def test_search_finds_a_session_by_its_commit(repo, coder):
    coder.sh("git commit -qam 'Rename a line'")
    coder.stop()
    (hit,) = repo.json("search", repo.git("rev-parse", "--short", "HEAD"))
    assert (hit["session"], "Rename a line" in hit["snippet"]) == (coder.id, True)


def test_who_shows_the_work_of_a_turn_under_way(repo, coder):
    (running,) = repo.json("who")
    assert [running[key] for key in ("task", "branch", "files")] == [
        "Rename the second line.",
        "main",
        ["app.py"],
    ]


def test_no_content_of_a_secret_bearing_file_or_an_excluded_directory_is_kept(repo):
    repo.config.write_text(f'[hooks]\nexclude = ["{repo.repo}/private"]')
    agent = repo.agent().start()
    agent.prompt()
    agent.sh("mkdir private; echo CANARY | tee .env private/notes.py; echo kept > new.py")
    agent.stop()
    assert stored(repo) == b"kept\n"
    assert repo.sql("SELECT path FROM v_edits") == [(".env",), ("new.py",)]
    assert "CANARY" not in repo.run("session", "diff", agent.id).stdout


def test_it_can_be_turned_off(repo):
    repo.config.write_text("[turns]\nrecord = false")
    agent = repo.agent().start()
    agent.prompt()
    agent.write("new.py", "new\n")
    agent.stop()
    assert repo.sql("SELECT * FROM turns") == repo.sql("SELECT * FROM blobs") == []


def test_a_turn_that_cannot_be_recorded_is_a_gap_at_which_undo_stops(repo, coder):
    coder.stop()
    broken = repo.write(repo.bin / "git", "#!/bin/sh\nexit 128\n")
    broken.chmod(0o755)
    assert "not recorded" in coder.prompt()["systemMessage"]
    coder.write("new.py", "new\n")
    assert coder.stop() == {}
    broken.unlink()
    assert (
        "turn 2 was not recorded: git failed" in repo.json("session", "undo", "last", code=1)["gap"]
    )
    assert repo.json("session", "undo", "last", "--since-turn", "1", code=1)["gap"]
    assert repo.json("session", "undo", "last", "--turn", "1")["files"] == ["app.py"]


def test_a_slow_checkout_is_recorded(repo):
    script = (
        f'#!/bin/sh\ncase "$*" in *status*) sleep 1.1;; esac\nexec {shutil.which("git")} "$@"\n'
    )
    agent = repo.agent(process=True).start()
    agent.prompt()
    repo.write(repo.bin / "git", script).chmod(0o755)
    agent.write("new.py", "new\n")
    assert agent.stop() == {}
    assert repo.sql("SELECT path FROM v_edits") == [("new.py",)]


def test_a_killed_agents_last_turn_is_shown_at_once(repo, coder):
    coder.kill()
    assert added(repo.run("session", "diff", coder.id).stdout) == ["the agent's line"]
    assert "app.py +1 -1" in repo.run("session", "brief", coder.id).stdout


def test_last_is_the_session_with_the_latest_turn(repo, coder):
    coder.stop()
    later = working(repo)
    later.write("new.py", "new\n")
    later.stop()
    coder.hook("end")
    repo.run("session", "create", "--id", "a-script")
    assert repo.json("session", "show", "last")["id"] == later.id


def test_an_export_carries_it(repo, coder, other):
    coder.stop()
    repo.run(*other, "import", "--from", "export", stdin=repo.run("export").stdout)
    assert repo.json(*other, "blame", "app.py") == repo.json("blame", "app.py")


@pytest.mark.parametrize("how", ["delete", "prune"])
def test_it_goes_with_its_session(repo, coder, how):
    coder.stop()
    coder.hook("end")
    repo.run("prune")
    assert authors(repo) == [(2, 1, True)]
    if how == "delete":
        repo.run("session", "delete", coder.id)
    else:
        repo.config.write_text('[retention]\nsessions = "90d"')
        age(repo, 100)
        repo.run("prune")
    assert repo.sql("SELECT * FROM edits") == repo.sql("SELECT * FROM blobs") == []


def test_a_name_that_is_not_utf_8(repo, coder):
    name = os.fsdecode(b"caf\xe9.py")
    repo.write(name, "odd\n")
    coder.sh("true")
    coder.stop()
    assert authors(repo, name) == [(1, 1, False)]


@pytest.mark.parametrize("space", ["\N{NO-BREAK SPACE}", "\N{IDEOGRAPHIC SPACE}"])
def test_a_branch_with_a_space_that_git_allows(gated, agent, space):
    agent.sh(f"git switch -c 'my{space}fix'; echo BUG >> app.py; git commit -am work")
    agent.sh("git switch main")
    assert "my" in agent.stop()["systemMessage"]
    assert [added(each["diff"]) for each in gated.json("gate", "show")] == [["BUG"]]


@pytest.mark.parametrize("then", ["git commit -am two", "git add app.py"])
def test_a_line_of_an_earlier_commit_that_only_the_disk_has_lost(gated, agent, then):
    agent.sh(f"echo BUG >> app.py; git commit -am one; echo fine >> app.py; {then}")
    agent.sh("sed -i.log 3,4d app.py")
    assert "staged or committed" in agent.stop()["reason"]


def test_a_commit_proves_nothing(repo):
    repo.git("config", "log.follow", "true")
    agent = working(repo)
    agent.sh("cp app.py copy.py; git add -A; git commit -m copy")
    agent.stop()
    assert authors(repo, "copy.py:1") == [(1, 1, False)]


def test_a_deletion_under_skip_worktree_after_a_sparse_checkout_was_turned_off(repo):
    repo.git("config", "core.sparseCheckout", "false")
    repo.git("update-index", "--skip-worktree", "app.py")
    agent = working(repo)
    agent.sh("rm app.py")
    agent.stop()
    assert repo.sql("SELECT path FROM v_edits") == [("app.py",)]


def test_a_directory_that_goes_during_the_walk(box):
    for name in ("file", "build/out"):
        box.write(name, "")
    found = walk(str(box.repo), (), limit=10)
    assert next(found) == "file"
    shutil.rmtree(box.repo / "build")
    # Where a listing has no file types, the directory passes for a file that has gone.
    assert set(found) <= {"build", "build/out"}
