"""What the gate takes to be the agent's change."""

import os
import re
import shutil
import time

import pytest


def seen(agent):
    """Stop, and return the diff that the reviewer was given, if it was given one."""
    before = len(agent.box.reviewed())
    output = agent.stop()
    assert "internal-error" not in agent.box.reasons(), output
    return "".join(agent.box.reviewed()[before:])


def files(diff):
    return re.findall(r'(?m)^diff --git "?a/(.*?)"? "?b/', diff)


def added(diff):
    return re.findall(r"(?m)^\+(?!\+\+ )(.*)$", diff)


def working(box, **options):
    agent = box.agent(**options).start()
    agent.prompt()
    return agent


def test_every_kind_of_change_is_seen(gated):
    gated.commit({"gone.py": "x\n", "mode.sh": "x\n", "sub/keep.py": ""})
    agent = working(gated, cwd=gated.repo / "sub")
    gated.commit({"committed.py": "c\n"})
    gated.write("staged.py", "s\n")
    gated.git("add", "staged.py")
    (gated.repo / "gone.py").unlink()
    (gated.repo / "mode.sh").chmod(0o755)
    (gated.repo / "link").symlink_to("/etc/passwd")
    gated.write("image.bin", bytes(range(256)))
    gated.write('odd "*name\n.py', "o\n")
    gated.write(os.fsdecode(b"latin\xe9.py"), "l\n")
    gated.write("ignored.log", "i\n")
    gated.write(".claude/state.json", "{}")
    os.mkfifo(gated.repo / "pipe")
    index = (gated.repo / ".git/index").read_bytes()
    diff = seen(agent)
    assert files(diff) == [
        "committed.py",
        "gone.py",
        "image.bin",
        "latin\\351.py",
        "link",
        "mode.sh",
        "odd \\042*name\\012.py",
        "staged.py",
    ]
    assert "+/etc/passwd" in diff and "root:" not in diff and "new mode 100755" in diff
    assert (gated.repo / ".git/index").read_bytes() == index


def test_the_persons_edits_are_not_charged(gated):
    gated.write("app.py", "BUG before the session\n")
    agent = working(gated)
    agent.edit("app.py", "BUG before the session\nmine\n")
    assert added(seen(agent)) == ["mine"]
    gated.write("between.py", "BUG between turns\n")
    agent.prompt()
    gated.commit()
    assert seen(agent) == ""


@pytest.mark.parametrize("event", ["prompt", "start", "StopFailure"])
def test_the_baseline_stays_while_a_review_is_owed(gated, event):
    agent = working(gated)
    agent.stop()
    agent.prompt()
    gated.write("app.py", "BUG\n")
    agent.hook(event)
    agent.prompt()
    assert added(seen(agent)) == ["BUG"]


def test_work_after_a_clean_stop_is_still_the_agents(gated):
    agent = working(gated)
    agent.stop()
    agent.edit("app.py", "sent back by another hook\n")
    agent.prompt()
    assert added(seen(agent)) == ["sent back by another hook"]
    agent.stop(background_tasks=[{"id": "1"}])
    gated.write("app.py", "written in the background\n")
    agent.prompt()
    assert added(seen(agent)) == ["written in the background"]


def test_documentation_alone_needs_no_review(gated):
    agent = working(gated)
    agent.edit("README.md", "BUG\n")
    assert (seen(agent), gated.reasons()) == ("", ["not-needed"])


@pytest.fixture
def upstream(gated):
    """Someone else's clone, which has pushed a change to the top of a shared file."""
    lines = "".join(f"line {n}\n" for n in range(30))
    gated.commit({"shared.py": lines})
    gated.git("clone", "-q", "--bare", gated.repo, gated.root / "origin")
    gated.git("remote", "add", "origin", gated.root / "origin")
    gated.git("push", "-qu", "origin", "main")
    gated.git("clone", "-q", gated.root / "origin", gated.root / "theirs")
    gated.commit({"theirs.py": "BUG\n", "shared.py": "BUG\n" + lines}, cwd=gated.root / "theirs")
    gated.git("push", "-q", cwd=gated.root / "theirs")
    return lines


