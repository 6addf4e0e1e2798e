"""A local tool's review: what it finds with the change, less what it finds without."""

import os
import posixpath
import re
from collections.abc import Iterator
from functools import cached_property

from reviewstate.findings.finding import Finding, from_stored
from reviewstate.findings.sarif import TOOL_ERROR
from reviewstate.reviewers import dependencies
from reviewstate.reviewers.cache import ReviewCache, program_stamps
from reviewstate.reviewers.job import Job, ReviewerAnswer
from reviewstate.reviewers.local.compare import new_findings, on_written_lines
from reviewstate.reviewers.local.tool import Scan, Tool
from reviewstate.reviewers.policy import matches
from reviewstate.reviewers.presets import ANY_SETTINGS
from reviewstate.reviewers.spec import Reviewer
from reviewstate.reviewers.tree import Tree
from reviewstate.secrets.scan import redact
from reviewstate.util import limits
from reviewstate.util.errors import InputError, ToolError, describe
from reviewstate.util.hashing import digest, digest_json
from reviewstate.util.strings import clean, list_names, one_line

_EXTENDS = re.compile(r"""(?m)^\s*extend\s*=\s*["'](.+?)["']""")


class LocalReview:
    """One tool's review of one job."""

    def __init__(self, cache: ReviewCache, reviewer: Reviewer, job: Job, files: list[str]) -> None:
        self.cache = cache
        self.reviewer = reviewer
        self.job = job
        self.files = files
        self._contexts: dict[str, object] = {}
        self.after = Tool(reviewer, job.tree, files)

    @cached_property
    def key(self) -> str:
        """Name all that the result depends on."""
        if self.reviewer.format == "exit-code":
            return digest_json([self._after_key, self.files])
        return digest_json([self._after_key, self._side_key(self._before_tree), self.files])

    def context_of(self, path: str) -> object:
        """Name what a pass of one file depends on. None if the change alters that too."""
        if path not in self._contexts:
            trees = (self._before_tree, self.job.tree)
            before, after = (tree.digests(self._settings(tree, [path])) for tree in trees)
            context = [self._programs, self._outer_settings, after]
            self._contexts[path] = context if before == after else None
        return self._contexts[path]

    def adopt(self, answer: ReviewerAnswer) -> ReviewerAnswer:
        """Take a cached answer as this review's."""
        return answer

    def run(self, deadline: float) -> ReviewerAnswer:
        """Return the findings that the change adds. The earlier side runs only if there are any."""
        after = self.after.scan(deadline, self.job.changes, self.job.level)
        if self.reviewer.format == "exit-code":
            return ReviewerAnswer(after.findings, after.covered)
        findings, warning = after.findings, ""
        if findings:
            findings, warning = self._only_new(findings, deadline)
        # A rejected tree is seldom the start of a later change.
        if not any(finding.blocks for finding in findings):
            self.cache.remember_scan(self._after_key, after.to_json(), self.reviewer, self.job)
        unparsed = self._unparsed(after)
        covered = [path for path in after.covered if clean(path) not in unparsed]
        # A deleted file is checked by way of the files that are left.
        if self.after.tasks and not after.halted:
            covered += [path for path in self.files if not self.job.tree.is_file(path)]
        halted = tuple(posixpath.join(directory, "") for directory in after.halted)
        unread = [
            path
            for path in self.files
            if path not in covered and (clean(path) in unparsed or path.startswith(halted))
        ]
        gave_up = bool(after.halted or unread) and not findings
        if gave_up:
            cause = after.halted_at or f"it cannot parse {list_names(unread)}"
            warning = f"{self.reviewer.name} gave up at an error that was there before ({cause})."
        findings.sort(key=lambda finding: not finding.blocks)
        return ReviewerAnswer(
            findings[: limits.FINDINGS_PER_TURN],
            covered,
            warning,
            gave_up=gave_up,
            unparsed=tuple(unread),
        )

    def _only_new(self, findings: list[Finding], deadline: float) -> tuple[list[Finding], str]:
        """Drop what the tool also finds without the change. Warn where that cannot be told."""
        try:
            before = self._scan_before(deadline)
        except (InputError, ToolError, OSError) as error:
            changed = {"", *map(clean, self.job.paths)}
            warning = (
                f"{self.reviewer.name} could not run without the change, so all that it finds in "
                f"the changed files counts: {one_line(redact(describe(error)), 300)}"
            )
            return [each for each in findings if clean(each.file) in changed], warning
        new = new_findings(before.findings, findings, self.job.changes)
        if len(findings) - len(new) == len(before.findings):  # it has fixed nothing
            return new, ""
        # An error that the change has fixed was hiding these, and they may well be old.
        unparsed = self._unparsed(before)
        halted = tuple(posixpath.join(directory, "") for directory in before.halted)
        hidden = {each for each in new if each.file in unparsed or each.file.startswith(halted)}
        hidden -= {each for each in hidden if each.rule in self._syntax_rules or not each.line}
        hidden -= set(on_written_lines(list(hidden), self.job.changes))
        warning = ""
        if hidden:
            warning = (
                f"{self.reviewer.name} could not get past an error before the change, so only "
                "what it finds on the lines that the change wrote counts."
            )
        return [each for each in new if each not in hidden], warning

    def _scan_before(self, deadline: float) -> Scan:
        key = self._side_key(self._before_tree)
        stored = self.cache.recall_scan(key) if self.job.use_cache else None
        if stored:
            findings = from_stored(stored["findings"])
            return Scan(findings, stored["covered"], stored["halted"])
        scan = Tool(self.reviewer, self._before_tree, self.files).scan(deadline, (), self.job.level)
        self.cache.remember_scan(key, scan.to_json(), self.reviewer, self.job)
        return scan

    def _unparsed(self, scan: Scan) -> set[str]:
        return {finding.file for finding in scan.findings if finding.rule in self._syntax_rules}

    @cached_property
    def _syntax_rules(self) -> list[str]:
        if self.reviewer.preset is None:
            return [TOOL_ERROR, "invalid-syntax"]
        return self.reviewer.preset.syntax_rules.split()

    @cached_property
    def _before_tree(self) -> Tree:
        return self.job.tree.without(self.job.changes)

    @cached_property
    def _after_key(self) -> str:
        return self._side_key(self.job.tree)

    def _side_key(self, tree: Tree) -> str:
        """Name all that the tool's findings in one tree depend on."""
        reviewer = self.reviewer
        parts: list[object] = [self.job.project, reviewer.command, reviewer.format, self._programs]
        parts += [reviewer.version, self._outer_settings]
        if reviewer.scope == "project":
            parts += [tree.digest, self._installed]
        else:
            parts += [tree.digests(self._settings(tree, self.files))]
        if reviewer.scope != "project" or reviewer.is_given_files:
            parts += [tree.digests(self.files)]
        else:  # those of the sub-projects that are checked only when they change
            parts += [[task.directory for task in self.after.tasks]]
        if tree is self.job.tree and reviewer.is_given_diff:
            parts += [self.job.identity]
        return digest_json(parts)

    @cached_property
    def _programs(self) -> list[str]:
        programs = sorted({self.after.program(task) for task in self.after.tasks})
        return [stamp for each in programs for stamp in program_stamps(self.reviewer, each)]

    @cached_property
    def _installed(self) -> list[tuple[str, int]]:
        globs = [*self.reviewer.files, *self.reviewer.settings]
        return list(dependencies.stamps(self.job.tree.workspace, lambda path: matches(path, globs)))

    def _settings(self, tree: Tree, files: list[str]) -> Iterator[str]:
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
