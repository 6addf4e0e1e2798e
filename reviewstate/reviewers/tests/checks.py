"""Telling a change's edits to its tests, and to what runs them, from its edits to the code."""

import posixpath
import re
from collections.abc import Collection, Sequence

from reviewstate.reviewers.policy import matches
from reviewstate.reviewers.presets.plans import json_with_comments
from reviewstate.reviewers.tree import Content, Tree
from reviewstate.vcs.patch import FileChange, data_of

_TEST_FILES = (
    "test_*.py",
    "*_test.*",
    "*_tests.py",
    "tests.py",
    "*.test.*",
    "*.spec.*",
    "*_spec.rb",
)
_SUPPORT = (
    "test/*",
    "tests/*",
    "__tests__/*",
    "spec/*",
    "testdata/*",
    "__snapshots__/*",
    "__mocks__/*",
    "*.snap",
    "conftest.py",
    "pytest.ini",
    ".pytest.ini",
    "pytest.toml",
    "tox.ini",
    "noxfile.py",
    "jest.config.*",
    "jest.setup.*",
    "vitest.*",
    "vite.config.*",
    ".mocharc*",
    "makefile",
    "justfile",
)
# These say much else besides, so only a change to their part about tests counts.
_TEST_SECTIONS = re.compile(r"(?ms)^\[+(?:tool[.:]pytest|test\]|lib\]).*?(?=^\[|\Z)|^autotests.*?$")
_WITH_SECTIONS = ("pyproject.toml", "setup.cfg", "Cargo.toml")
# Rust keeps unit tests at the end of the file that they test.
_RUST_TESTS = re.compile(rb"(?m)^#\[cfg\(test\)\]\s*(pub )?mod \w+ \{")


class CheckEdits:
    """The part of a change that edits its checks.

    `known` are files that tests were found in, and `scripts` those that the command names.
    """

    def __init__(
        self, changes: Sequence[FileChange], known: Collection[str], scripts: Collection[str]
    ) -> None:
        self.tests: list[FileChange] = []
        # Helpers, data, snapshots and settings, on which any test may depend.
        self.support: list[FileChange] = []
        self.code: list[FileChange] = []
        # Those of `code` whose own tests have changed too.
        self.inline: list[FileChange] = []
        for change in changes:
            is_named_as_test = matches(posixpath.basename(change.path), _TEST_FILES)
            if (is_named_as_test and not change.path.endswith(".snap")) or (
                change.path in known and matches(change.path, _SUPPORT)
            ):
                self.tests.append(change)
            elif change.path in scripts or _is_support(change):
                self.support.append(change)
            else:
                self.code.append(change)
                if _inline_tests(data_of(change.old)) != _inline_tests(data_of(change.new)):
                    self.inline.append(change)

    @property
    def paths(self) -> list[str]:
        """The files in which a check has changed."""
        return [change.path for change in (*self.tests, *self.support, *self.inline)]

    @property
    def only_adds_tests(self) -> bool:
        """Whether all that it does to its checks is to add files of tests."""
        return not self.support and not self.inline and not any(each.old for each in self.tests)

    def old_checks_on_new_code(self, tree: Tree) -> Tree:
        """Return the tree with its checks as they were."""
        mixed = tree.without([*self.tests, *self.support])
        for change in self.inline:
            _splice(mixed, change, code=data_of(change.new), tests=data_of(change.old))
        return mixed

    def new_checks_on_old_code(self, tree: Tree) -> Tree:
        """Return the tree with nothing of the change but its checks."""
        mixed = tree.without(self.code)
        for change in self.inline:
            _splice(mixed, change, code=data_of(change.old), tests=data_of(change.new))
        return mixed


def _is_support(change: FileChange) -> bool:
    name = posixpath.basename(change.path)
    old, new = (data_of(side).decode(errors="replace") for side in (change.old, change.new))
    if name in _WITH_SECTIONS:
        return _TEST_SECTIONS.findall(old) != _TEST_SECTIONS.findall(new)
    if name == "package.json":
        before, after = json_with_comments(old), json_with_comments(new)
        return any(before.get(key) != after.get(key) for key in ("scripts", "jest"))
    return matches(change.path, _SUPPORT)


def _inline_tests(data: bytes) -> bytes:
    found = _RUST_TESTS.search(data)
    return data[found.start() :] if found else b""


def _splice(tree: Tree, change: FileChange, code: bytes, tests: bytes) -> None:
    """Give a Rust file the code of one version, and the tests of another."""
    if change.old and change.new:
        spliced = code.removesuffix(_inline_tests(code)) + _inline_tests(tests)
        tree.replaced[change.path] = Content(change.new.mode, spliced)
