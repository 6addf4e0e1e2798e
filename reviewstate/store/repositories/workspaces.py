"""A session's modules, checkpoints and attachments."""

import json
import os
from collections.abc import Container, Iterable, Sequence

from reviewstate.model.checkpoints import (
    Attachment,
    Checkpoint,
    CheckpointTree,
    Module,
    checkpoints_to_evict,
)
from reviewstate.store import sql
from reviewstate.store.executor import Repository, Row, to_record
from reviewstate.store.repositories.snapshots import Snapshots
from reviewstate.util.errors import InputError


class Workspaces(Repository):
    """The rows that describe a session's drafts, checkpoints and attachments."""

    def modules(self, session_id: str) -> list[Module]:
        """List the session's modules, the primary one first."""
        return [
            to_record(Module, row) for row in self._db.rows(sql.MODULE_LIST, session=session_id)
        ]

    def module(self, session_id: str, name: str | None) -> Module:
        """Return the module with this id or directory; without a name, the primary one."""
        modules = self.modules(session_id)
        if not modules:
            raise InputError(f"session {session_id} has no modules: see `reviewstate module add`")
        if name is None:
            return modules[0]
        by_directory = {module.directory: module for module in modules}
        by_id = {module.id: module for module in modules}
        found = (by_directory | by_id).get(name)
        if found is None:
            known = ", ".join(by_id)
            raise InputError(f"session {session_id} has no module {name!r}; it has {known}")
        return found

    def check_module_name(self, session_id: str, name: str) -> None:
        """Refuse an unknown module. In a session without drafts, any name is just a label."""
        if self.modules(session_id):
            self.module(session_id, name)

    def save_module(self, session_id: str, module: Module) -> None:
        """Store a module, which from then on keeps its base snapshot."""
        self._db.change(sql.MODULE_PUT, session=session_id, **module._asdict())
        Snapshots(self._db).release(module.base)

    def checkpoints(self, session_id: str) -> list[Checkpoint]:
        """List the session's checkpoints, oldest first."""
        return [
            to_record(Checkpoint, row)
            for row in self._db.rows(sql.CHECKPOINT_LIST, session=session_id)
        ]

    def trees(self, session_id: str, sequence: int) -> list[CheckpointTree]:
        """List the directories that one checkpoint covers."""
        rows = self._db.rows(sql.TREE_LIST, session=session_id, sequence=sequence)
        return [_tree(row) for row in rows]

    def add_checkpoint(
        self,
        session_id: str,
        checkpoint: Checkpoint,
        trees: Iterable[CheckpointTree],
        keep: Container[int] = (),
    ) -> None:
        """Store a checkpoint. Past the limit, evict an old one whose number is not in `keep`."""
        self._db.change(sql.CHECKPOINT_ADD, session=session_id, **checkpoint._asdict())
        for tree in trees:
            root = os.fsencode(tree.root) if tree.root else None
            row = tree._asdict() | {"root": root, "ignored": json.dumps(tree.ignored)}
            self._db.change(sql.TREE_ADD, session=session_id, sequence=checkpoint.sequence, **row)
            Snapshots(self._db).release(tree.snapshot)
        for evicted in checkpoints_to_evict(self.checkpoints(session_id), keep):
            snapshots = [tree.snapshot for tree in self.trees(session_id, evicted.sequence)]
            self._db.change(sql.CHECKPOINT_REMOVE, session=session_id, sequence=evicted.sequence)
            Snapshots(self._db).release(*snapshots)

    def attachments(self, session_id: str) -> list[Attachment]:
        """List the session's attachments, oldest first."""
        return [
            to_record(Attachment, row)
            for row in self._db.rows(sql.ATTACHMENT_LIST, session=session_id)
        ]

    def attachment(self, session_id: str, name: str) -> Attachment:
        """Return the attachment with this name."""
        for attachment in self.attachments(session_id):
            if attachment.name == name:
                return attachment
        raise InputError(f"session {session_id} has no attachment {name!r}: see `attachment add`")

    def check_attached(self, session_id: str, names: Sequence[str]) -> None:
        """Refuse any name that is not one of the session's attachments."""
        for name in names:
            self.attachment(session_id, name)

    def add_attachment(self, session_id: str, attachment: Attachment) -> None:
        """Store an attachment whose content is stored already."""
        self._db.change(sql.ATTACHMENT_ADD, session=session_id, **attachment._asdict())

    def remove_attachment(self, session_id: str, name: str) -> None:
        """Forget an attachment. Prune collects its content."""
        self._db.change(sql.ATTACHMENT_REMOVE, session=session_id, name=name)


def _tree(row: Row) -> CheckpointTree:
    root = os.fsdecode(row["root"]) if row["root"] else None
    return to_record(CheckpointTree, row, root=root, ignored=tuple(json.loads(row["ignored"])))
