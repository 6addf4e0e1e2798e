"""Modules, checkpoints and attachments."""

from reviewstate.core.workspace.drafts import Attachment, Checkpoint, Module, Tree
from reviewstate.store.db.tables import attachments, checkpoint_trees, checkpoints, modules
from reviewstate.store.queries.shapes import add, get, put, remove

MODULE_LIST = get(modules, "session", columns=Module._fields).order_by("position")
MODULE_PUT = put(modules, ["session", *Module._fields])

CHECKPOINT_LIST = get(checkpoints, "session", columns=Checkpoint._fields).order_by("sequence")
CHECKPOINT_ADD = add(checkpoints, ["session", *Checkpoint._fields])
CHECKPOINT_REMOVE = remove(checkpoints, "session", "sequence")
TREE_LIST = get(checkpoint_trees, "session", "sequence", columns=Tree._fields)
TREE_ADD = add(checkpoint_trees, ["session", "sequence", *Tree._fields])

ATTACHMENT_LIST = get(attachments, "session", columns=Attachment._fields).order_by(
    "added_at", "name"
)
ATTACHMENT_ADD = add(attachments, ["session", *Attachment._fields])
ATTACHMENT_REMOVE = remove(attachments, "session", "name")
