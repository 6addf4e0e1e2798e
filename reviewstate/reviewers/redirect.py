"""Keeping a tool to the code that it is to check, when that is in a mirror or in a worktree.

Editable installs, search paths and a command's own words all lead to the main checkout.
"""

import os
from collections.abc import Mapping

from reviewstate.reviewers import dependencies
from reviewstate.system import paths

_SEARCH_PATHS = ("PYTHONPATH", "MYPYPATH", "NODE_PATH")
_PYTHON_STARTUP = os.path.join(os.path.dirname(os.path.abspath(__file__)), "python_startup")
# These would install before they run, and so point the project's packages at the mirror.
_NO_INSTALLS = {"UV_NO_SYNC": "1", "pnpm_config_verify_deps_before_run": "false"}


class Redirect:
    """From the workspace `root` and its main checkout to `top`, where the tool runs."""

    def __init__(self, root: str, top: str) -> None:
        self.root = root
        self.top = top
        # A worktree may be inside the main checkout, so it comes first.
        self.originals = list(dict.fromkeys([root, paths.project_of(root)]))

    def word(self, word: str) -> str:
        """Redirect a path into the project's own code. Its packages stay where they are."""
        if not os.path.isabs(word) or "/node_modules/" in word:
            return word
        if dependencies.is_environment(os.path.dirname(os.path.dirname(word))):
            return word
        real = os.path.realpath(word)
        for original in self.originals:
            if paths.is_inside(real, original):
                moved = os.path.normpath(os.path.join(self.top, os.path.relpath(real, original)))
                return moved if os.path.exists(moved) else word
        return word

    def environment(self, given: Mapping[str, str]) -> dict[str, str]:
        """Redirect the search paths, and have each Python redirect its editable installs."""
        env = dict(given)
        if self.originals == [self.top]:
            return env
        for name in _SEARCH_PATHS:
            if name in env:
                env[name] = ":".join(map(self.word, env[name].split(":")))
        env["PYTHONPATH"] = ":".join(filter(None, [_PYTHON_STARTUP, env.get("PYTHONPATH")]))
        env["REVIEWSTATE_REDIRECT"] = "\n".join([self.top, *self.originals])
        if self.top != self.root:
            env |= _NO_INSTALLS
        return env

    def without_top(self, message: str) -> str:
        """Make the paths in a message relative, so that it reads the same wherever the tool ran."""
        for top in (self.top, *self.originals):
            message = message.replace(f"{top}/", "")
        return message

    def through_link(self, file: str) -> str:
        """Give a file in a package that the mirror only links to its path in the workspace."""
        for original in self.originals:
            inside = file.removeprefix(f"{original}/")
            if inside != file and os.path.realpath(f"{self.top}/{inside}") == file:
                return inside
        return file
