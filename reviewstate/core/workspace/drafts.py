"""The records of a workspace, and the rules for its names and its approval line."""

import json
import re
from collections.abc import Collection, Container
from typing import NamedTuple

from reviewstate.core.errors import InputError
from reviewstate.core.text.strings import byte_length, clean
from reviewstate.core.times import iso

KEPT_CHECKPOINTS = 24
# What checkpoints are called that nobody has labelled.
STARTING_POINT = "the starting point"
AFTER_A_TURN = "after a turn"
ON_REQUEST = "on request"
UNLABELLED = (STARTING_POINT, AFTER_A_TURN, ON_REQUEST, "")
# The number of the restored checkpoint follows.
BEFORE_RESTORING = "before restoring "

_NAME_LENGTH = 128
_NAME_BYTES = 255
_MODULE_ID = r"[a-z][a-z0-9]*+(?:[.-][a-z0-9]++)*"
_STATUS = r"""(?m)^status:[ \t]*+(["']?)(?P<value>[^\s#"']*+)\1(?=[ \t]*+(?:#|\r?$))"""
# How PNG, JPEG, GIF and WebP files start.
_IMAGE = rb"(?s)\x89PNG\r\n\x1a\n|\xff\xd8\xff|GIF8[79]a|RIFF.{4}WEBP"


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


class Tree(NamedTuple):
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
    candidates = [
        checkpoint
        for checkpoint in unlabelled
        if checkpoint not in pinned and checkpoint.sequence not in keep
        if _priority(checkpoint) <= _priority(stored[-1])
    ]
    return sorted(candidates, key=_priority)[:excess]


def _priority(checkpoint: Checkpoint) -> int:
    if checkpoint.label == AFTER_A_TURN:
        return 0
    if checkpoint.label.startswith(BEFORE_RESTORING):
        return 1  # it may be the only copy of what a restore overwrote
    return 2


def module_directory(module_id: str) -> str:
    """Name the directory of a module's draft, or refuse a malformed id."""
    if len(module_id) > _NAME_LENGTH or not re.fullmatch(_MODULE_ID, module_id):
        raise InputError(
            f"{module_id[:80]!r} is not a module id: use a lower-case dotted name like sales.orders"
        )
    return module_id.removesuffix(".core").replace(".", "-")


def is_segment(name: str) -> bool:
    """Tell whether `name` is one component of a path."""
    return name not in ("", ".", "..") and not re.search(r"[/\0]", name)


def is_inner_path(path: str) -> bool:
    """Tell whether a relative path stays below its root, and out of `.git`."""
    return all(is_segment(part) and part.lower() != ".git" for part in path.split("/"))


def approve_spec(spec: bytes, where: str) -> bytes:
    """Set the top-level status to approved, and keep every other byte."""
    encoding = json.detect_encoding(spec)
    try:
        text = spec.decode(encoding, "surrogateescape")
        line = _status_line(text, where)
        colon = line.start() + len("status")
        colon_start, colon_end, value_start, value_end = (
            len(text[:index].encode(encoding, "surrogateescape"))
            for index in (colon, colon + 1, *line.span("value"))
        )
    except UnicodeError:
        raise InputError(f"{where} is not text") from None
    # Encoding would give this machine's byte order. The file's own colon shows the one to keep.
    template = spec[colon_start:colon_end]
    value = b"".join(template.replace(b":", letter.encode()) for letter in _approved_value(line))
    return spec[:value_start] + value + spec[value_end:]


def _status_line(text: str, where: str) -> re.Match[str]:
    found = list(re.finditer(_STATUS, text))
    if len(found) != 1:
        raise InputError(f"{where} needs exactly one top-level line like `status: draft`")
    return found[0]


def _approved_value(line: re.Match[str]) -> str:
    """Add the spaces that YAML needs after a colon and before a comment."""
    value = "approved"
    if line.string.endswith(":", 0, line.start("value")):
        value = " " + value
    if line.string.startswith("#", line.end("value")):
        value += " "
    return value


def attachment_kind(data: bytes) -> str:
    """Tell an "image" from any other "file" by its first bytes."""
    if re.match(_IMAGE, data):
        return "image"
    return "file"


def attachment_name(given: str, taken: Collection[str]) -> str:
    """Make a safe file name from `given`, numbered if that name is taken."""
    stem, extension = _split_extension(_safe_name(given))
    stem = stem.strip(".-") or "attachment"
    # Compared without case, as macOS compares the copies.
    used = {other.casefold() for other in taken}
    name = _shortened(stem, extension)
    number = 1
    while name.casefold() in used:
        number += 1
        name = _shortened(stem, f"-{number}{extension}")
    return name


def _safe_name(given: str) -> str:
    import unicodedata

    name = unicodedata.normalize("NFC", clean(given)).replace("\\", "/").rpartition("/")[2]
    safe = (c if unicodedata.category(c)[0] in "LMN" or c in "._" else "-" for c in name)
    return re.sub(r"([-.])\1+", r"\1", "".join(safe))


def _split_extension(name: str) -> tuple[str, str]:
    """Unlike `os.path.splitext`, take all of `.env` and `.tar.gz` for the extension."""
    match = re.search(r"(?:\.tar)?\.[^.]{1,16}$", name)
    if match is None:
        return name, ""
    return name[: match.start()], match[0]


def _shortened(stem: str, ending: str) -> str:
    stem = stem[: _NAME_LENGTH - len(ending)]
    while byte_length(stem + ending) > _NAME_BYTES:
        stem = stem[:-1]
    return stem + ending
