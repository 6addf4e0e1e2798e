"""Work that an undo brings back. If it had not passed when it was undone, it is open again."""

from collections.abc import Sequence

from reviewstate.gate import lifecycle
from reviewstate.model.gate import CLOSING
from reviewstate.model.turns import FileEdit, Turn
from reviewstate.store.database import Store
from reviewstate.store.transaction import Transaction
from reviewstate.turns.diff import require_turn
from reviewstate.turns.undo import Undone


def reopen_redone(store: Store, undone: Undone) -> bool:
    """Open the edits that were closed only because they were gone. Tell whether there are any."""
    with store.transaction() as tx:
        chain = _undo_chain(tx, undone.session, undone.turn)
        if len(chain) % 2:  # this undo took the work away
            return False
        closings = _closings_while_present(tx, chain)
        redone = [
            edit
            for edit in _work_of(tx, chain)
            if edit.path in undone.files and not any(at >= edit.at for at in closings)
        ]
        lifecycle.reopen(tx, [edit for edit in redone if not edit.owed])
    return bool(redone)


def _undo_chain(tx: Transaction, session: str, number: int) -> list[Turn]:
    """List the turn that did the work, its undo, the undo of that, and so on up to this turn."""
    chain = [require_turn(tx, session, number)]
    while chain[0].undoes:
        chain.insert(0, require_turn(tx, session, chain[0].undoes))
    return chain


def _work_of(tx: Transaction, chain: Sequence[Turn]) -> list[FileEdit]:
    """List the agent's edits that the first undo may have taken back. It can span several turns."""
    work, first_undo = chain[:2]
    turns = tx.overview.turns(work.session)
    spanned = [turn for turn in turns if work.number <= turn.number < first_undo.number]
    own = {turn.number for turn in spanned if not turn.undoes}
    return [edit for edit in tx.turns.edits(work.session) if edit.turn in own]


def _closings_while_present(tx: Transaction, chain: Sequence[Turn]) -> list[int]:
    """List when the session's change was passed or waived, while this work was in the files."""
    periods = list(zip(chain[::2], chain[1::2], strict=True))
    return [
        review.at
        for review in tx.gates.reviews(chain[0].session)
        if review.reason in CLOSING
        and any(came.started_at <= review.at <= went.started_at for came, went in periods)
    ]
