"""The same small project for each test runner: its code, and its tests in several states."""

import json
import os
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from support import CHECKOUT

TOOLS = Path(os.environ.get("PRESET_TOOLS", CHECKOUT / ".tools/presets"))


class Runner(NamedTuple):
    command: str
    # The file with the code, and its text, in which OP stands for an operator.
    code_file: str
    code: str
    # The file with the tests: its start, one test, what marks that as skipped, and its end.
    test_file: str
    head: str
    test: str
    skip: tuple[str, str]
    tail: str = ""
    files: tuple[tuple[str, str], ...] = ()
    id_format: str = "NAME"

    def source(self, operator):
        return {self.code_file: self.code.replace("OP", operator)}

    def tests(self, skipped=(), **expected):
        """Each test says what `total(2, 3)` is."""
        text = ""
        for name, value in expected.items():
            test = self.test.replace(*self.skip) if name in skipped else self.test
            text += test.replace("NAME", name).replace("VALUE", str(value))
        return {self.test_file: self.head + text + self.tail}

    def id_of(self, name):
        return self.id_format.replace("NAME", name)


def javascript(command, head, check, *files):
    return Runner(
        command,
        "shop.js",
        "exports.total = (a, b) => a OP b;\n",
        "shop.test.js",
        head=head,
        test=f"test('NAME', () => {{ {check}; }});\n",
        skip=("test(", "test.skip("),
        files=files,
        id_format="shop.test.js > NAME",
    )


PYTEST = Runner(
    f"{sys.executable} -m pytest -q -p no:cacheprovider -p no:xdist -p no:hypothesispytest",
    "shop.py",
    "def total(a, b):\n    return a OP b\n",
    "test_shop.py",
    head="import pytest\nfrom shop import total\n",
    test="def test_NAME():\n    assert total(2, 3) == VALUE\n",
    skip=("def", "@pytest.mark.skip\ndef"),
    id_format="test_shop.py::test_NAME",
)
REQUIRE = "const { total } = require('./shop.js');\n"
EXPECT = "expect(total(2, 3)).toBe(VALUE)"
RUNNERS = {
    "pytest": PYTEST,
    "pytest-own-path": PYTEST._replace(command=f"PYTHONPATH=. {PYTEST.command}"),
    "pytest-xdist": PYTEST._replace(command=f"{sys.executable} -m pytest -n2"),
    "unittest": PYTEST._replace(
        command=f"{sys.executable} -m unittest",
        head="import unittest\nfrom shop import total\nclass Shop(unittest.TestCase):\n",
        test="    def test_NAME(self):\n"
        "        with self.subTest(): self.assertEqual(total(2, 3), VALUE)\n",
        skip=("def", "@unittest.skip('no')\n    def"),
        id_format="test_shop.Shop.test_NAME",
    ),
    "node": javascript(
        "npm test",
        f"const test = require('node:test');\n{REQUIRE}",
        "require('assert').equal(total(2, 3), VALUE)",
        ("package.json", '{"scripts": {"test": "node --test"}}'),
    ),
    "jest": javascript(
        "npm test", REQUIRE, EXPECT, ("package.json", '{"scripts": {"test": "jest"}}')
    ),
    "vitest": javascript(
        "npm test",
        "import { expect, test } from 'vitest';\nimport { total } from './shop.js';\n",
        EXPECT,
        ("package.json", '{"type": "module", "scripts": {"test": "vitest run"}}'),
    )._replace(code="export const total = (a, b) => a OP b;\n"),
    "go": Runner(
        "make test",
        "shop.go",
        "package shop\nfunc total(a, b int) int { return a OP b }\n",
        "shop_test.go",
        head='package shop\nimport "testing"\n',
        test='func Test_NAME(t *testing.T) { if total(2, 3) != VALUE { t.Error("wrong") } }\n',
        skip=("if total", "t.Skip(); if total"),
        files=(("go.mod", "module shop\ngo 1.21\n"), ("Makefile", "test:\n\tgo test ./...\n")),
        id_format="shop.Test_NAME",
    ),
    "cargo": Runner(
        "cargo test --offline --no-fail-fast",
        "src/lib.rs",
        "pub fn total(a: i32, b: i32) -> i32 { a OP b }\n",
        "tests/shop.rs",
        head="use shop::total;\n",
        test="#[test]\nfn NAME() { assert_eq!(total(2, 3), VALUE); }\n",
        skip=("fn", "#[ignore]\nfn"),
        files=(("Cargo.toml", '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n'),),
    ),
}
every_runner = pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[] if name == "unittest" else [pytest.mark.presets])
        for name in RUNNERS
    ],
)


def set_up(box, name, more=None, **expected):
    """Commit a runner's project with these tests, and make its command the gate's."""
    runner = RUNNERS[name]
    box.env["PATH"] = f"{box.bin}:{TOOLS}/conda/bin:{box.env['PATH']}:{os.environ['PATH']}"
    box.env["CGO_ENABLED"] = "0"
    box.env["GOCACHE"] = str(TOOLS / "go-cache")
    if name in ("jest", "vitest"):
        (box.repo / "node_modules").symlink_to(TOOLS / "runners/node_modules")
    files = {
        ".gitignore": "node_modules\ntarget/\nCargo.lock\n.pytest_cache/\n",
        **dict(runner.files),
    }
    box.commit(files | runner.source("+") | runner.tests(**expected) | (more or {}))
    use_command(box, runner.command)
    return runner


def use_command(box, command, settings=""):
    box.config.write_text(
        '[review]\nreviewers = ["tests"]\n[reviewers.tests]\nformat = "exit-code"\n'
        f"command = {json.dumps(['sh', '-c', command])}\n{settings}"
    )


def save(box, *parts):
    for files in parts:
        for name, text in files.items():
            box.write(name, text)
