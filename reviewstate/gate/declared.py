"""The tests and the build that a project declares, for a bare `gate on`."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from reviewstate.reviewers.dependencies import own_directories
from reviewstate.reviewers.policy import matches
from reviewstate.reviewers.presets.plans import json_with_comments
from reviewstate.reviewers.tests.command_line import spelled_out
from reviewstate.reviewers.tree import Tree
from reviewstate.util.jsontext import Object, as_object, as_text
from reviewstate.util.run import find_program

# What a command says if it watches, deploys or rewrites files.
_UNSAFE = re.compile(
    r"\b(watch\w*|nodemon|deploy\w*|publish|push|upload|install|serve|fix|write|tidy|update\w*)\b"
    r"|(?<![\w-])-[uw]\b|\b(fmt|format|black|isort)\b(?!.*(check|-l\b|-d\b))|no test specified"
)
_LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_TEST_SCRIPTS = ("test", "test:unit", "test:ci")
_PYTHON_TESTS = ("test_*.py", "*_test.py")
_PYTHON_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", "conftest.py", "tests/conftest.py")
_TEST_FILES = ("*.test.*", "*.spec.*", "test/*", "tests/*", "__tests__/*")
_OUTPUT = re.compile(r"\b(dist|build|lib|out|bin)/")
_DEPENDENCIES = ("dependencies", "devDependencies", "peerDependencies")


class Check(NamedTuple):
    """A command for the gate to run, as a person would type it."""

    command: str
    builds: bool = False


def declared_checks(tree: Tree) -> list[Check]:
    """List a project's test commands, after the build if that is needed."""
    tests = [*_package_tests(tree), *_python_tests(tree), *_compiled_tests(tree)]
    tests = tests or list(_make(tree, "test"))
    builds = []
    if _needs_build(tree, tests):
        builds = [*_package_script(tree, "build"), *_make(tree, "build")][:1]
    return [*(Check(each, builds=True) for each in builds), *map(Check, tests)]


def is_plainly_a_build(command: str) -> bool:
    """Tell whether a command does nothing but build, such as `make build` or `npm run build`."""
    return re.fullmatch(r"[\w./-]+( run)?( -\S+)* build( -\S+| \./\.\.\.)*", command) is not None


def _package_tests(tree: Tree) -> list[str]:
    scripts = [command for name in _TEST_SCRIPTS for command in _package_script(tree, name)]
    runners = [each for each in ("vitest run", "jest") if _has_own(tree, each.split()[0])]
    return [*scripts, *runners][:1]


def _package_script(tree: Tree, name: str) -> Iterator[str]:
    """Yield the command for a script, unless it, its hooks or a package's like it is unsafe."""
    top = json_with_comments(tree.text("package.json"))
    if name not in as_object(top.get("scripts")):
        return
    texts = [spelled_out(["npm", "run", name], tree)]
    for manifest in _manifests(tree):
        scripts = as_object(manifest.get("scripts"))
        own = [as_text(scripts.get(each)) for each in (f"pre{name}", name, f"post{name}")]
        texts += [text for text in own if "no test specified" not in text]
    if any(_UNSAFE.search(text) for text in texts):
        return
    locked = (manager for lock, manager in _LOCK_FILES.items() if tree.is_file(lock))
    manager = as_text(top.get("packageManager")).partition("@")[0] or next(locked, "npm")
    if manager in ("npm", *_LOCK_FILES.values()):
        yield f"{manager} run {name}"


def _python_tests(tree: Tree) -> Iterator[str]:
    tests = [path for path in tree.versions if matches(path, _PYTHON_TESTS)]
    if not tests:
        return
    is_declared = tree.is_file("pytest.ini") or any(
        "pytest" in tree.text(name) for name in _PYTHON_SETTINGS
    )
    if _has_own(tree, "pytest"):
        yield "pytest -q"
    elif is_declared and tree.is_file("poetry.lock"):
        yield "poetry run pytest -q"
    elif is_declared:
        yield "pytest -q"
    elif tree.is_file("manage.py"):
        yield "python3 manage.py test"
    elif any("unittest" in tree.text(path) for path in tests):
        is_plain_folder = tests[0].startswith("tests/") and not tree.is_file("tests/__init__.py")
        yield "python3 -m unittest discover" + (" -s tests" if is_plain_folder else "")


def _compiled_tests(tree: Tree) -> Iterator[str]:
    if tree.is_file("go.mod") and any(path.endswith("_test.go") for path in tree.versions):
        yield "go test ./..."
    if tree.is_file("Cargo.toml"):
        yield "cargo test --workspace --no-fail-fast"


def _make(tree: Tree, target: str) -> Iterator[str]:
    text = _with_prerequisites(tree.text("Makefile"), target)
    if text and not _UNSAFE.search(text) and find_program("make"):
        yield f"make {target}"


def _with_prerequisites(makefile: str, target: str) -> str:
    """Gather a target's rule, and the rules and variables that it names."""
    definitions: dict[str, str] = {}
    for found in re.finditer(r"(?m)^([\w./-]+)\s*[:?+]?[:=].*\n?(?:\t.*\n?)*", makefile):
        definitions[found[1]] = definitions.get(found[1], "") + found[0]
    text = ""
    pending = [target]
    while pending:
        definition = definitions.pop(pending.pop(), "")
        text += definition
        pending += re.findall(r"[\w./-]+", definition)
    return text


def _needs_build(tree: Tree, tests: list[str]) -> bool:
    """Tell whether the tests, or one package of a workspace, read what only a build makes."""
    tracked = {part for path in tree.versions for part in path.split("/")[:-1]}
    commands = [spelled_out(command.split(), tree) for command in tests]
    readers = [re.sub(r"--(ignore|exclude)\S*( \S+)?", "", each) for each in commands]
    for path in tree.versions:
        if matches(path, _TEST_FILES):
            readers += re.findall(r"""["']\.\.?/[^"'\n]*""", tree.text(path))
    manifests = _manifests(tree)
    used = {
        name for each in manifests for key in _DEPENDENCIES for name in as_object(each.get(key))
    }
    for manifest in manifests:
        if as_text(manifest.get("name")) in used:
            readers += [str(manifest.get(key)) for key in ("main", "types", "exports")]
    return any(name not in tracked for text in readers for name in _OUTPUT.findall(text))


def _manifests(tree: Tree) -> list[Object]:
    paths = [path for path in tree.versions if posixpath.basename(path) == "package.json"]
    own = [path for path in paths if not re.search(r"(^|/)(examples?|\w*fixtures\w*)/", path)]
    return [json_with_comments(tree.text(path)) for path in own]


def _has_own(tree: Tree, program: str) -> bool:
    return any(find_program(f"{place}/{program}") for place in own_directories(tree.root, ""))
