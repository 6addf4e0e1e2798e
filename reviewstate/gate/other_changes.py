"""What the pass of one change means for those that other sessions have left open."""

from reviewstate.gate.again import record, review_again
from reviewstate.gate.decide import ReviewResult
from reviewstate.gate.open_changes import OpenChange, close, open_changes
from reviewstate.model.files import Pair
from reviewstate.reviewers.job import Job
from reviewstate.reviewers.outcome import Outcome
from reviewstate.reviewers.panel import Panel
from reviewstate.reviewers.spec import gives_verdict
from reviewstate.util import clock
from reviewstate.vcs.diff import gained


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
                outcome.reason, outcome.reviewer, cached=True, unchecked_by=outcome.unchecked_by
            )
            record(store, change, ReviewResult(shared), clock.now())
        elif _may_be_mended(change, job, outcome) and _awaits_a_tool(panel, change):
            # Also if it looks finished: its flagged line may be rewritten, and as wrong as before.
            _review_again(panel, change)
        elif change.is_finished:
            close(store, change.edits)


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
    return _next_reviewer(change) in outcome.project_checks or not files.isdisjoint(job.paths)


def _awaits_a_tool(panel: Panel, change: OpenChange) -> bool:
    """A model's review takes too long, and costs too much, to be made on the side."""
    name = _next_reviewer(change)
    if name is None or name not in panel.config.review.reviewers:
        return False
    return not gives_verdict(panel.config, name)


def _next_reviewer(change: OpenChange) -> str | None:
    if change.unchecked_by and not change.findings:
        return change.unchecked_by[0]
    return change.rejected_by


def _review_again(panel: Panel, change: OpenChange) -> None:
    started = clock.now()
    result = review_again(panel.store, panel.config, change, panel.job.tree, panel.deadline)
    record(panel.store, change, result, started)
