"""Modules, checkpoints and attachments."""

from reviewstate.model.checkpoints import Attachment, Checkpoint, CheckpointTree, Module
from reviewstate.store.queries.shapes import add, get, put, remove
from reviewstate.store.tables import attachments, checkpoint_trees, checkpoints, modules

MODULE_LIST = get(modules, "session", columns=Module._fields).order_by("position")
MODULE_PUT = put(modules, ["session", *Module._fields])

CHECKPOINT_LIST = get(checkpoints, "session", columns=Checkpoint._fields).order_by("sequence")
CHECKPOINT_ADD = add(checkpoints, ["session", *Checkpoint._fields])
CHECKPOINT_REMOVE = remove(checkpoints, "session", "sequence")
TREE_LIST = get(checkpoint_trees, "session", "sequence", columns=CheckpointTree._fields)
TREE_ADD = add(checkpoint_trees, ["session", "sequence", *CheckpointTree._fields])

ATTACHMENT_LIST = get(attachments, "session", columns=Attachment._fields).order_by(
    "added_at", "name"
)
ATTACHMENT_ADD = add(attachments, ["session", *Attachment._fields])
ATTACHMENT_REMOVE = remove(attachments, "session", "name")
