"""One hook's view of a session's record: its turn, its baselines, and its workspaces now."""

import os

from reviewstate.config import paths
from reviewstate.config.load import Config, load_config
from reviewstate.model.files import Files, Snapshot
from reviewstate.model.turns import Baseline, Refs
from reviewstate.store import failures
from reviewstate.store.database import Store
from reviewstate.store.transaction import Transaction
from reviewstate.transcripts.capture import catch_up_with
from reviewstate.turns.activity import Activity
from reviewstate.util import clock, limits
from reviewstate.vcs.git import STASH, Git, split_words
from reviewstate.vcs.history import TICK_MS, WorkspaceState
from reviewstate.vcs.snapshots import list_plain, of_checkout, of_paths, save_baseline

_KEPT_TIPS = 200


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
        self.looks: dict[str, WorkspaceState] = {}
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

    def look(self, root: str) -> tuple[Snapshot | None, WorkspaceState]:
        """Return a workspace's snapshot at the mark, and look at it again."""
        mark = self.marks.get(root)
        before = None
        if mark and mark.snapshot:
            with self.store.read() as tx:
                before = tx.snapshots.load(mark.snapshot)
        known = before.files if before else {}
        since = mark.at if mark else clock.now()
        self.looks[root] = read_state(Git(root), self.config_in(root), known, since)
        return before, self.looks[root]

    def new_mark(self, root: str, before: Snapshot | None, look: WorkspaceState) -> Baseline:
        """Store a look's snapshot, and return the mark that is to refer to it."""
        snapshot = None
        if before and before.same_as(look.snapshot) and not before.lacks_stamps_of(look.snapshot):
            snapshot = self.marks[root].snapshot
        elif not look.is_partial:
            snapshot = save_baseline(self.store, root, look.snapshot)
        with self.store.read() as tx:
            sequence = tx.chat.last_sequence(self.session)
            chat_mark = tx.chat.mark()
        return Baseline(
            session=self.session,
            root=root,
            snapshot=snapshot,
            at=look.at,
            sequence=sequence,
            chat_mark=chat_mark,
            refs=look.refs,
        )

    def move_mark(self, tx: Transaction, mark: Baseline) -> None:
        """Make this the mark that the next edits are measured from."""
        tx.turns.move_mark(mark, tx.turns.marks(self.session).get(mark.root))
        self.marks[mark.root] = mark

    def neighbours(self, root: str) -> list[Baseline]:
        """Store the latest tool calls of a workspace's other sessions, and list their marks."""
        with self.store.read() as tx:
            marks = tx.turns.neighbours(self.session, root)
            running = [tx.presence.running(mark.session) for mark in marks]
        for presence in filter(None, running):
            catch_up_with(self.store, self.config, presence)
        return marks


def read_state(git: Git, config: Config, known: Files, since: int) -> WorkspaceState:
    """Look at a workspace. `known` and `since` are of the last look, or else empty and now."""
    if paths.is_checkout(git.root):
        look = _at_checkout(git, config, known)
    else:
        look = _at_directory(git.root, known, since)
    excluded = excluded_below(config, git.root)
    files = {path: f for path, f in look.snapshot.files.items() if not path.startswith(excluded)}
    return look._replace(snapshot=look.snapshot._replace(files=files))


def excluded_below(config: Config, root: str) -> tuple[str, ...]:
    """List how the paths start that are in an excluded directory inside this workspace."""
    directories = (os.path.realpath(os.path.expanduser(each)) for each in config.hooks.exclude)
    inner = (each for each in directories if paths.is_inside(each, root))
    return tuple(f"{each[len(root) + 1 :]}/" for each in inner)


def changed_since(root: str, path: str, since: int) -> bool:
    """Tell by its times whether a file was written or, going by its directory, removed."""
    place = os.path.join(root, path)
    while not os.path.lexists(place):
        place = os.path.dirname(place)
    return os.lstat(place).st_ctime_ns // 10**6 >= since - TICK_MS


def _at_checkout(git: Git, config: Config, known: Files) -> WorkspaceState:
    at = clock.now()
    options = ("--format=%(refname) %(objectname)", "--sort=-creatordate", f"--count={_KEPT_TIPS}")
    kinds = ("refs/heads", "refs/remotes", "refs/tags", STASH)
    with git.start("for-each-ref", *options, *kinds) as listing:
        # Only a review must see through filters, which takes a further pass over the index.
        status = git.status(filtered=config.gate_is_on)
        words = split_words(git.finish(listing))
    names = dict(zip(words[::2], words[1::2], strict=True))
    stashes = []
    if names.pop(STASH, None):
        stashes = git.stashes()
    staged = tuple(file.object_id or "" for file in status.staged.values())
    refs = Refs(status.branch, tuple(dict.fromkeys(names.values())), tuple(stashes), staged)
    snapshot = of_checkout(git.root, status, known, filtered=config.gate_is_on)
    return WorkspaceState(at, snapshot, names, refs, staged=status.staged, unmerged=status.unmerged)


def _at_directory(root: str, known: Files, since: int) -> WorkspaceState:
    at = clock.now()
    names, checkouts = list_plain(root)
    is_partial = len(names) > limits.PLAIN_DIRECTORY_FILES
    if is_partial:
        names = [path for path in names if changed_since(root, path, since)]
    snapshot = of_paths(root, names[: limits.PLAIN_DIRECTORY_FILES], known)
    return WorkspaceState(
        at,
        snapshot,
        names={},
        refs=Refs(),
        staged={},
        unmerged={},
        checkouts=tuple(checkouts),
        is_partial=is_partial,
    )
