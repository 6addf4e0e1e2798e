"""The slow half of a stop: find the session's change and review it, outside any transaction."""

import os

from reviewstate.core.config.merged import Config
from reviewstate.core.errors import StoreError, describe
from reviewstate.core.files.snapshot import Snapshot
from reviewstate.core.review.state import Gate
from reviewstate.core.text.strings import one_line
from reviewstate.gate.baseline import is_other_checkout, load_baseline, used_tools
from reviewstate.gate.neighbours import has_edited_in
from reviewstate.gate.outcome import Judgement, Outcome
from reviewstate.gate.upstream import foundations, left_behind, reflog_length
from reviewstate.snapshot.save import discard_snapshots, save_baseline
from reviewstate.snapshot.take import take_for_review
from reviewstate.store.db.database import Store
from reviewstate.system import clock, failures, paths
from reviewstate.system.git import Git


def judge(
    store: Store, config: Config, session: str, root: str, answer: str, has_transcript: bool
) -> Judgement:
    """`root` is where the session is now, which need not be where its baseline was taken."""
    started = clock.now()
    with store.read() as tx:
        gate = tx.gates.get(session) or Gate(session, root)
    try:
        judgement = _judge(store, config, gate, answer, started)
        if judgement.outcome.owes_nothing and _has_moved(store, gate, root):
            judgement = _judge(store, config, _follow(store, judgement, root), answer, started)
    except StoreError:
        raise
    except Exception as error:
        failures.record(store.path, "review", session, error)
        with store.read() as tx:
            changed = not has_transcript or used_tools(tx, gate)
        outcome = Outcome("internal-error", detail=one_line(describe(error), 800))
        judgement = Judgement(gate, outcome, started, changed)
    return judgement._replace(baseline=gate.baseline)


def _judge(store: Store, config: Config, gate: Gate, answer: str, started: int) -> Judgement:
    if not os.path.isdir(gate.root):  # such as a worktree that was merged and removed
        return Judgement(gate, Outcome("unchanged"), started)
    baseline = load_baseline(store, gate)
    present = take_for_review(gate.root, baseline.files if baseline else {}, baseline is not None)
    if baseline is None:  # no earlier hook ran: all that is uncommitted may be the agent's
        baseline = Snapshot(present.commit, {}) if paths.is_checkout(gate.root) else present
        gate = gate._replace(baseline=save_baseline(store, gate.root, baseline))
    branches = left_behind(gate, present.commit)
    if baseline.same_as(present) and not branches:
        return Judgement(gate, Outcome("unchanged"), started)
    # Most stops have nothing new, and need not load the reviewing machinery.
    from reviewstate.gate.attempt import Attempt

    return Attempt(store, config, gate, present, answer).judge(baseline, branches, started)


def _has_moved(store: Store, gate: Gate, root: str) -> bool:
    """Into another worktree of the project; or into another repository, and to work there."""
    if not is_other_checkout(root, gate.root):
        return False
    if not os.path.isdir(gate.root) or paths.project_of(root) == paths.project_of(gate.root):
        return True
    return has_edited_in(store, gate, root)


def _follow(store: Store, left: Judgement, root: str) -> Gate:
    """The gate for a checkout entered in mid-turn, based on the last commit not the agent's."""
    gate, git = left.gate, Git(root)
    if left.outcome.reason != "unchanged":
        with store.transaction() as tx:
            tx.gates.log(left.outcome.as_review(gate.session, "allow", left.started))
    old, base = load_baseline(store, gate), git.commit("HEAD")
    discard_snapshots(store, [left.snapshot] if left.snapshot else [])
    if base and old and old.commit and git.commit(old.commit):
        base = next(iter(foundations(git, base, [*gate.tips, old.commit])), None)
    baseline = save_baseline(store, root, Snapshot(base, {}))
    return gate._replace(root=root, baseline=baseline, reflog_mark=reflog_length(root))
