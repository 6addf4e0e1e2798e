"""No git setting, filter or attribute hides a change."""

import os
import shutil

import pytest

from support.gating import added, seen, working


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
