"""Taking back one turn and nothing else. The undo is itself a turn, and so can be undone."""

from collections.abc import Container, Sequence
from typing import NamedTuple

from reviewstate.model.files import ABSENT, GITLINK, File, is_same
from reviewstate.model.records import MESSAGE_PREFIX
from reviewstate.model.turns import ON_DISK, FileEdit, Turn
from reviewstate.secrets.paths import may_hold_secrets
from reviewstate.store.database import Store
from reviewstate.turns import record
from reviewstate.turns.diff import require_turn
from reviewstate.turns.recorder import Recorder
from reviewstate.turns.take_in import assign_to_turn
from reviewstate.turns.versions import Versions, by_path, by_root
from reviewstate.util import clock
from reviewstate.util.errors import InputError, RefusedError
from reviewstate.util.jsontext import Object
from reviewstate.util.strings import list_names
from reviewstate.vcs import writing
from reviewstate.vcs.directory import parents
from reviewstate.vcs.git import Git
from reviewstate.vcs.snapshots import save_contents
from reviewstate.vcs.writing import workspace_lock


class Undone(NamedTuple):
    """What an undo did, or would do. With a conflict, it did nothing."""

    session: str
    turn: int
    files: list[str]
    conflicts: list[str]
    # Files with lines that may not be the agent's, which stay unless all is undone.
    uncertain: list[str]
    # Files whose contents are not kept, because they are large or may hold secrets.
    skipped: list[str]
    # The turn that records this undo.
    undo: int | None = None
    # If `turn` was itself an undo, the turn whose work comes back.
    restored: int | None = None

    def to_json(self) -> Object:
        """Return the result as `session undo` prints it."""
        return {
            "turn": self.turn,
            "files": self.files,
            "conflicts": self.conflicts,
            "uncertain": self.uncertain,
            "skipped": self.skipped,
            "undo": self.undo,
        }


def undo_turn(recorder: Recorder, number: int | None, everything: bool, dry_run: bool) -> Undone:
    """Take back a turn's edits, by default those of the last turn that has any."""
    store, session = recorder.store, recorder.session
    with workspace_lock(store, session):
        with store.read() as tx:
            presence = tx.presence.running(session)
        if presence and presence.state == "busy":
            raise RefusedError(f"{presence.name or session} is working: wait for it to stop")
        if record.is_unfinished(recorder):
            record.record_work(recorder)
        turn, edits = _turn_to_undo(store, session, number)
        result = Undone(session, turn.number, files=[], conflicts=[], uncertain=[], skipped=[])
        result = result._replace(restored=turn.undoes)
        plans = []
        for root, own in by_root(edits).items():
            versions = Versions(store, Git(root))
            plans.append((versions, _plan(versions, own, everything, result)))
        if dry_run or result.conflicts or not result.files:
            return result
        return result._replace(undo=_apply(recorder, plans, result))


def _turn_to_undo(store: Store, session: str, number: int | None) -> tuple[Turn, list[FileEdit]]:
    with store.read() as tx:
        if number is None:
            number = tx.turns.last_with_edits(session)
        if number is None:
            raise InputError(f"no turn of session {session} is known to have changed a file")
        turn = require_turn(tx, session, number)
        return turn, [edit for edit in tx.turns.edits(session, number) if edit.place == ON_DISK]


