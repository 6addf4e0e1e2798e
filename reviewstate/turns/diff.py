"""`session diff`: a session's own work as a patch."""

import os
from collections.abc import Iterable, Sequence

from reviewstate.config import paths
from reviewstate.context import Context
from reviewstate.model.files import File, Pair, git_mode
from reviewstate.model.turns import IN_INDEX, FileEdit, Turn
from reviewstate.secrets.paths import may_hold_secrets
from reviewstate.secrets.scan import find_secrets
from reviewstate.store.database import Store
from reviewstate.store.transaction import Transaction
from reviewstate.turns.record import record_if_ended
from reviewstate.turns.repository import follow_last, identify, same_repository
from reviewstate.turns.versions import Versions, by_path, by_root
from reviewstate.util.errors import InputError
from reviewstate.vcs.compare import describe
from reviewstate.vcs.diff import diff
from reviewstate.vcs.git import Git
from reviewstate.vcs.patch import FileChange, Side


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
        changes += _changes(Versions(store, Git(_present_place(store, root))), own, redacted)
    return changes


def _present_place(store: Store, root: str) -> str:
    """Find a checkout whose git has the committed versions of a workspace that has moved."""
    if os.path.isdir(root):
        return root
    if here := paths.cwd():
        identify(store, paths.project_of(here))
    return next(filter(paths.is_checkout, same_repository(store, root)), root)


def uncertain_lines(store: Store, session_id: str, turn: int | None) -> dict[str, set[int]]:
    """Number the lines of `session_diff` that no editing call explains, by their file.

    A file is listed if any of its change is in doubt, even one that only removes lines.
    """
    with store.read() as tx:
        edits = [edit for edit in tx.turns.edits(session_id, turn) if edit.place != IN_INDEX]
    found = {}
    for root, in_root in by_root(edits).items():
        versions = Versions(store, Git(_present_place(store, root)))
        for path, own in by_path(in_root).items():
            if all(edit.by_proof and edit.uncertain.digest == edit.old.digest for edit in own):
                continue
            proven = [edit._replace(old=edit.uncertain) for edit in own if edit.by_proof]
            new = own[-1].new
            found[path] = _added(versions, new, own) - _added(versions, new, proven)
    return found


def _added(versions: Versions, new: File, edits: Sequence[FileEdit]) -> set[int]:
    """Number the lines that a version of a file has because of these edits."""
    if not edits:
        return set()
    path = edits[0].path
    old = versions.lines(path, versions.without(new, edits))
    hunks = diff(old or [], versions.lines(path, new) or [])
    return {number for hunk in hunks for number in hunk.written}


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


def redact_hunks(change: FileChange, versions: Iterable[bytes]) -> FileChange:
    """Put markers for the secrets in a change's hunks.

    The file's `versions` are scanned whole, since a hunk may show only the middle of a key.
    """
    if not change.hunks:
        return change
    lines = _text(change.hunks).split("\n")
    for data in versions:
        lines = _without_secrets(lines, _text(data), change.path)
    # A version may have been too large to be given.
    for signs in (("+", " "), ("-", " ")):
        side = "\n".join(line[1:] for line in lines if line.startswith(signs))
        lines = _without_secrets(lines, side, None)
    return change._replace(hunks="\n".join(lines).encode(errors="surrogateescape"))


def _without_secrets(lines: list[str], text: str, path: str | None) -> list[str]:
    replacements = _redacted_lines(text.replace("\r\n", "\n"), path)
    redacted = []
    for line in lines:
        content = line[1:].removesuffix("\r")
        if content in replacements:
            line = line[0] + line[1:].replace(content, replacements[content], 1)
        redacted.append(line)
    return redacted


def _redacted_lines(text: str, path: str | None) -> dict[str, str]:
    """Map each line that holds any of a secret to what is shown for it."""
    parts = []
    position = 0
    for secret in find_secrets(text, path):
        parts.append(text[position : secret.start])
        secret_lines = text[secret.start : secret.end].split("\n")
        parts.append("\n".join(f"[redacted {secret.kind}]" for _ in secret_lines))
        position = secret.end
    redacted = "".join([*parts, text[position:]])
    pairs = zip(text.split("\n"), redacted.split("\n"), strict=True)
    return {old.removesuffix("\r"): new for old, new in pairs if old != new and old.strip()}


def _text(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def changes_of(context: Context, session: str | None, turn: int | None) -> list[FileChange]:
    """Return a session's own work, or that of one of its turns."""
    with context.open_store() as store:
        session = follow_last(context, store, session)
        record_if_ended(context, store, session)
        return session_diff(store, context.session_id(store, session), turn)
