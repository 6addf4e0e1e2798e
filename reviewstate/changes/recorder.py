"""One hook's view of a session's record: its turn, its marks, and the looks that it takes."""

from reviewstate.capture.transcript import catch_up_with
from reviewstate.changes.activity import Activity
from reviewstate.changes.look import Look, look_at
from reviewstate.core.config.merged import Config
from reviewstate.core.files.snapshot import Snapshot
from reviewstate.core.turns.records import Mark
from reviewstate.snapshot.save import save_baseline
from reviewstate.store.db.database import Store
from reviewstate.store.db.transaction import Transaction
from reviewstate.system import clock, failures
from reviewstate.system.config_files import load_config
from reviewstate.system.git import Git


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
            self.marks = tx.turns.marks(session)
        # As this hook found them, before it moved any.
        self.first_marks = list(self.marks.values())
        self.looks: dict[str, Look] = {}
        self._configs = {root: config}

    @property
    def is_gated(self) -> bool:
        """Whether the gate is on in any of the session's workspaces."""
        return any(self.config_in(root).gate_is_on for root in (self.root, *self.marks))

    def config_in(self, root: str) -> Config:
        """Return the config that is in force in one of the session's workspaces."""
        if root not in self._configs:
            self._configs[root] = load_config(root, self.config.path)
        return self._configs[root]

    def activity(self, after: int) -> Activity:
        """Read the session's tool calls after one of its entries."""
        in_background = self.turn is not None and self.turn.background
        is_complete = self.has_transcript and not (self.was_missed or in_background)
        with self.store.read() as tx:
            return Activity(tx, self.session, after, is_complete)

    def wrote_nothing(self, has_stopped: bool) -> bool:
        """Tell whether the turn is known to have run no tool that writes.

        At a stop, the transcript may still lack the answer. Otherwise it must show how it ended.
        """
        activity = self.activity(self.turn.sequence if self.turn else 0)
        shown = activity.kinds if has_stopped else activity.kinds - {"user"}
        return bool(shown) and activity.wrote_nothing

    def look(self, root: str) -> tuple[Snapshot | None, Look]:
        """Return a workspace's snapshot at the mark, and look at it again."""
        mark = self.marks.get(root)
        before = None
        if mark and mark.snapshot:
            with self.store.read() as tx:
                before = tx.snapshots.load(mark.snapshot)
        known = before.files if before else {}
        since = mark.at if mark else clock.now()
        self.looks[root] = look_at(Git(root), self.config_in(root), known, since)
        return before, self.looks[root]

    def new_mark(self, root: str, before: Snapshot | None, look: Look) -> Mark:
        """Store a look's snapshot, and return the mark that is to refer to it."""
        snapshot = None
        if before and before.same_as(look.snapshot) and not before.lacks_stamps_of(look.snapshot):
            snapshot = self.marks[root].snapshot
        elif not look.is_partial:
            snapshot = save_baseline(self.store, root, look.snapshot)
        with self.store.read() as tx:
            sequence = tx.chat.last_sequence(self.session)
            chat_mark = tx.chat.mark()
        return Mark(
            session=self.session,
            root=root,
            snapshot=snapshot,
            at=look.at,
            sequence=sequence,
            chat_mark=chat_mark,
            refs=look.refs,
        )

    def move_mark(self, tx: Transaction, mark: Mark) -> None:
        """Make this the mark that the next edits are measured from."""
        tx.turns.move_mark(mark, tx.turns.marks(self.session).get(mark.root))
        self.marks[mark.root] = mark

    def neighbours(self, root: str) -> list[Mark]:
        """Store the latest tool calls of a workspace's other sessions, and list their marks."""
        with self.store.read() as tx:
            marks = tx.turns.neighbours(self.session, root)
            running = [tx.presence.running(mark.session) for mark in marks]
        for presence in filter(None, running):
            catch_up_with(self.store, self.config, presence)
        return marks
