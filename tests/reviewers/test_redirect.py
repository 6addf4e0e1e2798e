"""A tool sees the tree that is being checked, wherever installs and links lead."""

import sys
import venv

import pytest

from support.gating import blocked, working

FINDER = """
import importlib.util, os, sys
MAPPING = {{"shop": "{source}/shop"}}
class Finder:
    def find_spec(name, path=None, target=None):
        if name in MAPPING:
            return importlib.util.spec_from_file_location(name, MAPPING[name] + "/__init__.py")
sys.meta_path.append(Finder)
"""


def install_editable(box, kind):
    """Install lib/ as pip would: by a path in a .pth file, or by setuptools' import hook."""
    venv.create(box.repo / ".venv", symlinks=True)
    (site,) = box.repo.glob(".venv/lib/python*/site-packages")
    source = box.repo / "lib"
    (site / "shop.pth").write_text(f"{source}\n")
    if kind == "hook":
        (site / "__editable___shop_finder.py").write_text(FINDER.format(source=source))
        (site / "shop.pth").write_text("import __editable___shop_finder\n")


def worktree(box, place):
    box.git("worktree", "add", "-q", box.repo / place)
    return (box.repo / place).resolve()


@pytest.mark.parametrize(("kind", "module"), [("path", "lib/extra"), ("hook", "lib/shop/extra")])
def test_an_editable_install_does_not_supply_a_deleted_module(box, kind, module):
    box.commit({".gitignore": ".venv\n", "lib/shop/__init__.py": "", f"{module}.py": ""})
    install_editable(box, kind)
    name = module.removeprefix("lib/").replace("/", ".")
    box.run("gate", "on", "--run", f"python -c 'import {name}'")
    second = worktree(box, "../second")
    box.write(second / "lib/shop/__init__.py", "x = 1\n")
    box.run("check", cwd=second)
    (second / f"{module}.py").unlink()
    assert "ModuleNotFoundError" in box.run("check", cwd=second, code=1).stdout
    box.git("rm", "-q", "--cached", f"{module}.py")
    box.run("check", "--staged", code=1)


def test_the_environments_own_sitecustomize_still_runs(box):
    box.commit({".gitignore": ".venv\n", "lib/sitecustomize.py": "MINE = 1\n"})
    install_editable(box, "path")
    box.run("gate", "on", "--run", "python -c 'from sitecustomize import MINE'")
    second = worktree(box, "../second")
    box.write(second / "app.py", "x = 1\n")
    box.run("check", cwd=second, env={"PYTHONPATH": str(box.repo / "lib")})


@pytest.mark.parametrize("place", ["../second", "inner/second"])
def test_a_worktree_gets_the_main_checkouts_packages_and_not_its_code(box, place):
    box.commit({".gitignore": "node_modules\ninner\n", "package.json": "{}", "core/a.js": "total"})
    box.write("node_modules/other/a.js", "total")
    box.write("node_modules/@shop/.keep", "")
    (box.repo / "node_modules/@shop/core").symlink_to("../../core")
    both = "grep total node_modules/other/a.js && grep total node_modules/@shop/core/a.js"
    box.run("gate", "on", "--run", both)
    second = worktree(box, place)
    box.write(second / "core/a.js", "total, still")
    box.run("check", cwd=second)
    box.write(second / "core/a.js", "renamed")
    box.run("check", cwd=second, code=1)
    assert not (second / "node_modules").exists()


def test_what_a_check_writes_is_not_the_agents_work(box):
    box.commit({"app.py": "x = 1\n"})
    assert "scratch copy" in box.run("gate", "on", "ruff", "--run", "echo nope > made.py").stdout
    (box.repo / "made.py").unlink()
    agent = working(box)
    agent.edit("app.py", "x = 2\n")
    assert not blocked(agent.stop())
    assert not blocked(agent.stop())
    assert box.git("status", "--short") == "M app.py"


def test_a_failure_names_its_command_and_keeps_the_traceback_among_many(box):
    script = "print('E  the cause')\nprint('FAILED tests/test_a.py::test_b\\n' * 300)\n1 / 0\n"
    box.commit({"suite.py": ""})
    box.run("gate", "on", "--run", f"{sys.executable} suite.py")
    box.run("gate", "off", "ruff")
    box.write("suite.py", script)
    said = box.run("check", code=1).stdout
    assert "suite.py` exited with 1" in said
    assert "the cause" in said


def test_the_path_in_an_installed_launcher_does_not_make_old_failures_block(box):
    box.commit({".gitignore": ".venv\n", "app.py": "BROKEN\n"})
    box.write(".venv/pyvenv.cfg", "")
    box.write(".venv/bin/suite", f"#!/bin/sh\n# {box.repo}/.venv\n! grep BROKEN app.py\n").chmod(
        0o755
    )
    box.run("gate", "on", "--run", ".venv/bin/suite")
    box.write("other.py", "x = 1\n")
    assert "just as it did before" in box.run("check", code=74).stderr
