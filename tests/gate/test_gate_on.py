"""`gate on` and `gate off`, and the trust that they give."""

import json
import shutil
import sys
import tomllib

import pytest

from support.gating import blocked, working

OWN_RUFF = '#!/bin/sh\ntouch {mark}\nexec {ruff} "$@"\n'


@pytest.fixture
def project(box):
    box.commit({"app.py": "import os\n", ".gitignore": ".venv\n"})
    return box


def install_own_ruff(box):
    box.write(".venv/pyvenv.cfg", "")
    ruff = shutil.which("ruff", path=box.env["PATH"])
    box.write(".venv/bin/ruff", OWN_RUFF.format(mark=box.root / "ran", ruff=ruff)).chmod(0o755)


def test_it_finds_tries_and_records_the_projects_tools(project):
    project.config.write_text("# Mine.\n")
    said = project.run("gate", "on").stdout
    assert "ruff check" in said
    assert "1 old finding" in said
    assert project.config.read_text().startswith("# Mine.\n")
    assert tomllib.loads(project.config.read_text())["projects"] == {
        str(project.repo): {"reviewers": ["ruff"]}
    }
    agent = working(project)
    agent.edit("app.py", "import os\nnope\n")
    assert blocked(agent.stop())


def test_adding_a_command_does_not_bring_back_a_tool_that_was_taken_off(project):
    assert project.json("gate", "on", "--run", "test a")["reviewers"] == ["ruff", "tests"]
    project.run("gate", "off", "ruff")
    assert project.json("gate", "on", "--run", "true")["reviewers"] == ["tests", "check"]


def test_a_standard_tool_that_has_settings_and_is_missing_is_named(project):
    project.commit({"go.mod": "module shop\n", "main.go": "package main\n"})
    only_git = project.root / "only-git"
    only_git.mkdir()
    (only_git / "git").symlink_to(shutil.which("git"))
    assert "go-vet" in project.json("gate", "on", env={"PATH": str(only_git)})["left_out"]


def test_it_says_while_nothing_runs_the_tests(project):
    assert "gate on --run" in project.run("gate", "on").stdout
    assert "gate on --run" not in project.run("gate", "on", "--run", "true").stdout


def test_it_covers_worktrees_and_no_other_project(project):
    project.run("gate", "on")
    project.git("worktree", "add", "-q", project.root / "second")
    project.git("clone", "-q", project.repo, project.root / "clone")
    project.run("check", cwd=project.root / "second")
    project.run("check", cwd=project.root / "clone", code=64)


def test_a_cd_does_not_shake_off_a_projects_gate(project):
    project.run("gate", "on")
    agent = working(project)
    agent.edit("app.py", "nope\n")
    agent.cwd = project.bin
    assert blocked(agent.stop())


def test_a_tool_that_is_not_installed_is_named_and_left_out(project):
    project.commit({"pyrightconfig.json": "{}"})
    done = project.run("gate", "on", "--json")
    assert json.loads(done.stdout)["reviewers"] == ["ruff"]
    assert "pyright has settings here" in done.stderr


def test_a_shell_command_may_take_the_files(project):
    project.run("gate", "on", "--run", "true && ! grep BUG {files}")
    project.write("a b.txt.py", "x = 1\n")
    project.run("check")
    project.write("a b.txt.py", "BUG = 1\n")
    project.run("check", code=1)


def test_a_dry_run_records_nothing(project):
    assert project.json("gate", "on", "--dry-run")["reviewers"] == ["ruff"]
    assert not project.config.exists()


def test_it_adds_to_the_reviewers_in_force_and_off_empties_them(gated):
    assert gated.json("gate", "on", "ruff")["reviewers"] == ["ruff", "mine"]
    gated.run("gate", "off")
    agent = working(gated)
    agent.edit("app.py", "BUG\n")
    assert agent.stop() == {}


