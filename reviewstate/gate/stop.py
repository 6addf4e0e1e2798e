"""A stop in two halves: `examine` is slow and holds no lock, `conclude` is one transaction."""

import os
from typing import NamedTuple

from reviewstate.core.config.merged import Config
from reviewstate.core.errors import StoreError, describe
from reviewstate.core.review.outcome import Outcome
from reviewstate.core.review.policy import policy_of
from reviewstate.core.review.state import Action, Baseline, GateState, Reason
from reviewstate.core.text.strings import one_line
from reviewstate.gate import baseline as baselines
from reviewstate.gate import messages
from reviewstate.gate.changes.commits import left_behind
from reviewstate.gate.decide import Moment, Result, decide
from reviewstate.snapshot.save import discard_snapshots
from reviewstate.store.db.database import Store
from reviewstate.store.db.transaction import Transaction
from reviewstate.system import clock, failures, paths
from reviewstate.system.config_files import load_config

_UNCHANGED = Result(Outcome(Reason.UNCHANGED))


class Stop(NamedTuple):
    """An agent's attempt to end its turn."""

    session: str
    # Where the session is now, which need not be where its baseline was taken.
    root: str
    answer: str
    # Whether its transcript is stored to the end, so that we know which tools it used.
    has_transcript: bool


class Examined(NamedTuple):
    """What `examine` hands to `conclude`."""

    state: GateState
    result: Result
    started: int
    # The baseline as it was first read, to tell whether the person has waived meanwhile.
    first_snapshot: str | None


class Answer(NamedTuple):
    """Why the agent may not stop, and what the person is told. Either may be missing."""

    block: str | None
    notice: str | None


def examine(store: Store, config: Config, stop: Stop) -> Examined:
    """Find the session's change and have it reviewed."""
    started = clock.now()
    with store.read() as tx:
        first = tx.gates.get(stop.session) or GateState(stop.session, Baseline(stop.root))
    try:
        state, result = _examine_workspace(store, config, first, stop.answer)
        if result.outcome.owes_nothing and baselines.has_moved(store, first, stop.root):
            _leave(store, state, result, started)
            state = baselines.follow(store, state, stop.root)
            config = load_config(stop.root, config.path, first.root)
            state, result = _examine_workspace(store, config, state, stop.answer)
    except StoreError:
        raise
    except Exception as error:
        state, result = first, _internal_error(store, first, stop, error)
    return Examined(state, result, started, first.baseline.snapshot)


def conclude(tx: Transaction, config: Config, examined: Examined, may_block: bool) -> Answer:
    """Count the turn, decide, and store the new state and the log's entry."""
    state, result, policy = examined.state, examined.result, policy_of(config)
    stored = tx.gates.get(state.session)
    if stored and stored.baseline.snapshot != examined.first_snapshot:
        state, result = stored, Result(Outcome(Reason.WAIVED))
    outcome = result.outcome
    moment = Moment(
        at=clock.now(),
        chat_mark=tx.chat.mark(),
        sequence=tx.chat.last_sequence(state.session),
        over_budget=_count_turn(tx, config, state, outcome),
        may_block=may_block,
    )
    state, decision = decide(state, result, moment, policy)
    tx.gates.save(state)
    tx.snapshots.release(examined.result.snapshot, examined.state.baseline.snapshot)

    entry = outcome._replace(reason=decision.reason)
    if decision.limit:
        why = messages.explain(decision.limit, policy)
        entry = entry._replace(detail=f"{why}. {outcome.detail}".strip())
    tx.gates.log(entry.logged(state.session, decision.action, examined.started, moment.at))

    notices = [*outcome.notices, *messages.uncovered(outcome)]
    news = [each.text for each in notices if tx.notices.is_new(state.session, each.topic)]
    notice = messages.to_person(decision, outcome, state.session, policy, news) or None
    if decision.action == Action.BLOCK:
        return Answer(messages.to_agent(outcome), notice)
    return Answer(None, notice)


def keep_working(tx: Transaction, session: str) -> None:
    """Note that the agent goes on after all, so that what changes next is not the person's."""
    state = tx.gates.get(session)
    if state and state.clean_at:
        tx.gates.save(state._replace(clean_at=None))


def _examine_workspace(
    store: Store, config: Config, state: GateState, answer: str
) -> tuple[GateState, Result]:
    # A worktree may have been merged and removed.
    if not os.path.isdir(state.root) or not config.gate_is_on:
        return state, _UNCHANGED
    state, before, now = baselines.before_and_now(store, state)
    branches = left_behind(state.baseline, now.commit)
    if before.same_as(now) and not branches:
        return state, _UNCHANGED
    # Most stops have nothing new, and need not load the reviewers.
    from reviewstate.gate.review import TreeReview

    return state, TreeReview(store, config, state, now, answer).run(before, branches)


def _leave(store: Store, state: GateState, result: Result, started: int) -> None:
    """Log what became of the checkout that the session has moved out of."""
    if result.outcome.reason != Reason.UNCHANGED:
        with store.transaction() as tx:
            tx.gates.log(result.outcome.logged(state.session, Action.ALLOW, started, clock.now()))
    if result.snapshot:
        discard_snapshots(store, [result.snapshot])


def _internal_error(store: Store, state: GateState, stop: Stop, error: Exception) -> Result:
    failures.record(store.path, "review", stop.session, error)
    with store.read() as tx:
        may_have_changed = not stop.has_transcript or baselines.used_tools(tx, state)
    outcome = Outcome(Reason.INTERNAL_ERROR, detail=one_line(describe(error), 800))
    return Result(outcome, may_have_changed=may_have_changed)


def _count_turn(tx: Transaction, config: Config, state: GateState, outcome: Outcome) -> bool:
    """Count a stop's findings in the ledger, and say whether all that block are over budget."""
    if not outcome.findings:
        return False
    counted = tx.ledger.count_turn(
        state.session,
        paths.project_of(state.root),
        outcome.findings,
        budget=config.review.escalate_after_turns,
        idle=config.retention.ledger,
    )
    over = {each.fingerprint for each in counted if each.over_budget}
    blocking = {finding.fingerprint for finding in outcome.blocking}
    return bool(blocking) and blocking <= over
