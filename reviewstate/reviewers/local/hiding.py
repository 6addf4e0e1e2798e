"""The findings that a change hides from a tool, by a suppression comment or by looser settings."""

import re
from collections import Counter
from collections.abc import Sequence

from reviewstate.findings.finding import Finding
from reviewstate.model.gate import Weakening
from reviewstate.reviewers.job import Job
from reviewstate.reviewers.local.keys import ToolKeys
from reviewstate.reviewers.tree import Content, Tree
from reviewstate.util.strings import list_names, one_line
from reviewstate.vcs.diff import split_lines
from reviewstate.vcs.hunks import ADDED, REMOVED
from reviewstate.vcs.patch import FileChange, data_of

SUPPRESSION = (
    rb"\bnoqa\b|\b(type|pyright|mypy|ruff|ty): *(ignore|disable)|\bnosec\b|\bnosemgrep\b"
    rb"|\b(pylint|mypy): *(disable|allow)|(?<=# )pyright: *(?=\w+ *= *(false|none))"
    rb"|@(\w+\.)?no_type_check\b|\b(eslint|oxlint)-disable|(?<=/\* )eslint(?= +\S+ *:)"
    rb"|@ts-(ignore|expect-error|nocheck)|\bbiome-ignore|\bnolint\b|(?<=//)go:build +ignore"
    rb"|#!?\[(allow|expect)\([^]]*\)\]|\bshellcheck +disable"
)
# How far above a flagged line a comment or an attribute is taken to be the one that hides it.
_REACH = 2


class Hiding:
    """What one change does to a tool's checks."""

    def __init__(self, job: Job, keys: ToolKeys) -> None:
        self.job = job
        self.reviewer = keys.reviewer
        trees = (keys.before, job.tree)
        settings = {
            path for tree in trees for path in keys.settings(tree, [*keys.files, *job.paths])
        }
        self.settings = [change for change in job.changes if change.path in settings]
        taken = [change for change in job.changes if change.path in keys.files]
        self.suppressions = _new_suppressions(taken)

    @property
    def could_hide(self) -> bool:
        """Whether the change adds a suppression, or edits the tool's settings."""
        return bool(self.settings or self.suppressions)

    def exposing_tree(self) -> Tree:
        """Return the new code with the old settings, and without the new suppressions."""
        tree = self.job.tree.without(self.settings)
        for change in self.job.changes:
            if change.new and change.path in self.suppressions and change not in self.settings:
                lines = split_lines(data_of(change.new))
                for number in self.suppressions[change.path]:
                    lines[number - 1] = _without_suppression(lines[number - 1])
                tree.replaced[change.path] = Content(change.new.mode, b"".join(lines))
        return tree

    def hidden(self, exposed: Sequence[Finding], shown: Sequence[Finding]) -> list[Finding]:
        """List the findings that would block, and that the tool does not report as things are."""
        unclaimed = Counter(_place_and_words(each) for each in shown if each.blocks)
        hidden = []
        for finding in exposed:
            unclaimed[_place_and_words(finding)] -= 1
            if finding.blocks and unclaimed[_place_and_words(finding)] < 0:
                hidden.append(finding)
        return hidden

    def weakened(self, hidden: Sequence[Finding], new: Sequence[Finding]) -> tuple[Weakening, ...]:
        """Keep the hidden findings that this change has caused, or that keep any change open."""
        still_open = {(each.file, each.rule, each.message) for each in self.job.open_findings}
        return tuple(
            Weakening(
                self.reviewer.name,
                what=one_line(f"{each.place} {each.rule}: {each.message}", 300),
                how=self._how(each),
            )
            for each in hidden
            if each in new or (each.file, each.rule, each.message) in still_open
        )

    def _how(self, finding: Finding) -> str:
        numbers = self.suppressions.get(finding.file, [])
        first = finding.line or 0
        near = [each for each in numbers if first - _REACH <= each <= (finding.last_line or first)]
        if near:
            return f"a suppression at {finding.file}:{near[-1]}"
        if numbers and not self.settings:
            return f"a suppression at {finding.file}:{numbers[0]}"
        if self.settings:
            return f"a change to the settings in {list_names([c.path for c in self.settings])}"
        return f"a suppression in {list_names(list(self.suppressions))}"


def _without_suppression(line: bytes) -> bytes:
    """Remove an attribute or a decorator. A comment gets a word, since an empty one is lint."""
    line = re.sub(rb"#!?\[(allow|expect)\([^]]*\)\]|@(\w+\.)?no_type_check\b", b"", line)
    # Up to the end of the comment, or to the next one on the line.
    comment = rb"(?i)(?:%s)[^*#\r\n]*?(?=\s*([*#]|$))" % SUPPRESSION
    return re.sub(comment, b"Seen", line)


def _place_and_words(finding: Finding) -> tuple[str, int | None, str, str]:
    return finding.file, finding.line, finding.rule, finding.message


def _new_suppressions(changes: Sequence[FileChange]) -> dict[str, list[int]]:
    """Find the lines with a suppression that the change has not merely moved, by their file."""
    moved: Counter[bytes] = Counter()
    added = []
    for change in changes:
        for sign, number, text in change.lines():
            found = (
                re.search(SUPPRESSION, text, re.IGNORECASE) if sign in (ADDED, REMOVED) else None
            )
            if found and sign == REMOVED:
                moved[text[found.start() :].strip()] += 1
            elif found:
                added.append((change.path, number, text[found.start() :].strip()))
    new: dict[str, list[int]] = {}
    for path, number, suppression in added:
        moved[suppression] -= 1
        if moved[suppression] < 0:
            new.setdefault(path, []).append(number)
    return new
