"""The slow half of a stop: find the session's change and review it, outside any transaction."""

from reviewstate.core.config import Config
from reviewstate.core.decisions import Gate
from reviewstate.core.errors import StoreError, describe
from reviewstate.core.snapshot import Snapshot
from reviewstate.core.text import one_line
from reviewstate.gate.baseline import load_baseline, used_tools
from reviewstate.gate.outcome import Judgement, Outcome
from reviewstate.snapshot.keep import keep_baseline
from reviewstate.snapshot.take import take_for_review
from reviewstate.store.database import Store
from reviewstate.system import clock, failures, paths


def judge(
    store: Store, config: Config, session: str, root: str, answer: str, has_transcript: bool
) -> Judgement:
    started = clock.now()
    with store.read() as tx:
        gate = tx.gates.get(session) or Gate(session, root)
    try:
        judgement = _judge(store, config, gate, answer, started)
        if judgement.outcome.reason == "unchanged" and _moved_to_worktree(gate, root):
            judgement = _judge(store, config, Gate(session, root), answer, started)
    except StoreError:
        raise
    except Exception as error:
        failures.record(store.path, "review", session, error)
        with store.read() as tx:
            changed = not has_transcript or used_tools(tx, gate)
        outcome = Outcome("internal-error", detail=one_line(describe(error), 800))
        judgement = Judgement(gate, outcome, started, changed)
    return judgement._replace(baseline=gate.baseline)


def _moved_to_worktree(gate: Gate, root: str) -> bool:
    return root != gate.root and paths.project_of(root) == paths.project_of(gate.root)


def _judge(store: Store, config: Config, gate: Gate, answer: str, started: int) -> Judgement:
    baseline = load_baseline(store, gate)
    present = take_for_review(gate.root, baseline.files if baseline else {}, baseline is not None)
    if baseline is None:  # no earlier hook ran: all that is uncommitted may be the agent's
        baseline = Snapshot(present.commit, {}) if paths.is_checkout(gate.root) else present
        gate = gate._replace(baseline=keep_baseline(store, gate.root, baseline))
    if baseline.same_as(present):
        return Judgement(gate, Outcome("unchanged"), started)
    # Most stops have nothing new, and need not load the reviewing machinery.
    from reviewstate.gate.attempt import Attempt

    return Attempt(store, config, gate, present, answer).judge(baseline, started)