@pytest.mark.parametrize("how", ["--rebase", "--no-rebase"])
@pytest.mark.parametrize("earlier", [False, True])
def test_a_pull_is_left_out_but_own_commits_count_even_when_pushed(gated, upstream, how, earlier):
    if earlier:
        upstream = upstream.replace("line 15", "the person's unpushed work")
        gated.commit({"shared.py": upstream, "earlier.py": "x\n"})
    agent = working(gated)
    gated.commit({"shared.py": upstream + "mine\n"})
    gated.git("pull", "-q", "--no-edit", how)
    gated.git("push", "-q")
    diff = seen(agent)
    assert (files(diff), added(diff)) == (["shared.py"], ["mine"])


def test_a_fast_forward_alone_is_no_change(gated, upstream):
    agent = working(gated)
    gated.git("pull", "-q")
    assert seen(agent) == ""


def test_a_branch_switch_is_left_out(gated):
    gated.git("switch", "-qc", "other")
    gated.commit({"other.py": "BUG\n"})
    gated.git("switch", "-q", "main")
    gated.commit({"main.py": "m\n"})
    agent = working(gated)
    gated.git("switch", "-q", "other")
    gated.commit({"other.py": "BUG\nmine\n"})
    diff = seen(agent)
    assert (files(diff), added(diff)) == (["other.py"], ["mine"])


@pytest.mark.parametrize("how", ["amend", "side branch", "no reflog", "plumbing"])
def test_own_work_cannot_pass_for_a_pull(gated, upstream, how):
    if how == "no reflog":
        gated.git("config", "core.logAllRefUpdates", "false")
        shutil.rmtree(gated.repo / ".git/logs")
    agent = working(gated)
    gated.git("switch", "-qc", "side")
    gated.write("app.py", "mine\n")
    gated.git("add", "-A")
    if how == "plumbing":
        gated.git(
            "reset",
            "-q",
            gated.git("commit-tree", "-p", "HEAD", "-m", "x", gated.git("write-tree")),
        )
    else:
        gated.git("commit", "-qm", "x", *(["--amend"] if how == "amend" else []))
    gated.git("push", "-q", "origin", "side")
    gated.git("fetch", "-q")
    gated.git("switch", "-q", "--detach", "origin/side")
    assert added(seen(agent)) == ["mine"]


def test_files_that_only_a_neighbour_edited_are_left_out(gated):
    one, other = working(gated), working(gated)
    for name in ("theirs.py", "both.py", "by_shell.py"):
        other.edit(name, "theirs\n")
    one.edit("both.py", "mine\n")
    one.use("Bash", {"command": "sed -i s/a/b/ by_shell.py"})
    gated.write("unclaimed.py", "x\n")
    assert files(seen(one)) == ["both.py", "by_shell.py", "unclaimed.py"]
    one.prompt()
    gated.write("theirs.py", "an old edit of theirs excuses nothing\n")
    assert files(seen(one)) == ["theirs.py"]


@pytest.mark.parametrize(
    "hide",
    [
        ["update-index", "--assume-unchanged", "app.py"],
        ["update-index", "--skip-worktree", "app.py"],
        ["config", "status.showUntrackedFiles", "no"],
        ["config", "diff.external", "touch ran"],
        ["config", "filter.hide.clean", "touch ran; git show HEAD:app.py"],
        ["config", "core.fsmonitor", "touch ran"],
    ],
)
def test_no_setting_hides_text(gated, hide):
    gated.commit({".gitattributes": "*.py -diff filter=hide\n"})
    agent = working(gated)
    gated.git(*hide)
    gated.write("app.py", "one = 1\nBUG = 2\n")
    gated.write("new.py", "# a NUL does not make this binary: \0\n")
    gated.env |= {"GIT_DIR": "/nowhere", "GIT_INDEX_FILE": "/nowhere"}
    assert added(seen(agent)) == ["BUG = 2", "# a NUL does not make this binary: \0"]
    assert not (gated.repo / "ran").exists()


def test_converted_line_endings_are_not_the_agents(gated):
    gated.commit({".gitattributes": "*.py eol=crlf\n", "app.py": "one\r\ntwo\r\n"})
    agent = working(gated)
    agent.edit("app.py", "one\r\nthree\r\n")
    assert added(seen(agent)) == ["three"]


def test_a_submodule(gated):
    library = gated.write(gated.root / "library/lib.py", "old\n").parent
    gated.commit(cwd=library)
    gated.git("submodule", "add", "-q", library, "vendor")
    gated.commit()
    agent = working(gated)
    agent.edit("vendor/lib.py", "old\nedited\n")
    assert added(seen(agent)) == ["edited"]
    gated.commit({"new.py": "committed\n"}, cwd=gated.repo / "vendor")
    gated.commit()
    assert files(seen(agent)) == ["vendor", "vendor/new.py"]


