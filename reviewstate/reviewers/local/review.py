"""A local tool's review: what it finds with the change, less what it finds without."""

import posixpath
from functools import cached_property

from reviewstate.findings.finding import Finding, from_stored
from reviewstate.findings.sarif import TOOL_ERROR
from reviewstate.reviewers.cache import ReviewCache
from reviewstate.reviewers.job import Job, ReviewerAnswer
from reviewstate.reviewers.local.compare import new_findings, on_written_lines
from reviewstate.reviewers.local.hiding import Hiding
from reviewstate.reviewers.local.keys import ToolKeys
from reviewstate.reviewers.local.tool import Scan, Tool
from reviewstate.reviewers.spec import Reviewer
from reviewstate.reviewers.tree import Tree
from reviewstate.secrets.scan import redact
from reviewstate.util import limits
from reviewstate.util.errors import InputError, ToolError, describe
from reviewstate.util.hashing import digest_json
from reviewstate.util.strings import clean, list_names, one_line


class LocalReview:
    """One tool's review of one job."""

    def __init__(
        self, cache: ReviewCache, reviewer: Reviewer, job: Job, files: list[str], deadline: float
    ) -> None:
        self.cache = cache
        self.reviewer = reviewer
        self.job = job
        self.files = files
        self.deadline = deadline
        self.keys = ToolKeys(reviewer, job, files)
        self.after = self.keys.tool

    @cached_property
    def key(self) -> str:
        """Name all that the result depends on."""
        if self.reviewer.format == "exit-code":
            return digest_json([self._after_key, self.files])
        return digest_json([self._after_key, self.keys.of_tree(self.keys.before), self.files])

    def context_of(self, path: str) -> object:
        """Name what a pass of one file depends on. None if the change alters that too."""
        return self.keys.context_of(path)

    def adopt(self, answer: ReviewerAnswer) -> ReviewerAnswer:
        """Take a cached answer as this review's. What the change hides is worked out anew."""
        return self._with_hidden_findings(answer, None)

    def run(self) -> ReviewerAnswer:
        """Return the findings that the change adds. The earlier side runs only if there are any."""
        after = self.after.scan(self.deadline, self.job.changes, self.job.level)
        if self.reviewer.format == "exit-code":
            return ReviewerAnswer(after.findings, after.covered)
        findings, warning = after.findings, ""
        if findings:
            findings, warning = self._only_new(findings)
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
        answer = ReviewerAnswer(
            findings[: limits.FINDINGS_PER_TURN],
            covered,
            warning,
            gave_up=gave_up,
            unparsed=tuple(unread),
        )
        return self._with_hidden_findings(answer, after)

    def _with_hidden_findings(self, answer: ReviewerAnswer, after: Scan | None) -> ReviewerAnswer:
        """Add what the tool would find, but for the suppressions and settings of the change."""
        if self.reviewer.format == "exit-code" or any(each.blocks for each in answer.findings):
            return answer
        hiding = Hiding(self.job, self.keys)
        if not hiding.could_hide:
            return answer
        try:
            exposed = self._scan(hiding.exposing_tree()).findings
            hidden = hiding.hidden(exposed, (after or self._scan(self.job.tree)).findings)
            before = self._scan(self.keys.before).findings if hidden else []
        except (InputError, ToolError, OSError) as error:
            warning = (
                f"{self.reviewer.name} could not be run with its earlier settings: "
                f"{one_line(redact(describe(error)), 300)}"
            )
            return answer._replace(gave_up=True, warning=f"{answer.warning} {warning}".strip())
        new = new_findings(before, exposed, self.job.changes) if hidden else []
        return answer._replace(weakened=hiding.weakened(hidden, new))

    def _only_new(self, findings: list[Finding]) -> tuple[list[Finding], str]:
        """Drop what the tool also finds without the change. Warn where that cannot be told."""
        try:
            before = self._scan(self.keys.before)
        except (InputError, ToolError, OSError) as error:
            changed = {"", *map(clean, self.job.paths)}
            warning = (
                f"{self.reviewer.name} could not run without the change, so all that it finds in "
                f"the changed files counts: {one_line(redact(describe(error)), 300)}"
            )
            return [each for each in findings if clean(each.file) in changed], warning
        new = new_findings([*before.findings, *before.accepted], findings, self.job.changes)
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

    def _scan(self, tree: Tree) -> Scan:
        """Return what the tool finds in another version, from the cache if it can."""
        key = self.keys.of_tree(tree)
        stored = self.cache.recall_scan(key) if self.job.use_cache else None
        if stored:
            findings = from_stored(stored["findings"])
            accepted = tuple(from_stored(stored["accepted"]))
            return Scan(findings, stored["covered"], stored["halted"], accepted=accepted)
        scan = Tool(self.reviewer, tree, self.files).scan(self.deadline, (), self.job.level)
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
    def _after_key(self) -> str:
        return self.keys.of_tree(self.job.tree)
