"""Each formatter, tried with the real tool."""

import re
import subprocess

import pytest
from real_tools import BESIDE_PYTHON, CASES, NPM, Case, project

__all__ = ["project"]


def formatter(preset, program, settings, file, clean, ugly, slow=True):
    case = Case(preset, program, settings, file, clean, "", ugly, "(\n", {}, "")
    return pytest.param(case, id=preset, marks=[pytest.mark.presets] * slow)


PYTHON = ("app.py", "one = 1\n", "NAME=2\n")
FORMATTERS = [
    formatter("ruff-format", BESIDE_PYTHON / "ruff", {}, *PYTHON, slow=False),
    formatter("black", "py/bin/black", {}, *PYTHON),
    formatter("prettier", f"{NPM}/prettier", {}, "app.js", "let one = 1;\n", "let NAME=2\n"),
    formatter("gofmt", "conda/bin/gofmt", {}, "app.go", "package shop\n", "var NAME=2\n"),
    formatter(
        "rustfmt",
        "conda/bin/cargo",
        CASES["clippy"].settings,
        *("src/lib.rs", "pub fn one() {}\n", "pub fn NAME( ){}\n"),
    ),
]


@pytest.mark.parametrize("case", FORMATTERS)
def test_a_file_that_the_change_left_unformatted_blocks_with_its_fix(project, case):
    project.start({})
    (finding,) = project.check({case.file: case.text(case.bad)})["findings"]
    fix = re.search("`(.*)`", finding["message"])[1]
    repo = project.box.repo
    env = project.box.env | {"PATH": f"{repo}/.venv/bin:{project.box.env['PATH']}"}
    subprocess.run(fix, shell=True, cwd=repo, env=env, check=True)
    # Layout is no check of the code, so a formatter alone passes nothing.
    project.does_not_cover({})


@pytest.mark.parametrize("case", FORMATTERS)
def test_a_file_that_was_unformatted_or_does_not_parse_does_not_block(project, case):
    project.start({case.file: case.text(case.bad)})
    project.does_not_cover({case.file: case.text(case.bad, case.bad)})
    project.does_not_cover({case.file: case.text(case.unparsable)})
