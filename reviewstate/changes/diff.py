"""A session's own work as a patch."""

from collections.abc import Sequence

from reviewstate.changes.versions import Versions, by_path, by_root
from reviewstate.core.errors import InputError
from reviewstate.core.files.as_in_git import git_mode
from reviewstate.core.files.patch import FileChange, Side
from reviewstate.core.files.snapshot import File, Pair
from reviewstate.core.secrets.hunks import redact_hunks
from reviewstate.core.secrets.paths import may_hold_secrets
from reviewstate.core.turns.records import IN_INDEX, FileEdit, Turn
from reviewstate.snapshot.describe import describe
from reviewstate.store.db.database import Store
from reviewstate.store.db.transaction import Transaction
from reviewstate.system.git import Git


def session_diff(
    store: Store, session_id: str, turn: int | None, *, redacted: bool = False
) -> list[FileChange]:
    """Return what a session changed, or one of its turns, and nothing that others did."""
    with store.read() as tx:
        if turn is not None:
            require_turn(tx, session_id, turn)
        edits = [edit for edit in tx.turns.edits(session_id, turn) if edit.place != IN_INDEX]
    changes = []
    for root, own in by_root(edits).items():
        changes += _changes(Versions(store, Git(root)), own, redacted)
    return changes


def require_turn(tx: Transaction, session_id: str, number: int) -> Turn:
    """Return a turn, or refuse one that the session does not have."""
    turn = tx.turns.get(session_id, number)
    if turn is None:
        last = tx.turns.last(session_id)
        has = f"its last is {last.number}" if last else "none was recorded"
        raise InputError(f"session {session_id} has no turn {number}: {has}")
    return turn


def without_secrets(
    versions: Versions, pairs: Sequence[Pair], changes: Sequence[FileChange]
) -> list[FileChange]:
    """Redact the changes that were made from `pairs`."""
    texts: dict[str, list[bytes]] = {}
    for path, old, new in pairs:
        both = [versions.data(path, file) or b"" for file in (old, new)]
        texts.setdefault(path, []).extend(both)
    return [redact_hunks(change, texts[change.path]) for change in changes]


def _changes(versions: Versions, edits: Sequence[FileEdit], redacted: bool) -> list[FileChange]:
    pairs, unkept = [], []
    for path, own in by_path(edits).items():
        pair = Pair(path, versions.without(own[-1].new, own), own[-1].new)
        is_kept = all(versions.data(path, file) is not None for file in (pair.old, pair.new))
        if is_kept and not may_hold_secrets(path):
            pairs.append(pair)
        elif pair.old.version != pair.new.version:
            unkept.append(FileChange(path, _side(pair.old), _side(pair.new), binary=True))
    described = describe(pairs, versions.contents, exact=True)
    if redacted:
        described = without_secrets(versions, pairs, described)
    return sorted(described + unkept, key=lambda c: c.path)


def _side(file: File) -> Side | None:
    if not file.exists:
        return None
    return Side(git_mode(file.mode), file.digest, None)