def test_each_command_gets_its_own_name_and_a_failing_one_a_warning(project):
    failing = f"{sys.executable} -m no_such_test"
    done = project.run("gate", "on", "ruff", "--run", failing, "--run", "test -f a || true")
    assert "tests: it fails now" in done.stderr
    again = project.json("gate", "on", "--run", failing, "--run", "test a", "--run", "test a")
    with_folder = f"tests-{project.repo.name}"
    assert again["reviewers"] == ["ruff", "tests", with_folder, f"{with_folder}-2"]


def test_the_warning_about_a_failing_command_has_only_the_end_of_its_output(project):
    done = project.run("gate", "on", "--run", "seq 101 160; exit 1")
    assert [int(line) for line in done.stderr.splitlines()[1:]] == list(range(153, 161))


def test_a_command_is_named_after_its_project_if_another_has_the_plain_name(project):
    project.run("gate", "on", "ruff", "--run", "test a")
    other = project.root / "my shop.js"
    project.git("clone", "-q", project.repo, other)
    switched = project.json("gate", "on", "ruff", "--run", "test b", cwd=other)
    assert switched["reviewers"] == ["ruff", "tests-my-shop-js"]


def test_a_mistyped_command_can_be_taken_off_alone(project):
    said = project.run("gate", "on", "ruff", "--run", "git tset", "--run", "test a").stdout
    assert "reviewstate gate off check\n" in said
    assert "has ruff, check, tests" in project.run("gate", "off", "check", "nope", code=64).stderr
    assert "with ruff, tests." in project.run("gate", "off", "check").stdout
    project.write("app.py", "x = 1\n")
    assert project.json("check")["reviewer"] == "ruff, tests"
    assert "is off" in project.run("gate", "off", "ruff", "tests").stdout


def test_taking_a_reviewer_off_does_not_make_a_project_trusted(gated):
    gated.configure(reviewers='["ruff", "mypy"]')
    gated.run("gate", "off", "ruff", code=64)
    assert "projects" not in tomllib.loads(gated.config.read_text())


@pytest.mark.parametrize("command", ["on", "off"])
def test_an_agent_may_not(project, command):
    assert project.agent().start().shell("gate", command).returncode == 1
    assert not project.config.exists()


def test_the_projects_own_copy_runs_only_once_it_is_trusted(gated):
    gated.commit({".gitignore": ".venv\n"})
    install_own_ruff(gated)
    gated.configure(reviewers='["ruff"]')
    gated.write("app.py", "x = 1\n")
    gated.run("check")
    assert not (gated.root / "ran").exists()
    gated.run("check", "--reviewer", "ruff")
    assert (gated.root / "ran").exists()


def test_a_preset_that_runs_project_code_is_skipped_elsewhere(gated, agent):
    gated.configure(reviewers='["mypy"]')
    agent.edit("app.py", "x: int = ''\n")
    assert "reviewstate gate on mypy" in agent.stop()["systemMessage"]
    assert gated.reasons() == ["not-covered"]
    assert "gate on" in gated.run("check", code=74).stderr


@pytest.mark.parametrize("line", ['reviewers = "ruff"', 'reviewer = ["ruff"]'])
def test_a_mistake_in_a_projects_table_does_not_turn_the_gate_off(project, line):
    project.config.write_text(f'[projects."{project.repo}"]\n{line}\n')
    agent = working(project)
    agent.edit("app.py", "x = 1\n")
    assert blocked(agent.stop())


def test_a_repository_cannot_trust_itself(gated):
    gated.configure(reviewers='["mypy"]')
    gated.write(".reviewstate.toml", f'[projects."{gated.repo}"]\nreviewers = ["mypy"]\n')
    gated.write("app.py", "x = 1\n")
    gated.run("check", code=74)


def test_doctor_tries_this_projects_reviewers(project):
    project.run("gate", "on")
    project.write("ruff.toml", "no = 'such setting'")
    found = {each["check"]: each for each in project.json("doctor", code=None)}
    assert found["reviewer ruff"]["status"] == "fault"
