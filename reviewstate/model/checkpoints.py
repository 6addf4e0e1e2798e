"""The records of a session's drafts, checkpoints and attachments."""

import re
from collections.abc import Container
from typing import NamedTuple

from reviewstate.util.errors import InputError
from reviewstate.util.times import iso

KEPT_CHECKPOINTS = 24
# What checkpoints are called that nobody has labelled.
STARTING_POINT = "the starting point"
AFTER_A_TURN = "after a turn"
ON_REQUEST = "on request"
UNLABELLED = (STARTING_POINT, AFTER_A_TURN, ON_REQUEST, "")
# The label of the checkpoint that a restore takes first, followed by the restored one's number.
BEFORE_RESTORING = "before restoring "

LONGEST_NAME = 128
_MODULE_ID = r"[a-z][a-z0-9]*+(?:[.-][a-z0-9]++)*"


class Module(NamedTuple):
    """A draft directory in a session's workspace. `base` is the snapshot it started from."""

    id: str
    directory: str
    position: int
    kind: str
    source: str | None
    base: str
    approved_at: int | None = None
    spec_hash: str | None = None
    # Digests of the draft when it was accepted, and of its manifests at the last set-up.
    accepted: str | None = None
    manifests: str | None = None


class Checkpoint(NamedTuple):
    """A point that a session can go back to, numbered by its transcript entry."""

    sequence: int
    at: int
    label: str
    role: str | None

    @property
    def is_labelled(self) -> bool:
        """Whether someone gave it a name, and so wants it kept."""
        is_before_restore = re.fullmatch(f"{BEFORE_RESTORING}[0-9]+", self.label)
        return self.label not in UNLABELLED and not is_before_restore

    def to_json(self) -> dict[str, object]:
        """Return the checkpoint as commands print it."""
        return {
            "sequence": self.sequence,
            "at": iso(self.at),
            "label": self.label,
            "role": self.role,
        }


class CheckpointTree(NamedTuple):
    """One directory that a checkpoint covers: a module's draft, or the repository at `root`."""

    module: str
    snapshot: str
    root: str | None = None
    ignored: tuple[str, ...] = ()


class Attachment(NamedTuple):
    """A file that the person handed to a session."""

    name: str
    kind: str
    size: int
    added_at: int
    digest: str

    def to_json(self) -> dict[str, object]:
        """Return the attachment as commands print it."""
        return {
            "name": self.name,
            "kind": self.kind,
            "size": self.size,
            "added_at": iso(self.added_at),
            "digest": self.digest,
        }


def checkpoints_to_evict(stored: list[Checkpoint], keep: Container[int]) -> list[Checkpoint]:
    """Choose the checkpoints that make way for the last one, which is new.

    Labelled ones stay, and do not count. Of the others the first stays, and an automatic one never
    displaces one that was asked for.
    """
    unlabelled = [checkpoint for checkpoint in stored if not checkpoint.is_labelled]
    excess = max(0, len(unlabelled) - KEPT_CHECKPOINTS)
    pinned = (stored[0], stored[-1])
    candidates = []
    for checkpoint in unlabelled:
        if checkpoint in pinned or checkpoint.sequence in keep:
            continue
        if _priority(checkpoint) <= _priority(stored[-1]):
            candidates.append(checkpoint)
    return sorted(candidates, key=_priority)[:excess]


def _priority(checkpoint: Checkpoint) -> int:
    """Rank an unlabelled checkpoint. The lowest are evicted first."""
    if checkpoint.label == AFTER_A_TURN:
        return 0
    if checkpoint.label.startswith(BEFORE_RESTORING):
        return 1  # it may be the only copy of what a restore overwrote
    return 2


def module_directory(module_id: str) -> str:
    """Name the directory of a module's draft, or refuse a malformed id."""
    if len(module_id) > LONGEST_NAME or not re.fullmatch(_MODULE_ID, module_id):
        raise InputError(
            f"{module_id[:80]!r} is not a module id: use a lower-case dotted name like sales.orders"
        )
    return module_id.removesuffix(".core").replace(".", "-")
