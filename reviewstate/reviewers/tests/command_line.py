"""What the words of a test command, and of the scripts that it names, say about it."""

import os
import re
import shlex
from collections.abc import Sequence

from reviewstate.reviewers.dependencies import is_environment
from reviewstate.reviewers.presets.plans import json_with_comments
from reviewstate.reviewers.tree import Tree
from reviewstate.util.jsontext import as_object, as_text

_RUNNER = re.compile(
    r"\b(pytest|unittest|vitest|jest|go test|cargo test|manage\.py test)\b| --test\b"
)
_PACKAGE_SCRIPT = re.compile(r"\b(?:npm|pnpm|yarn|bun) (?:run )?(?:-\S+ )*([\w:.-]+)")
_MAKE_TARGET = re.compile(r"\bmake (?:-\S+ )*([\w.-]+)")
_INTERPRETER = r"\b(?:(?:ba|z|da)?sh|python[\d.]*|node|tsx|bun|ruby|perl|php|run|exec|source)"
# A word that starts a step or follows an interpreter, or any path that starts with `./`.
_SCRIPT = re.compile(rf"(?:^|[;&|]\s*|{_INTERPRETER} (?:-\S+ )*|\s(?=\./))(?=([^\s;&|]+))")
_DEEPEST = 3


def scripts_of(command: Sequence[str], tree: Tree) -> list[str]:
    """List the project's files that a command runs. Those that it only reads are left out."""
    words = _SCRIPT.findall(" ".join(command))
    inner = (os.path.normpath(word) for word in words if not os.path.isabs(word))
    return [path for path in inner if tree.is_file(path) and not _is_installed(path, tree)]


def _is_installed(path: str, tree: Tree) -> bool:
    """A package's launcher, such as `.venv/bin/pytest`, is no script of the project's."""
    environment = os.path.join(tree.root, os.path.dirname(os.path.dirname(path)))
    return "node_modules/" in path or is_environment(environment)


def spelled_out(command: Sequence[str], tree: Tree) -> str:
    """Write a command with the text of the package scripts, recipes and scripts that it runs."""
    scripts = as_object(json_with_comments(tree.text("package.json")).get("scripts"))

    def recipe(found: re.Match[str]) -> str:
        pattern = rf"(?m)^{re.escape(found[1])}:.*\n((?:\t.*\n?)+)"
        rule = re.search(pattern, tree.text("Makefile"))
        return rule[1] if rule else found[0]

    text = " ".join(command)
    for path in scripts_of(command, tree):
        if tree.text(path).startswith("#!") or path.endswith(".sh"):
            text += "\n" + tree.text(path)
    for _ in range(_DEEPEST):
        text = _PACKAGE_SCRIPT.sub(lambda found: as_text(scripts.get(found[1])) or found[0], text)
        text = _MAKE_TARGET.sub(recipe, text)
    return text


def ends_with_its_tests(command: Sequence[str], tree: Tree) -> bool:
    """Tell whether a runner is a command's last step, so that its failure skips no other."""
    steps = re.split(r"&&|[;\n]", spelled_out(command, tree).replace("\\\n", " "))
    steps = [step for step in steps if step.strip() and not step.lstrip().startswith("#")]
    return [step for step in steps if _RUNNER.search(step)] == steps[-1:]


def launcher(command: Sequence[str], tree: Tree, runner: str) -> str:
    """Return the words that start a runner in this project, such as `uv run pytest`."""
    for index, word in enumerate(command):
        if os.path.basename(word) == runner:
            return shlex.join(command[: index + 1])
    if runner in ("jest", "vitest"):
        return f"npx {runner}"
    start = "uv run " if "uv run" in spelled_out(command, tree) else ""
    return start + ("pytest" if runner == "pytest" else f"python -m {runner}")
