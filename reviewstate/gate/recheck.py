"""Reviewing an open change outside any stop of its agent.

The person can ask for that, and it is done unasked when the pass of another change may have
mended it.
"""

from reviewstate.config.load import Config
from reviewstate.gate import lifecycle
from reviewstate.gate.decide import ReviewResult
from reviewstate.gate.open_changes import OpenChange, began_at, open_changes
from reviewstate.gate.review import Change, review
from reviewstate.model.files import Pair, is_same
from reviewstate.model.gate import Reason
from reviewstate.model.turns import ON_DISK
from reviewstate.reviewers.job import Job
from reviewstate.reviewers.outcome import Outcome, names_in
from reviewstate.reviewers.panel import Panel
from reviewstate.reviewers.spec import SELF, gives_verdict
from reviewstate.reviewers.tree import Tree
from reviewstate.store.database import Store
from reviewstate.turns.versions import by_path
from reviewstate.util import clock
from reviewstate.vcs.diff import gained


def review_again(
    store: Store, config: Config, change: OpenChange, tree: Tree, local_until: float | None = None
) -> ReviewResult:
    """Review a change that is on disk. It is `unreviewed` while a verdict on it is still owed."""
    subject = Change(
        change.project, _pairs(change), change.versions, tree, began_at(store, change.edits)
    )
    reviewed = review(store, config, subject, local_until=local_until)
    outcome = reviewed.outcome.with_unread_as_uncovered()
    if outcome.reason == Reason.UNCHANGED:
        return ReviewResult(Outcome(Reason.NOT_NEEDED))
    if reviewed.panel is None:
        return ReviewResult(outcome)
    unchecked_by = outcome.unchecked_by
    if SELF in config.review.reviewers:
        unchecked_by += (SELF,)
    outcome = outcome._replace(unchecked_by=unchecked_by)
    lacks_verdict = any(gives_verdict(config, name) for name in unchecked_by)
    if outcome.owes_nothing and (lacks_verdict or _leaves_findings(change, outcome)):
        outcome = outcome._replace(reason=Reason.UNREVIEWED)
    return ReviewResult(outcome, reviewed.identity)


def keep_result(store: Store, change: OpenChange, result: ReviewResult, started: int) -> None:
    """Store the result of reviewing a change again, unless it says nothing new of the change."""
    if not result.outcome.failed and not _leaves_findings(change, result.outcome):
        lifecycle.record_recheck(store, change.edits, result, started)


def _pairs(change: OpenChange) -> list[Pair]:
    """Pair the change's files before and after.

    A file with a finding is compared whole since the change began, whoever has rewritten it.
    """
    pairs = {pair.path: pair for pair in change.places[ON_DISK]}
    for path, edits in by_path(change.edits).items():
        if path in change.flagged:
            pairs[path] = Pair(path, edits[0].old, change.versions.on_disk(path))
    return [pair for pair in pairs.values() if not is_same(pair.old, pair.new)]


def _leaves_findings(change: OpenChange, outcome: Outcome) -> bool:
    """Whether the standing findings were found again, or their reviewer had no full say."""
    if not change.findings:
        return False
    if outcome.blocking:
        standing = {finding.fingerprint for finding in change.findings}
        return standing == {finding.fingerprint for finding in outcome.blocking}
    return any(name in outcome.unchecked_by for name in names_in(change.rejected_by))


def close_passed(panel: Panel, outcome: Outcome, except_of: str | None = None) -> None:
    """Close the changes that a review has passed as part of its own, or that its own has mended."""
    if not outcome.passed:
        return
    store, job = panel.store, panel.job
    with store.read() as tx:
        if all(edit.session == except_of for edit in tx.turns.open_in(job.project)):
            return
    passed = {
        change.path: {(sign, text.rstrip()) for sign, _, text in change.lines()}
        for change in job.changes
        if change.path not in outcome.uncovered
    }
    for change in open_changes(store, job.project):
        if change.session == except_of:
            continue
        if change.pairs and all(_was_reviewed(change, pair, passed) for pair in change.pairs):
            shared = Outcome(
                outcome.reason,
                outcome.reviewer,
                cached=True,
                unchecked_by=outcome.unchecked_by,
                tests=outcome.tests,
                weakened=outcome.weakened,
            )
            keep_result(store, change, ReviewResult(shared), clock.now())
        elif _may_be_mended(change, job, outcome) and _awaits_a_tool(panel, change):
            # Also if it looks finished: its flagged line may be rewritten, and as wrong as before.
            _review_again(panel, change)
        elif change.is_finished:
            lifecycle.close(store, change.edits)


def _was_reviewed(
    change: OpenChange, pair: Pair, passed: dict[str, set[tuple[bytes, bytes]]]
) -> bool:
    """Whether each line that this file gained or lost is in the diff that has passed."""
    if pair.path not in passed:
        return False
    old, new = (change.versions.lines(pair.path, file) or [] for file in (pair.old, pair.new))
    lines = [(b"+", line.rstrip()) for line in gained(old, new)]
    lines += [(b"-", line.rstrip()) for line in gained(new, old)]
    return all(line in passed[pair.path] for line in lines)


def _may_be_mended(change: OpenChange, job: Job, outcome: Outcome) -> bool:
    """Whether the tree that passed holds the change, and has touched what kept it open."""
    is_held = change.is_on_disk and job.tree.replaced.keys().isdisjoint(change.files)
    if change.versions.root != job.tree.root or not is_held:
        return False
    files = {*change.files, *(finding.file for finding in change.findings)}
    has_passed_whole = any(name in outcome.project_checks for name in _next_reviewers(change))
    return has_passed_whole or not files.isdisjoint(job.paths)


def _awaits_a_tool(panel: Panel, change: OpenChange) -> bool:
    """Tell whether a local tool is next to judge a change. A model costs too much for this."""
    names = [name for name in _next_reviewers(change) if name in panel.config.review.reviewers]
    return any(not gives_verdict(panel.config, name) for name in names)


def _next_reviewers(change: OpenChange) -> list[str]:
    if change.unchecked_by and not change.findings:
        return list(change.unchecked_by)
    return names_in(change.rejected_by)


def _review_again(panel: Panel, change: OpenChange) -> None:
    started = clock.now()
    result = review_again(panel.store, panel.config, change, panel.job.tree, panel.deadline)
    keep_result(panel.store, change, result, started)