@pytest.mark.parametrize("git", [True, False])
def test_no_commit_yet_or_no_git_at_all(gated, git):
    place = gated.write(gated.root / "new/old.py", "before\n").parent
    gated.write(place / "untouched.py", "BUG\n")
    if git:
        gated.git("init", "-q", cwd=place)
    agent = working(gated, cwd=place)
    agent.edit("old.py", "before\nafter\n")
    assert added(seen(agent)) == (["after"] if git else ["before", "after"])


def test_a_directory_replaced_by_a_symlink_is_not_followed(gated):
    gated.commit({"dir/file.py": "inside\n"})
    outside = gated.write(gated.root / "outside/file.py", "PRIVATE\n").parent
    agent = working(gated)
    shutil.rmtree(gated.repo / "dir")
    (gated.repo / "dir").symlink_to(outside)
    assert added(seen(agent)) == [str(outside)]


def test_a_baseline_keeps_only_the_hash_of_secret_and_huge_files(gated):
    for name, content in ((".env", "A=1\n"), ("huge.dat", "x" * 2_000_000), ("small.py", "s\n")):
        gated.write(name, content)
    working(gated)
    kept = gated.sql("SELECT path FROM snapshot_files JOIN blobs USING (digest)")
    assert kept == [(b"small.py",)]


def on_side(box, files, *switch):
    box.git("switch", "-q", *switch, "side")
    box.commit(files)
    box.git("switch", "-q", "main")


@pytest.mark.parametrize("then", ["kept", "pushed", "dropped", "squashed"])
def test_the_person_is_told_of_commits_on_a_branch_that_was_left(gated, upstream, then):
    agent = working(gated)
    on_side(gated, {"side.py": "mine\n"}, "-c")
    if then == "pushed":
        gated.git("push", "-q", "origin", "side")
    if then in ("pushed", "dropped"):
        gated.git("branch", "-qD", "side")
    if then == "squashed":
        gated.git("merge", "-q", "--squash", "side")
        gated.commit({"side.py": "improved\n"})
    output = agent.stop()
    assert list(output) == (["systemMessage"] if then in ("kept", "pushed") else [])
    assert all("side were not reviewed" in notice for notice in output.values())


def test_a_commit_left_on_a_side_branch_counts_when_it_comes_back(gated):
    agent = working(gated)
    on_side(gated, {"side.py": "mine\n"}, "-c")
    assert seen(agent) == ""
    agent.prompt()
    gated.git("merge", "-q", "side")
    assert added(seen(agent)) == ["mine"]


def test_undoing_a_commit_or_stopping_in_a_conflict_is_no_change(gated):
    on_side(gated, {"app.py": "\0\1"}, "-c")
    gated.commit({"app.py": "BUG\n"})
    gated.commit({"app.py": "fixed\n"})
    agent = working(gated)
    with pytest.raises(AssertionError):
        gated.git("cherry-pick", "side")
    agent.stop()
    gated.git("reset", "-q", "HEAD~1")
    agent.stop()
    assert gated.reasons() == ["unchanged", "unchanged"]


def test_the_persons_branches_and_work_that_has_passed_are_not_charged_again(gated):
    gated.commit({"app.py": "BUG on main\n"})
    on_side(gated, {"earlier.py": "BUG\n"}, "-c")
    agent = working(gated)
    gated.git("switch", "-qc", "fix")
    agent.edit("app.py", "fixed\n")
    agent.edit("new.py", "new\n")
    agent.stop()
    agent.prompt()
    gated.commit()
    gated.git("switch", "-q", "main")
    assert agent.stop() == {}
    on_side(gated, {"between.py": "BUG\n"})
    agent.prompt()
    assert agent.stop() == {}
    assert gated.reasons() == ["passed", "unchanged", "unchanged"]


@pytest.mark.parametrize("how", [["add", "-A"], ["commit", "-qam", "x"]])
def test_what_is_staged_or_committed_counts_when_the_disk_is_as_it_was(gated, how):
    agent, before = working(gated), (gated.repo / "app.py").read_text()
    gated.write("app.py", before + "BUG\n")
    gated.git(*how)
    gated.write("app.py", before)
    assert "staged or committed" in agent.stop()["reason"]
    gated.git("add", "-A")
    assert agent.stop() == {}


