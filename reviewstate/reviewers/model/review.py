"""A verdict reviewer's review of a job: of all of it, or of what is new since its last one."""

from collections.abc import Sequence
from functools import cached_property

from reviewstate.findings.finding import Finding
from reviewstate.reviewers.cache import ReviewCache, program_stamps
from reviewstate.reviewers.job import Job, ReviewerAnswer
from reviewstate.reviewers.model.ask import FollowUp, ask
from reviewstate.reviewers.model.memory import Memory, carried_over, recognise, summaries
from reviewstate.reviewers.model.sendable import in_parts, is_sent, sendable
from reviewstate.reviewers.secret_scan import secrets_in
from reviewstate.reviewers.spec import Reviewer
from reviewstate.reviewers.verdict import Verdict
from reviewstate.util.strings import one_line
from reviewstate.vcs.patch import FileChange, render

_MOST_DISMISSED = 50


class VerdictReview:
    """One model's review of one job. `files` are the changed files that the reviewer takes."""

    def __init__(
        self, cache: ReviewCache, reviewer: Reviewer, job: Job, files: list[str], deadline: float
    ) -> None:
        self.deadline = deadline
        self.cache = cache
        self.store = cache.store
        self.config = cache.config
        self.reviewer = reviewer
        self.job = job
        self.files = [path for path in files if is_sent(path, self.config)]
        self.program = list(program_stamps(reviewer, reviewer.program()))
        # What it remembers is of the files on disk, so a version in the index goes whole.
        self.author = job.author if reviewer.incremental and not job.staged else None
        self.memory = self._recall()

    @cached_property
    def key(self) -> object:
        """Name all that the result depends on."""
        parts = [self.job.identity, *self.program, *self.config.review.unsent_paths]
        if self.reviewer.scope == "project":
            parts.append(self.job.tree.digest)
        return parts

    def context_of(self, path: str) -> object:
        """Name what a pass of one file depends on, apart from that file."""
        return self.program

    def adopt(self, answer: ReviewerAnswer) -> ReviewerAnswer | None:
        """Take a cached answer as this review's, unless it remembers more than the cache."""
        if self.memory and any(finding.blocks for finding in answer.findings):
            return None
        findings = self._recognised(answer.findings, [])
        self._remember(findings, heard=[], withdrawn=[])
        return answer._replace(findings=findings, saved=len(render(self._whole)))

    def run(self) -> ReviewerAnswer:
        """Ask the reviewer. Nothing is remembered unless it has answered every part."""
        if not self.files:
            return ReviewerAnswer([], [])
        if self.memory:
            return self._follow_up(self.memory)
        verdict, sent = self._ask(self._whole, None)
        findings = self._recognised(verdict.findings, [])
        self._remember(findings, heard=[], withdrawn=[])
        return ReviewerAnswer(findings, self.files, sent=sent)

    def _follow_up(self, memory: Memory) -> ReviewerAnswer:
        assert self.author
        unseen = memory.unseen(self.job.changes, self.author.changes_since(memory.last_edit))
        changes = sendable(unseen, self.config)
        # Only the whole change has been cleared for sending.
        allowed = self.config.privacy.allow_paths
        if self.reviewer.external and secrets_in(changes, allowed, self.job.tree):
            changes = self._whole
        carried = carried_over(memory.findings, self.job.tree, changes)
        with self.store.read() as tx:
            still_open = tx.ledger.open(self.job.project, carried)
            dismissed = tx.ledger.dismissed_in(self.job.project, self.job.paths)
        objections = {
            each.fingerprint: self.author.objections[each.fingerprint]
            for each in still_open
            if each.fingerprint in self.author.objections and each.fingerprint not in memory.heard
        }
        verdict, sent = Verdict([], []), 0
        if changes or objections:
            follow_up = FollowUp(self._whole, still_open, objections, dismissed[:_MOST_DISMISSED])
            verdict, sent = self._ask(changes, follow_up)
        reported = self._recognised(verdict.findings, [*still_open, *carried])
        repeated = {each.fingerprint for each in reported}
        unrepeated = [each for each in carried if each.fingerprint not in repeated]
        findings = [each for each in unrepeated if each.id not in verdict.resolved] + reported
        withdrawn = memory.withdrawn + [
            one_line(f"{each.place} {each.rule}")
            for each in unrepeated
            if each.id in verdict.resolved and each.fingerprint in objections
        ]
        self._remember(findings, [*memory.heard, *objections], withdrawn)
        saved = max(0, len(render(self._whole)) - len(render(changes)))
        return ReviewerAnswer(
            findings, self.files, sent=sent, saved=saved, withdrawn=tuple(withdrawn)
        )

    def _ask(self, changes: list[FileChange], follow_up: FollowUp | None) -> tuple[Verdict, int]:
        parts = in_parts(changes, self.reviewer.max_bytes)
        # A finding is asked about with its file, or with the first part if that is in none.
        homes = {change.path: n for n, part in enumerate(parts) for change in part}
        whole, sent = Verdict([], []), 0
        for number, part in enumerate(parts):
            share = follow_up and follow_up._replace(
                still_open=[f for f in follow_up.still_open if homes.get(f.file, 0) == number]
            )
            verdict, size = ask(self.reviewer, self.job, part, share, self.deadline)
            whole = Verdict(whole.findings + verdict.findings, whole.resolved + verdict.resolved)
            sent += size
        return whole, sent

    @cached_property
    def _whole(self) -> list[FileChange]:
        return sendable(self.job.changes, self.config)

    def _recognised(self, findings: list[Finding], remembered: Sequence[Finding]) -> list[Finding]:
        with self.store.read() as tx:
            known = tx.ledger.from_verdicts(self.job.project, {each.file for each in findings})
        return recognise(findings, [*remembered, *known])

    @cached_property
    def _reviewer_key(self) -> str:
        return self.cache.key(self.reviewer, self.job._replace(level="single"), self.program)

    def _recall(self) -> Memory | None:
        if self.author is None or not self.job.use_cache:
            return None
        with self.store.read() as tx:
            stored = tx.gates.memory(self.author.session, self.job.tree.root, self.reviewer.name)
        if stored is None or stored["reviewer"] != self._reviewer_key:
            return None
        memory = Memory.from_json(stored)
        if self.job.level == "deep" and memory.level != "deep":
            return None
        if all(edit.id != memory.last_edit for edit in self.author.edits):
            return None
        return memory

    def _remember(self, findings: list[Finding], heard: list[str], withdrawn: list[str]) -> None:
        if self.author is None:
            return
        memory = Memory(
            reviewer=self._reviewer_key,
            level=self.job.level,
            last_edit=self.author.edits[-1].id,
            seen=summaries(self.job.changes),
            findings=findings,
            heard=heard,
            withdrawn=withdrawn,
        )
        owner = self.author.session, self.job.tree.root, self.reviewer.name
        with self.store.transaction() as tx:
            tx.gates.save_memory(*owner, memory.to_json())
