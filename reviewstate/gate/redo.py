"""Work that is undone before it has passed. If another undo brings it back, it is open again."""

from collections.abc import Iterator, Sequence

from reviewstate.gate import lifecycle
from reviewstate.model.turns import FileEdit
from reviewstate.store.database import Store
from reviewstate.turns import locate
from reviewstate.turns.undo import Undone
from reviewstate.turns.versions import Versions, by_path, by_root
from reviewstate.vcs.git import Git


def follow_undo(store: Store, undone: Undone) -> list[FileEdit]:
    """Note which unreviewed edits an undo took away, and return those that it brought back."""
    with store.read() as tx:
        open_edits = tx.turns.open_edits(undone.session)
        undone_before = tx.turns.undone_while_open(undone.session)
    back = []
    for versions, edits in _by_file(store, undone_before, undone.files):
        if locate.on_disk(versions, edits):
            back += edits
    gone = []
    for versions, edits in _by_file(store, open_edits, undone.files):
        gone += [edit for edit in edits if not locate.on_disk(versions, [edit])]
    lifecycle.record_undo(store, gone, back)
    return back


def _by_file(
    store: Store, edits: Sequence[FileEdit], paths: Sequence[str]
) -> Iterator[tuple[Versions, list[FileEdit]]]:
    """Yield the edits of each of these files, with the versions of its workspace."""
    for root, own in by_root([edit for edit in edits if edit.path in paths]).items():
        versions = Versions(store, Git(root))
        for of_file in by_path(own).values():
            yield versions, of_file
