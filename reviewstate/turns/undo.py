"""Taking back a turn, whole or not at all. The undo is itself a turn, and so can be undone."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from reviewstate.model.records import MESSAGE_PREFIX
from reviewstate.model.turns import ON_DISK, FileEdit, Turn
from reviewstate.store.transaction import Transaction
from reviewstate.turns import record
from reviewstate.turns.diff import require_turn
from reviewstate.turns.recorder import Recorder
from reviewstate.turns.take_in import assign_to_turn
from reviewstate.turns.undo_plan import UndoPlan
from reviewstate.turns.versions import Versions, by_root
from reviewstate.util import clock
from reviewstate.util.errors import InputError, RefusedError
from reviewstate.util.jsontext import Object
from reviewstate.util.strings import list_names
from reviewstate.vcs.git import Git
from reviewstate.vcs.patch import FileChange
from reviewstate.vcs.snapshots import save_contents
from reviewstate.vcs.writing import workspace_lock


class UndoRequest(NamedTuple):
    """What to take back. By default that is the last turn that changed a file."""

    turn: int | None = None
    # Also all the turns after `turn`.
    and_later: bool = False
    # Only these files, and those below these directories, as real paths.
    only: Sequence[str] = ()
    # Also what may not be the agent's.
    everything: bool = False
    dry_run: bool = False


class Undone(NamedTuple):
    """What an undo did, or would do. If it `is_refused`, it did nothing."""

    session: str
    turn: int
    # The last of the turns, if there are several.
    last_turn: int
    is_refused: bool = False
    # The files that are taken back, or that could be if the undo were not refused.
    files: Sequence[str] = ()
    conflicts: Sequence[str] = ()
    # The files with changes that may not be the agent's, and those changes.
    uncertain: Sequence[str] = ()
    uncertain_changes: Sequence[FileChange] = ()
    # The files whose contents are not kept: large, secret-bearing, or past their retention.
    skipped: Sequence[str] = ()
    # The files that the record leaves out, such as ignored ones.
    unrecorded: Sequence[str] = ()
    # Why a turn cannot be taken back at all.
    gap: str | None = None
    # The turn that records this undo.
    undo: int | None = None
    # If `turn` was itself an undo, the turn whose work comes back.
    restored: int | None = None

    @property
    def turns(self) -> str:
        """The turns, in words."""
        if self.last_turn == self.turn:
            return f"turn {self.turn}"
        return f"turns {self.turn} to {self.last_turn}"

    @property
    def needs_only_consent(self) -> bool:
        """Whether nothing but the uncertain part has kept it from being done."""
        return self.is_refused and not (self.conflicts or self.skipped or self.gap)

    def to_json(self) -> Object:
        """Return the result as `session undo` prints it."""
        return {
            "turn": self.turn,
            "files": [] if self.is_refused else list(self.files),
            "conflicts": list(self.conflicts),
            "uncertain": list(self.uncertain),
            "skipped": list(self.skipped),
            "unrecorded": list(self.unrecorded),
            "gap": self.gap,
            "undo": self.undo,
        }


def undo_turns(recorder: Recorder, request: UndoRequest) -> Undone:
    """Take back the edits of one turn or several, and keep all other work."""
    store, session = recorder.store, recorder.session
    with workspace_lock(store, session):
        with store.read() as tx:
            presence = tx.presence.running(session)
            last = tx.turns.last(session)
        if presence and presence.state == "busy":
            raise RefusedError(f"{presence.name or session} is working: wait for it to stop")
        if last and last.is_writing and request.turn in (None, last.undoes):
            return _finish(recorder, last, request.dry_run)
        if record.is_unfinished(recorder):
            record.record_work(recorder)
        with store.read() as tx:
            turns = _turns_to_undo(tx, session, request)
            by_turn = {turn.number: tx.turns.edits(session, turn.number) for turn in turns}

        result = Undone(session, turns[0].number, turns[-1].number)
        if len(turns) == 1:
            result = result._replace(restored=turns[0].undoes)
        if gap := _gap_in(turns, by_turn):
            return result._replace(is_refused=True, gap=gap)
        unrecorded = [path for turn in turns for path in (turn.unrecorded or "").splitlines()]
        plans = []
        for root, edits in by_root(_chosen(turns, by_turn, request.only)).items():
            plans.append(UndoPlan(Versions(store, Git(root))))
            plans[-1].take_back(edits)
        result = _with_plans(result._replace(unrecorded=unrecorded), plans, request.everything)
        if request.dry_run or result.is_refused or not result.files:
            return result
        turn = _record(recorder, plans, result)
        _write(recorder, turn, plans, result)
        return result._replace(undo=turn.number)


def _turns_to_undo(tx: Transaction, session: str, request: UndoRequest) -> list[Turn]:
    first = request.turn
    if first is None:
        latest = (tx.turns.last_with_edits(session), tx.turns.last_incomplete(session))
        first = max(filter(None, latest), default=None)
    if first is None:
        raise InputError(f"no turn of session {session} is known to have changed a file")
    turns = [require_turn(tx, session, first)]
    if request.and_later:
        turns += [turn for turn in tx.overview.turns(session) if turn.number > first]
    return turns


def _gap_in(turns: Sequence[Turn], edits: dict[int, list[FileEdit]]) -> str | None:
    """Say why one of the turns cannot be taken back, if the record has nothing of its work."""
    for turn in turns:
        if turn.gap:
            return f"turn {turn.number} was not recorded: {turn.gap}"
        if turn.unrecorded and not edits[turn.number]:
            names = list_names(turn.unrecorded.splitlines())
            return (
                f"turn {turn.number} wrote only files that are ignored or in no checkout: {names}"
            )
    return None


def _chosen(
    turns: Sequence[Turn], by_turn: dict[int, list[FileEdit]], only: Sequence[str]
) -> list[FileEdit]:
    """List the edits on disk that are to be taken back, oldest first."""
    edits = []
    for turn in turns:
        own = [edit for edit in by_turn[turn.number] if edit.place == ON_DISK]
        # Every release has known exactly what an undo wrote.
        edits += [edit._replace(by_proof=True) if turn.undoes else edit for edit in own]

    def is_below(edit: FileEdit, place: str) -> bool:
        return os.path.commonpath([place, f"{edit.root}/{edit.path}"]) == place

    for place in only:
        if not any(is_below(edit, place) for edit in edits):
            raise InputError(f"--only {place}: turn {turns[0].number} changed nothing there")
    return [edit for edit in edits if not only or any(is_below(edit, place) for place in only)]


def _with_plans(result: Undone, plans: Sequence[UndoPlan], everything: bool) -> Undone:
    result = result._replace(
        files=[edit.path for plan in plans for edit in plan.edits],
        conflicts=[path for plan in plans for path in plan.conflicts],
        uncertain=[path for plan in plans for path in plan.uncertain],
        skipped=[path for plan in plans for path in plan.unknown],
    )
    if result.uncertain and not everything:
        changes = [change for plan in plans for change in plan.uncertain_changes()]
        return result._replace(is_refused=True, uncertain_changes=changes)
    return result._replace(is_refused=bool(result.conflicts or result.skipped))


def _record(recorder: Recorder, plans: Sequence[UndoPlan], result: Undone) -> Turn:
    """Store the undo as a turn before it writes, so that it can be finished or undone."""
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
        prompt=f"Undo of {result.turns}",
        branch=last.branch,
        sequence=sequence,
        ended_at=now,
        undoes=result.turn,
        left_running=last.left_running,
        is_writing=True,
    )
    edits = []
    for plan in plans:
        edits += assign_to_turn(store, plan.versions, turn, plan.edits, owed=None)
    contents = [each for plan in plans for each in plan.contents()]
    save_contents(store, contents)
    with store.transaction() as tx:
        record.end_turn(tx, session)
        tx.turns.save(turn)
        tx.turns.add_edits(edits)
        for edit in edits:  # what an undo brings back has its earlier author
            tx.turns.index(edit.id, [])
    save_contents(store, contents)  # a prune may have come between
    return turn


def _write(recorder: Recorder, turn: Turn, plans: Sequence[UndoPlan], result: Undone) -> None:
    """Write all files. If one cannot be written, put the others back and forget the undo."""
    try:
        for plan in plans:
            plan.write()
    except Exception:
        for plan in plans:
            plan.roll_back()
        if all(plan.is_fresh for plan in plans):
            with recorder.store.transaction() as tx:
                tx.turns.remove(turn)
        raise
    note = (
        f"{MESSAGE_PREFIX} The user undid your {result.turns}, in {list_names(result.files)}. "
        "Read those files again before you edit them, and do not redo the work unasked."
    )
    with recorder.store.transaction() as tx:
        tx.turns.save(turn._replace(is_writing=False))
        tx.notices.leave(turn.session, f"undo {turn.number}", note)


def _finish(recorder: Recorder, turn: Turn, dry_run: bool) -> Undone:
    """Write the files that an undo did not get to, because it was killed."""
    with recorder.store.read() as tx:
        edits = tx.turns.edits(turn.session, turn.number)
    plans = []
    for root, own in by_root(edits).items():
        plans.append(UndoPlan(Versions(recorder.store, Git(root))))
        plans[-1].resume(own)
    assert turn.undoes
    result = _with_plans(Undone(turn.session, turn.undoes, turn.undoes), plans, everything=True)
    result = result._replace(files=[edit.path for edit in edits])
    if dry_run or result.is_refused:
        return result
    _write(recorder, turn, plans, result)
    return result._replace(undo=turn.number)