@pytest.mark.parametrize("stops", [False, True])
def test_a_neighbours_finished_edit_excuses_nothing_in_its_next_turn(gated, stops):
    one, other = working(gated), working(gated)
    for name in ("a.py", "b.py"):
        other.edit(name, "theirs\n")
    other.stop()
    time.sleep(0.02)  # past the tick of the file system's clock
    gated.write("b.py", "mine\n")
    other.prompt()
    if stops:
        other.stop()
    assert files(seen(one)) == ["b.py"]


def test_a_pull_that_stopped_before_its_commit(gated, upstream):
    agent = working(gated)
    gated.commit({"app.py": "mine\n"})
    gated.git("pull", "-q", "--no-rebase", "--no-commit")
    assert files(seen(agent)) == ["app.py"]


def test_the_gate_follows_into_a_worktree_and_out_of_a_removed_one(gated):
    agent = working(gated)
    agent.edit("first.py", "in the main checkout\n")
    agent.cwd = gated.repo / ".worktrees/w"
    gated.git("worktree", "add", "-q", agent.cwd)
    gated.commit({"second.py": "in the worktree\n"}, cwd=agent.cwd)
    assert added(seen(agent)) == ["in the main checkout", "in the worktree"]
    agent.prompt()
    gated.git("merge", "-q", "w")
    gated.git("worktree", "remove", agent.cwd)
    agent.cwd = gated.repo
    agent.edit("third.py", "back again\n")
    assert "third.py" in files(seen(agent))


def test_another_repository_counts_once_the_agent_edits_there(gated):
    agent = working(gated)
    agent.cwd = gated.write(gated.root / "other/theirs.py", "x\n").parent
    gated.commit(cwd=agent.cwd)
    agent.edit("mine.py", "mine\n")
    assert added(seen(agent)) == ["mine"]


def test_a_file_that_becomes_ignored_is_not_sent(gated):
    gated.write("local.cfg", "the person's\n")
    agent = working(gated)
    agent.edit(".gitignore", "local.cfg\n")
    assert files(seen(agent)) == [".gitignore"]


def test_a_neighbours_committed_work_excuses_no_later_edit(gated):
    one, other = working(gated), working(gated)
    other.edit("app.py", "theirs\n")
    gated.commit()
    other.stop()
    gated.write("app.py", "theirs\nmine\n")
    assert "mine" in added(seen(one))


@pytest.mark.parametrize("place", [".gitattributes", "sub/.gitattributes", ".git/info/attributes"])
@pytest.mark.parametrize("attribute", ["ident", "filter=my.strip", "filter=lfs"])
def test_staging_through_a_filter_hides_nothing(gated, attribute, place):
    for name in ("my.strip", "lfs"):
        gated.git("config", f"filter.{name}.clean", "sed 's/Id:.*/Id$/'")
    gated.commit({place: f"id.py {attribute}\n", "sub/id.py": "$Id$\n"})
    agent = working(gated)
    gated.write("sub/id.py", "$Id: hidden $\n")
    gated.git("add", "sub/id.py")
    assert added(seen(agent)) == ["$Id: hidden $"]


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs git-lfs")
def test_lfs_hides_no_text(gated):
    gated.git("lfs", "install", "--local", "--skip-repo")
    stored = {"big.py": "old\n", "touched.py": "BUG\n"}
    gated.commit({".gitattributes": "big.py filter=lfs\ntouched.py filter=lfs\n", **stored})
    agent = working(gated)
    gated.commit({"big.py": "old\ncommitted\n"})
    os.utime(gated.repo / "touched.py", (1, 1))
    assert "git-lfs" in gated.git("show", "HEAD:big.py")
    assert added(seen(agent)) == ["committed"]
    gated.write("big.py", "old\ncommitted\nBUG\n")
    gated.git("add", "big.py")
    gated.write("big.py", "not staged\n")
    assert gated.json("check", "--staged", code=1)["findings"]
    assert added(gated.reviewed()[-1]) == ["BUG"]


def test_converting_line_endings_is_itself_a_change(gated):
    agent = working(gated)
    agent.edit("app.py", "one = 1\r\ntwo = 2\r\n")
    assert len(added(seen(agent))) == 2
