"""Naming all that a local tool's results depend on, for the cache."""

import os
import posixpath
import re
from collections.abc import Iterator
from functools import cached_property

from reviewstate.reviewers import dependencies
from reviewstate.reviewers.cache import program_stamps
from reviewstate.reviewers.job import Job
from reviewstate.reviewers.local.tool import Tool
from reviewstate.reviewers.policy import matches
from reviewstate.reviewers.presets import ANY_SETTINGS
from reviewstate.reviewers.spec import Reviewer
from reviewstate.reviewers.tree import Tree
from reviewstate.util.hashing import digest, digest_json

_EXTENDS = re.compile(r"""(?m)^\s*extend\s*=\s*["'](.+?)["']""")


class ToolKeys:
    """The cache keys of one tool's work on one job. `files` are the changed files that it takes."""

    def __init__(self, reviewer: Reviewer, job: Job, files: list[str]) -> None:
        self.reviewer = reviewer
        self.job = job
        self.files = files
        self.tool = Tool(reviewer, job.tree, files)
        self.before = job.tree.without(job.changes)
        self._contexts: dict[str, object] = {}

    def context_of(self, path: str) -> object:
        """Name what a pass of one file depends on. None if the change alters that too."""
        if path not in self._contexts:
            trees = (self.before, self.job.tree)
            before, after = (tree.digests(self.settings(tree, [path])) for tree in trees)
            context = [self._programs, self._outer_settings, after]
            self._contexts[path] = context if before == after else None
        return self._contexts[path]

    def of_tree(self, tree: Tree) -> str:
        """Name all that the tool's findings in one tree depend on."""
        reviewer = self.reviewer
        parts: list[object] = [self.job.project, reviewer.command, reviewer.format, self._programs]
        parts += [reviewer.version, reviewer.reports, self._outer_settings]
        if reviewer.scope == "project":
            parts += [tree.digest, self._installed, [each.command for each in reviewer.built_by]]
        else:
            parts += [tree.digests(self.settings(tree, self.files))]
        if reviewer.scope != "project" or reviewer.is_given_files:
            parts += [tree.digests(self.files)]
        else:  # those of the sub-projects that are checked only when they change
            parts += [[task.directory for task in self.tool.tasks]]
        if tree is self.job.tree and reviewer.is_given_diff:
            parts += [self.job.identity]
        return digest_json(parts)

    @cached_property
    def _programs(self) -> list[str]:
        programs = sorted({self.tool.program(task) for task in self.tool.tasks})
        return [stamp for each in programs for stamp in program_stamps(self.reviewer, each)]

    @cached_property
    def _installed(self) -> list[tuple[str, int]]:
        globs = [*self.reviewer.files, *self.reviewer.settings]
        return list(dependencies.stamps(self.job.tree.workspace, lambda path: matches(path, globs)))

    def settings(self, tree: Tree, files: list[str]) -> Iterator[str]:
        """Yield the paths in the workspace that may hold settings for the changed files."""
        directories = {parent for path in files for parent in dependencies.parents(path)}
        if self.reviewer.preset is None:
            yield from (word for word in self.reviewer.command if not os.path.isabs(word))
            yield from (path for path in tree.versions if matches(path, ANY_SETTINGS))
            return
        pending = {posixpath.join(d, name) for d in directories for name in self.reviewer.settings}
        seen = set(pending)
        while pending:
            path = pending.pop()
            yield path
            for extended in _EXTENDS.findall(tree.text(path)):
                other = posixpath.join(posixpath.dirname(path), os.path.expanduser(extended))
                pending |= {posixpath.normpath(other)} - seen
                seen |= pending

    @cached_property
    def _outer_settings(self) -> list[str]:
        """The digests of the settings above the workspace, and in the user's home."""
        root = self.job.tree.root
        home = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
        directories = [f"/{parent}" for parent in dependencies.parents(root[1:])]
        directories += [os.path.expanduser("~"), home, f"{home}/{self.reviewer.command[0]}"]
        names = self.reviewer.settings
        places = (os.path.join(directory, name) for directory in directories for name in names)
        contents = map(self.job.tree.read, places)
        return sorted(digest(data) for data in contents if data is not None)
