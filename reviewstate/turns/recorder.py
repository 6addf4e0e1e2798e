"""One hook's view of a session's record: its turn, its baselines, and its workspaces now."""

from reviewstate.config.load import Config, load_config
from reviewstate.model.files import Snapshot
from reviewstate.model.turns import Baseline
from reviewstate.store import failures
from reviewstate.store.database import Store
from reviewstate.store.transaction import Transaction
from reviewstate.transcripts.capture import catch_up_with
from reviewstate.turns.activity import Activity
from reviewstate.util import clock
from reviewstate.vcs.git import Git
from reviewstate.vcs.snapshots import save_baseline
from reviewstate.vcs.state import WorkspaceState, read_state


class Recorder:
    """The record of a session that is now in the workspace `root`, where `config` is in force."""

    def __init__(
        self, store: Store, config: Config, session: str, root: str, has_transcript: bool
    ) -> None:
        self.store = store
        self.config = config
        self.session = session
        self.root = root
        # A hook that failed may have hidden a whole turn from us.
        self.was_missed = failures.was_missed(store.path, session)
        self.has_transcript = has_transcript
        with store.read() as tx:
            self.turn = tx.turns.last(session)
            self.baselines = tx.turns.baselines(session)
        # As this hook found them, before it moved any.
        self.first_baselines = list(self.baselines.values())
        self.states: dict[str, WorkspaceState] = {}
        self._configs = {root: config}

    @property
    def is_gated(self) -> bool:
        """Whether the gate is on in any of the session's workspaces."""
        return any(self.config_in(root).gate_is_on for root in (self.root, *self.baselines))

    def config_in(self, root: str) -> Config:
        """Return the config that is in force in one of the session's workspaces."""
        if root not in self._configs:
            self._configs[root] = load_config(root, self.config.path)
        return self._configs[root]

    def activity(self, has_stopped: bool) -> Activity:
        """Read the tool calls of the turn under way, with those of its subagents.

        At a stop, the transcript may still lack the answer. Otherwise it must show more than the
        prompt, or it is no evidence that nothing ran.
        """
        turn = self.turn
        in_background = turn is not None and turn.background
        activity = Activity(self.has_transcript and not (self.was_missed or in_background))
        began = turn.sequence if turn else 0
        baselines = self.baselines.values()
        recorded = min((each.sequence for each in baselines), default=began)
        last_id = min((each.chat_mark for each in baselines), default=0)
        with self.store.read() as tx:
            activity.add_turn(tx, self.session, min(began, recorded), recorded)
            if activity.unconfined_at:  # as starting a subagent is
                for subagent in tx.sessions.subagents(self.session):
                    if turn is None or subagent.updated_at >= turn.started_at:
                        activity.add_since(tx, subagent.id, last_id)
        shown = activity.kinds if has_stopped else activity.kinds - {"user"}
        if not shown or (activity.edited and turn and turn.left_running):
            activity.is_complete = False
        return activity

    def read_workspace(self, root: str) -> tuple[Snapshot | None, WorkspaceState]:
        """Return a workspace's snapshot at the baseline, and its state now."""
        baseline = self.baselines.get(root)
        before = None
        if baseline and baseline.snapshot:
            with self.store.read() as tx:
                before = tx.snapshots.load(baseline.snapshot)
        known = before.files if before else {}
        since = baseline.at if baseline else clock.now()
        self.states[root] = read_state(Git(root), self.config_in(root), known, since)
        return before, self.states[root]

    def new_baseline(
        self, root: str, before: Snapshot | None, workspace: WorkspaceState
    ) -> Baseline:
        """Store a workspace's snapshot, and return the baseline that is to refer to it."""
        snapshot = None
        if (
            before
            and before.same_as(workspace.snapshot)
            and not before.lacks_stamps_of(workspace.snapshot)
        ):
            snapshot = self.baselines[root].snapshot
        elif not workspace.is_partial:
            snapshot = save_baseline(self.store, root, workspace.snapshot)
        with self.store.read() as tx:
            sequence = tx.chat.last_sequence(self.session)
            chat_mark = tx.chat.last_id()
        return Baseline(
            session=self.session,
            root=root,
            snapshot=snapshot,
            at=workspace.at,
            sequence=sequence,
            chat_mark=chat_mark,
            refs=workspace.refs,
        )

    def move_baseline(self, tx: Transaction, baseline: Baseline) -> None:
        """Make this the baseline that the next edits are measured from."""
        tx.turns.move_baseline(baseline, tx.turns.baselines(self.session).get(baseline.root))
        self.baselines[baseline.root] = baseline

    def neighbours(self, root: str) -> list[Baseline]:
        """Store the latest tool calls of a workspace's other sessions, and list their baselines."""
        with self.store.read() as tx:
            baselines = tx.turns.neighbours(self.session, root)
            running = [tx.presence.running(baseline.session) for baseline in baselines]
        for presence in filter(None, running):
            catch_up_with(self.store, self.config, presence)
        return baselines