def _plan(
    versions: Versions, edits: Sequence[FileEdit], everything: bool, result: Undone
) -> list[FileEdit]:
    """Return the edits that undo these, and enter each file in `result`."""
    planned = []
    grouped = by_path(edits)
    for path, own in grouped.items():
        if any(not is_same(edit.old, edit.uncertain) for edit in own):
            result.uncertain.append(path)
        if not everything and not any(edit.is_partly_certain for edit in own):
            continue
        present = target = _present(versions, path, grouped)
        if not _can_be_undone(versions, present, own):
            result.skipped.append(path)
            continue
        fits = True
        for edit in reversed(own):
            target, fitted = _take_back(versions, edit, target, everything)
            fits &= fitted
        if not fits:
            result.conflicts.append(path)
        elif not is_same(target, present):
            undoing = own[-1]._replace(old=present, uncertain=present, new=target)
            planned.append(undoing._replace(root=versions.root, at=clock.now(), named=True))
    going = {edit.path for edit in planned if not edit.new.exists}
    for edit in planned:
        is_blocked = edit.new.exists and _is_in_the_way(versions, edit, going)
        if is_blocked:
            result.conflicts.append(edit.path)
        else:
            result.files.append(edit.path)
    return planned


def _present(versions: Versions, path: str, edited: Container[str]) -> File:
    """Describe a file as it is. One that the turn renamed in its letter case alone is absent."""
    present = versions.on_disk(path)
    if present.exists and not present.is_unread:
        listed = versions.directory.spelling(path)
        if listed != path and listed in edited:
            return ABSENT
    return present


def _can_be_undone(versions: Versions, present: File, edits: Sequence[FileEdit]) -> bool:
    path = edits[0].path
    if may_hold_secrets(path):
        return False
    needed = [present, *(file for edit in edits for file in (edit.old, edit.uncertain, edit.new))]
    return all(file.mode != GITLINK and versions.data(path, file) is not None for file in needed)


def _take_back(
    versions: Versions, edit: FileEdit, present: File, everything: bool
) -> tuple[File, bool]:
    """Take back the certain lines and then the rest: an earlier undo may have done the first."""
    certain, fitted = versions.transplant(edit.path, edit.new, edit.uncertain, present)
    if not everything:
        return certain, fitted
    rest, rest_fitted = versions.transplant(edit.path, edit.uncertain, edit.old, certain)
    return rest, fitted and rest_fitted


def _is_in_the_way(versions: Versions, edit: FileEdit, going: set[str]) -> bool:
    """Whether something that stays is where a file or one of its directories must go."""
    path, directory = edit.path, versions.directory
    if not edit.old.exists and directory.holds_file(path):
        return directory.spelling(path) not in going
    obstacles = [*filter(directory.holds_file, parents(path)), *directory.files_below(path)]
    return not going.issuperset(obstacles)


def _apply(recorder: Recorder, plans: list[tuple[Versions, list[FileEdit]]], result: Undone) -> int:
    """Record the undo as a turn and then write, so that one cut short can be undone too."""
    store, session = recorder.store, recorder.session
    with store.read() as tx:
        last = tx.turns.last(session)
        assert last
        sequence = tx.chat.last_sequence(session)
    now = clock.now()
    turn = Turn(
        session=session,
        number=last.number + 1,
        started_at=now,
        prompt=f"Undo of turn {result.turn}",
        branch=last.branch,
        sequence=sequence,
        ended_at=now,
        undoes=result.turn,
    )
    edits = []
    for versions, planned in plans:
        save_contents(store, versions.to_keep(planned))
        edits += assign_to_turn(store, versions, turn, planned, owed=None)
    note = (
        f"{MESSAGE_PREFIX} The user undid your turn {result.turn}, in {list_names(result.files)}. "
        "Read those files again before you edit them, and do not redo the work unasked."
    )
    with store.transaction() as tx:
        record.end_turn(tx, session)
        tx.turns.save(turn)
        tx.turns.add_edits(edits)
        tx.notices.leave(session, f"undo {turn.number}", note)
    for versions, planned in plans:
        _write(versions, planned)
    return turn.number


def _write(versions: Versions, planned: list[FileEdit]) -> None:
    for edit in planned:
        if not edit.new.exists:
            writing.delete(versions.root, edit.path)
            writing.delete_empty_parents(versions.root, edit.path)
    for edit in planned:
        if edit.new.exists:
            data = versions.data(edit.path, edit.new)
            assert data is not None
            writing.place(versions.root, edit.path, edit.new.mode, data)
