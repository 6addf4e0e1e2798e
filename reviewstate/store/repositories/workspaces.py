"""A session's modules, checkpoints and attachments."""

import json
import os
from collections.abc import Container, Iterable, Sequence

from reviewstate.core.errors import InputError
from reviewstate.core.workspace.drafts import (
    Attachment,
    Checkpoint,
    Module,
    Tree,
    checkpoints_to_evict,
)
from reviewstate.store.db import sql
from reviewstate.store.db.transaction import Repository


class Workspaces(Repository):
    def modules(self, session_id: str) -> list[Module]:
        """The primary module first."""
        return [Module(*row) for row in self._db.rows(sql.MODULE_LIST, session=session_id)]

    def module(self, session_id: str, name: str | None) -> Module:
        """The module with this id or directory; without a name, the primary one."""
        modules = self.modules(session_id)
        if not modules:
            raise InputError(f"session {session_id} has no modules: see `reviewstate module add`")
        named = [m for m in modules if m.id == name] or [m for m in modules if m.directory == name]
        if name is not None and not named:
            known = ", ".join(module.id for module in modules)
            raise InputError(f"session {session_id} has no module {name!r}; it has {known}")
        return (named or modules)[0]

    def check_module_name(self, session_id: str, name: str) -> None:
        """In a session without drafts, a module is just the writer's label."""
        if self.modules(session_id):
            self.module(session_id, name)

    def save_module(self, session_id: str, module: Module) -> None:
        self._db.change(sql.MODULE_PUT, session=session_id, **module._asdict())
        self._tx.snapshots.release(module.base)

    def checkpoints(self, session_id: str) -> list[Checkpoint]:
        return [Checkpoint(*row) for row in self._db.rows(sql.CHECKPOINT_LIST, session=session_id)]

    def trees(self, session_id: str, sequence: int) -> list[Tree]:
        rows = self._db.rows(sql.TREE_LIST, session=session_id, sequence=sequence)
        return [
            Tree(module, snapshot, root and os.fsdecode(root), tuple(json.loads(ignored)))
            for module, snapshot, root, ignored in rows
        ]

    def add_checkpoint(
        self,
        session_id: str,
        checkpoint: Checkpoint,
        trees: Iterable[Tree],
        keep: Container[int] = (),
    ) -> None:
        """Store a checkpoint. Past the limit another goes, but none in `keep`."""
        self._db.change(sql.CHECKPOINT_ADD, session=session_id, **checkpoint._asdict())
        for tree in trees:
            root = tree.root and os.fsencode(tree.root)
            row = tree._asdict() | {"root": root, "ignored": json.dumps(tree.ignored)}
            self._db.change(sql.TREE_ADD, session=session_id, sequence=checkpoint.sequence, **row)
            self._tx.snapshots.release(tree.snapshot)
        for sequence in [
            c.sequence for c in checkpoints_to_evict(self.checkpoints(session_id), keep)
        ]:
            snapshots = [tree.snapshot for tree in self.trees(session_id, sequence)]
            self._db.change(sql.CHECKPOINT_REMOVE, session=session_id, sequence=sequence)
            self._tx.snapshots.release(*snapshots)

    def attachments(self, session_id: str) -> list[Attachment]:
        return [Attachment(*row) for row in self._db.rows(sql.ATTACHMENT_LIST, session=session_id)]

    def attachment(self, session_id: str, name: str) -> Attachment:
        for attachment in self.attachments(session_id):
            if attachment.name == name:
                return attachment
        raise InputError(f"session {session_id} has no attachment {name!r}: see `attachment add`")

    def check_attached(self, session_id: str, names: Sequence[str]) -> None:
        for name in names:
            self.attachment(session_id, name)

    def add_attachment(self, session_id: str, attachment: Attachment) -> None:
        self._db.change(sql.ATTACHMENT_ADD, session=session_id, **attachment._asdict())

    def remove_attachment(self, session_id: str, name: str) -> None:
        self._db.change(sql.ATTACHMENT_REMOVE, session=session_id, name=name)
