"""Builds run first, the tools side by side, and one block carries what they all found."""

import json
import os
import sys

import pytest

from support.gating import blocked, working

MAKEFILE = (
    "build: dist/app.py\n"
    "dist/app.py: app.py\n\tmkdir -p dist; cp app.py dist/\n"
    "test:\n\t! grep BROKEN dist/app.py\n"
)


def tools(box, *, more="", **scripts):
    """Make each script a reviewer. One whose name starts with `test` is an exit-code command."""
    text = f"[review]\nreviewers = {json.dumps(list(scripts))}\n"
    for name, script in scripts.items():
        kind = "exit-code" if name.startswith("test") else "lines"
        text += f"[reviewers.{name}]\ncommand = {json.dumps(['sh', '-c', script])}\n"
        text += f'format = "{kind}"\n'
    box.config.write_text(text + more)


def block_for(box, content):
    agent = working(box)
    agent.write("app.py", content)
    return agent.stop()["reason"]


def test_one_block_shares_its_room_among_the_tools(box):
    box.commit({"app.py": ""})
    tools(
        box,
        loud="grep -Hn BUG app.py || true",
        tests=f"seq -f 'output line %g {'.' * 70}' 99; ! grep -c BUG app.py",
        quiet="grep -Hn RARE app.py || true",
    )
    reason = block_for(box, "".join(f"BUG {n}\n" for n in range(500)) + "RARE\n")
    for expected in ("BUG 0", "RARE", "exited with 1", "output line 99", "more."):
        assert expected in reason
    assert len(reason.encode()) < 7000


def test_a_tool_that_fails_or_hangs_costs_only_its_own_result(box):
    box.commit({"app.py": ""})
    scripts = {"broken": "exit 3", "lint": "grep -Hn BUG app.py || true", "stuck": "sleep 60"}
    tools(box, more='timeout = "1s"\n', **scripts)
    agent = working(box)
    agent.write("app.py", "BUG\n")
    said = agent.stop()
    assert "app.py:1" in said["reason"]
    assert "reviewer broken" in said["systemMessage"]
    assert "timed out" in said["systemMessage"]


@pytest.mark.skipif(os.cpu_count() < 2, reason="needs two cores")
def test_tools_run_side_by_side_and_commands_in_their_order(box):
    box.commit({"app.py": ""})
    meet = "touch ~/{0}; until [ -e ~/{1} ]; do sleep 0.05; done; touch ~/{0}-done"
    tools(
        box,
        test_first=meet.format("a", "b"),
        test_second="test -e ~/a-done",
        lint=meet.format("b", "a"),
        more='timeout = "30s"\n',
    )
    box.write("app.py", "x = 2\n")
    assert box.json("check")["reason"] == "passed"


def test_a_model_is_asked_only_once_the_tools_pass(gated):
    gated.configure(reviewers='["mine", "ruff"]')
    assert "F821" in block_for(gated, "nope\n")
    assert gated.reviewed() == []


@pytest.fixture
def built(box):
    box.commit({".gitignore": "dist/\n", "Makefile": MAKEFILE, "app.py": "x = 1\n"})
    return box


def test_a_build_runs_before_the_tests_on_each_side(built):
    built.run("gate", "on", "--run", "make test")
    built.run("gate", "on", "--run", "make build")
    assert "exited with 2" in block_for(built, "BROKEN = 1\n")
    assert (built.repo / "dist/app.py").read_text() == "BROKEN = 1\n"
    built.commit()
    built.write("app.py", "BROKEN = 1\ny = 2\n")
    assert "just as it did before" in built.run("check", "--no-cache", code=74).stderr


def test_a_build_that_passed_before_runs_again_for_tests_that_did_not(built):
    assert built.json("gate", "on")["reviewers"] == ["build", "ruff", "tests"]
    built.write("app.py", "BROKEN = 1\n")
    built.run("check", code=1)
    built.write("app.py", "x = 2\n")
    built.run("check")
    built.write("app.py", "BROKEN = 1\n")
    built.run("check", code=1)


def test_a_broken_build_keeps_the_tests_from_running(built):
    built.run("gate", "on", "--build", "grep -q x app.py", "--run", "touch ~/tested")
    (built.home / "tested").unlink()
    assert "F821" in block_for(built, "nope\n")
    assert not (built.home / "tested").exists()


def test_gate_on_finds_the_tests_and_the_formatter_once(box):
    settings = "[tool.pytest.ini_options]\n[tool.ruff.format]\n"
    test = "from app import x\n\n\ndef test_x():\n    assert x == 1\n"
    box.commit({"pyproject.toml": settings, "app.py": "x = 1\n", "test_app.py": test})
    box.commit({".gitignore": "__pycache__\n"})
    box.env["PATH"] += f":{os.path.dirname(sys.executable)}"
    for _ in range(2):
        assert box.json("gate", "on")["reviewers"] == ["ruff", "ruff-format", "tests"]
    agent = working(box)
    agent.write("app.py", "import os\nx=2\n")
    said = agent.stop()
    assert blocked(said)
    for expected in ("F401", "ruff format app.py", "test_x"):
        assert expected in said["reason"]


@pytest.mark.parametrize(
    "files",
    [
        {"package.json": '{"scripts": {"test": "jest --watchAll"}}'},
        {"package.json": '{"scripts": {"test": "jest -u"}}'},
        {"package.json": '{"scripts": {"pretest": "eslint --fix .", "test": "jest"}}'},
        {"package.json": '{"scripts": {"test": "npm run a", "a": "prettier --write ."}}'},
        {"Makefile": "test: tidy-up\n\ttrue\ntidy-up:\n\tgo fmt ./...\n"},
        {"Makefile": "SHIP = ./deploy.sh\ntest:\n\t$(SHIP)\n"},
    ],
)
def test_gate_on_chooses_no_command_that_watches_deploys_or_rewrites(box, files):
    box.commit({"app.py": "x = 1\n", **files})
    switched = box.json("gate", "on")
    assert (switched["reviewers"], switched["left_out"]) == (["ruff"], [])


def test_gate_on_names_a_suite_that_it_leaves_out_with_the_line_that_adds_it(box):
    manifest = {"packageManager": "bun@1.0.0", "scripts": {"test": "jest"}}
    box.commit({"app.py": "x = 1\n", "package.json": json.dumps(manifest)})
    assert "reviewstate gate on --run 'bun run test'" in box.run("gate", "on").stderr
