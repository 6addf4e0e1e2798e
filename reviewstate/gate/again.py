"""Reviewing an open change again, outside any stop of its agent."""

from reviewstate.config.load import Config
from reviewstate.gate.decide import ReviewResult
from reviewstate.gate.open_changes import OpenChange
from reviewstate.model.files import Pair, is_same
from reviewstate.model.gate import Action, GateState, HandOver, Reason
from reviewstate.model.turns import ON_DISK, Owed
from reviewstate.reviewers.job import Job
from reviewstate.reviewers.outcome import Outcome
from reviewstate.reviewers.panel import Panel
from reviewstate.reviewers.secret_scan import level_for
from reviewstate.reviewers.spec import SELF, gives_verdict
from reviewstate.reviewers.tree import Tree
from reviewstate.store.database import Store
from reviewstate.store.transaction import Transaction
from reviewstate.turns import locate
from reviewstate.turns.versions import by_path
from reviewstate.util import clock
from reviewstate.vcs.patch import identity


def review_again(
    store: Store, config: Config, change: OpenChange, tree: Tree, local_until: float | None = None
) -> ReviewResult:
    """Review a change that is on disk. It is `unreviewed` while a verdict on it is still owed."""
    changes, unread = locate.readable(change.versions, _pairs(change))
    level = level_for(changes, config)
    if level is None and unread:
        return ReviewResult(Outcome(Reason.NOT_COVERED, uncovered=tuple(unread)))
    if level is None:
        return ReviewResult(Outcome(Reason.NOT_NEEDED))
    job = Job(
        tree=tree,
        project=change.project,
        changes=changes,
        identity=identity(changes),
        level=level,
        database=store.path,
    )
    outcome = Panel(store, config, job, local_until).review()
    unchecked_by = outcome.unchecked_by
    if SELF in config.review.reviewers:
        unchecked_by += (SELF,)
    outcome = outcome._replace(unchecked_by=unchecked_by, uncovered=(*outcome.uncovered, *unread))
    lacks_verdict = any(gives_verdict(config, name) for name in unchecked_by)
    if outcome.owes_nothing and (lacks_verdict or _leaves_findings(change, outcome)):
        outcome = outcome._replace(reason=Reason.UNREVIEWED)
    return ReviewResult(outcome, job.identity)


def record(store: Store, change: OpenChange, result: ReviewResult, started: int) -> None:
    """Enter a result in the log of the change's session, and close the change if it allows."""
    outcome = result.outcome
    if outcome.failed or _leaves_findings(change, outcome):
        return
    with store.transaction() as tx:
        still_open = {edit.id for edit in tx.turns.open_edits(change.session)}
        if not still_open.issuperset(edit.id for edit in change.edits):
            return
        if outcome.blocking:
            outcome = _reject(tx, change, result)
        else:
            tx.turns.set_owed(change.edits, None if outcome.owes_nothing else Owed.UNREVIEWED)
            tx.gates.save(GateState(change.session))
        entry = outcome.logged(change.session, change.project, Action.ALLOW, started, clock.now())
        tx.gates.log(entry)


def _pairs(change: OpenChange) -> list[Pair]:
    """A flagged file is taken whole since the change began, whoever has rewritten its lines."""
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
    return change.rejected_by in outcome.unchecked_by


def _reject(tx: Transaction, change: OpenChange, result: ReviewResult) -> Outcome:
    """Put these findings in the place of the earlier ones, with the person."""
    outcome = result.outcome
    tx.turns.reject(change.edits)
    tx.ledger.remember(change.project, outcome.findings)
    fingerprints = tuple(finding.fingerprint for finding in outcome.blocking)
    state = tx.gates.get(change.session) or GateState(change.session)
    tx.gates.save(state._replace(hand_over=HandOver(result.change or "unknown", fingerprints)))
    return outcome._replace(reason=Reason.HANDED_OVER)
