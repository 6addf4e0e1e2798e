"""What is encrypted, installed or merely in the home directory stays where it is."""

import json
import os
import zlib

import pytest

from support.gating import blocked, files, seen, working

SECRET = "customer: CONFIDENTIAL\n"


def stored_contents(box):
    return b"".join(zlib.decompress(data) for (data,) in box.sql("SELECT data FROM blobs"))


@pytest.fixture
def encrypted(gated):
    """A filter that stands in for git-crypt, on one folder."""
    gated.git("config", "filter.c.clean", "gzip -n")
    gated.git("config", "filter.c.smudge", "gzip -d")
    gated.commit({".gitattributes": "private/** filter=c\n", "private/customers.yml": SECRET})
    return gated


@pytest.mark.parametrize("how", ["edited", "added", "attribute removed"])
def test_an_encrypted_file_is_named_and_not_sent(encrypted, how):
    agent = working(encrypted)
    path = "private/new.yml" if how == "added" else "private/customers.yml"
    agent.write(path, f"{SECRET}more: 1\n")
    if how == "attribute removed":
        agent.write(".gitattributes", "")
    agent.write("app.py", "one = 11\n")
    notice = agent.stop()["systemMessage"]
    assert f"Not sent to mine, since the repository keeps it encrypted: {path}" in notice
    assert "one = 11" in "".join(encrypted.reviewed())
    assert "CONFIDENTIAL" not in "".join(encrypted.reviewed())
    assert encrypted.json("session", "show", agent.id)["gate"]["result"] == "partly-reviewed"


def test_nor_is_one_that_is_moved_together_with_its_attribute(encrypted):
    agent = working(encrypted)
    agent.write("private/customers.yml", f"{SECRET}more: 1\n")
    agent.stop()
    agent.prompt()
    agent.sh("git mv private hush; echo 'hush/** filter=c' > .gitattributes; git commit -qam move")
    assert "Not sent to mine" in agent.stop()["systemMessage"]
    assert "CONFIDENTIAL" not in "".join(encrypted.reviewed())


def test_check_does_not_send_one_that_was_only_saved_again(encrypted):
    os.utime(encrypted.repo / "private/customers.yml", (1, 1))
    assert encrypted.json("check")["reason"] == "not-covered"
    assert encrypted.reviewed() == []


def test_a_reviewer_on_this_machine_gets_it(encrypted):
    encrypted.configure(own="external = false")
    agent = working(encrypted)
    agent.write("private/customers.yml", "BUG\n")
    assert blocked(agent.stop())


@pytest.mark.parametrize("since", ["nothing", "attribute removed", "repository moved"])
@pytest.mark.moves_repository
def test_an_export_leaves_its_versions_out(encrypted, since):
    agent = working(encrypted)
    agent.edit("private/customers.yml", f"{SECRET}more: 1\n")
    agent.stop()
    assert b"CONFIDENTIAL" in stored_contents(encrypted)
    if since == "attribute removed":
        encrypted.commit({".gitattributes": ""})
    elif since == "repository moved":
        encrypted.repo = encrypted.repo.rename(encrypted.root / "moved")
    assert [each for each in encrypted.json("export") if each["type"] == "blobs"] == []


def test_an_export_masks_what_the_agent_read_of_it(encrypted):
    agent = working(encrypted)
    agent.use("Bash", {"command": "cat private/customers.yml"}, SECRET)
    agent.stop()
    assert "CONFIDENTIAL" not in encrypted.run("export").stdout


def test_unignored_packages_are_neither_stored_nor_reviewed(gated):
    agent = working(gated)
    for name in ("env/pyvenv.cfg", "env/bin/python", "env/lib/six.py", "web/node_modules/a/i.js"):
        gated.write(name, "BUG installed\n")
    gated.write("src/pyvenv.cfg", "This alone makes no environment.\n")
    assert files(seen(agent)) == ["src/pyvenv.cfg"]
    gated.run("checkpoint", "create", "--session", agent.id)
    assert b"installed" not in stored_contents(gated)


@pytest.fixture
def dotfiles(box):
    box.commit({".bashrc": "true\n", ".config/nvim/init.lua": "x = 1\n"}, cwd=box.home)
    box.git("rm", "-rq", "--cached", "--ignore-unmatch", ".local", cwd=box.home)
    box.git("commit", "-q", "--amend", "-m", "dotfiles", cwd=box.home)
    for name in ("diary.txt", "Documents/diary.txt", "scratch/diary.txt"):
        box.write(box.home / name, "dear diary\n")
    return box


@pytest.mark.parametrize("folder", [".", "scratch", ".config/nvim"])
def test_a_repository_of_dotfiles_does_not_get_the_home_copied(dotfiles, folder):
    dotfiles.config.write_text("[checkpoints]\nauto = true")
    agent = working(dotfiles, cwd=dotfiles.home / folder)
    agent.write(dotfiles.home / ".bashrc", "true\nalias l=ls\n")
    agent.stop()
    assert b"dear diary" not in stored_contents(dotfiles)
    assert "diary" not in str(dotfiles.sql("SELECT path FROM snapshot_files"))
    shown = dotfiles.json("session", "show", agent.id)
    assert shown["project"] == str(dotfiles.home / (folder if folder == "scratch" else ""))


def test_an_edit_of_a_tracked_dotfile_is_recorded(dotfiles):
    agent = working(dotfiles, cwd=dotfiles.home / ".config/nvim")
    agent.write("init.lua", "x = 1\ny = 2\n")
    agent.stop()
    lines = dotfiles.json("blame", dotfiles.home / ".config/nvim/init.lua")
    assert [line["session"] for line in lines] == [None, agent.id]


def test_a_repository_cannot_hide_new_files_by_posing_as_the_home(gated):
    gated.write("new.py", "BUG\n")
    assert "HOME is set" in gated.run("check", env={"HOME": str(gated.repo)}, code=74).stderr


@pytest.mark.parametrize("variable", ["PRE_COMMIT", "GIT_INDEX_FILE"])
def test_the_commit_hook_lets_a_colleague_without_the_gate_commit(fresh, variable):
    fresh.commit({"app.py": "x = 1\n"})
    done = fresh.run("check", "--staged", "--json", env={variable: ".git/index"})
    assert json.loads(done.stdout)["reason"] == "not-covered"
    assert not fresh.db.exists()
    fresh.run("check", "--staged", code=64)
