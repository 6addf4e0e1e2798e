"""The records of a workspace, and the rules for its names and its approval line."""

import re
from collections.abc import Collection, Container
from typing import NamedTuple

from reviewstate.core.errors import InputError
from reviewstate.core.text.strings import byte_length, clean, encoding_of
from reviewstate.core.times import iso

KEPT_CHECKPOINTS = 24
# The labels of the checkpoints that nobody asked for.
AFTER_A_TURN = "after a turn"
BEFORE_RESTORING = "before restoring "
_NAME_LENGTH = 128
_NAME_BYTES = 255
_MODULE_ID = r"[a-z][a-z0-9]*+(?:[.-][a-z0-9]++)*"
_STATUS = r"""(?m)^(status:[ \t]*+)(["']?)([^\s#"']*+)\2(?=[ \t]*+(?:#|\r?$))"""
_IMAGES = (b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff", b"GIF87a", b"GIF89a")


class Module(NamedTuple):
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
    sequence: int
    at: int
    label: str
    role: str | None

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
    """The checkpoints that make way for the last one, which is new.

    The first stays, and an automatic one never displaces one that was asked for.
    """
    newest = _worth(stored[-1])
    candidates = [c for c in stored[1:-1] if c.sequence not in keep and _worth(c) <= newest]
    return sorted(candidates, key=_worth)[: max(0, len(stored) - KEPT_CHECKPOINTS)]


def _worth(checkpoint: Checkpoint) -> int:
    if checkpoint.label == AFTER_A_TURN:
        return 0
    # It may be the only copy of what a restore overwrote.
    return 1 if checkpoint.label.startswith(BEFORE_RESTORING) else 2


def module_directory(module_id: str) -> str:
    if len(module_id) > _NAME_LENGTH or not re.fullmatch(_MODULE_ID, module_id):
        raise InputError(
            f"{module_id[:80]!r} is not a module id: use a lower-case dotted name like sales.orders"
        )
    return module_id.removesuffix(".core").replace(".", "-")


def is_segment(name: str) -> bool:
    return name not in ("", ".", "..") and "/" not in name and "\0" not in name


def is_inner_path(path: str) -> bool:
    return all(is_segment(part) and part.lower() != ".git" for part in path.split("/"))


def approve_spec(spec: bytes, where: str) -> bytes:
    """Set the top-level status to approved, and keep every other byte."""
    encoding, skip = encoding_of(spec[:4])
    errors = "surrogateescape" if encoding == "utf-8" else "surrogatepass"
    try:
        text = spec[skip:].decode(encoding, errors)
    except UnicodeDecodeError:
        raise InputError(f"{where} is not text") from None
    found = list(re.finditer(_STATUS, text))
    if len(found) != 1:
        raise InputError(f"{where} needs exactly one top-level line like `status: draft`")
    line = found[0]
    value = "approved" if line[1] != "status:" or line[2] else " approved"
    gap = " " if text[line.end(3) : line.end(3) + 1] == "#" else ""
    text = text[: line.start(3)] + value + gap + text[line.end(3) :]
    return spec[:skip] + text.encode(encoding, errors)


def attachment_kind(data: bytes) -> str:
    is_webp = data[:4] == b"RIFF" and data[8:12] == b"WEBP"
    return "image" if data.startswith(_IMAGES) or is_webp else "file"


def attachment_name(given: str, taken: Collection[str]) -> str:
    import unicodedata

    name = unicodedata.normalize("NFC", clean(given)).replace("\\", "/").rpartition("/")[2]
    safe = (c if unicodedata.category(c)[0] in "LMN" or c in "._" else "-" for c in name)
    name = re.sub(r"([-.])\1+", r"\1", "".join(safe))
    stem, dot, extension = name.rpartition(".")
    if not dot or not 0 < len(extension) <= 16:
        stem, dot, extension = name, "", ""
    if stem.endswith(".tar"):
        stem, extension = stem.removesuffix(".tar"), f"tar.{extension}"
    stem = stem.strip(".-") or "attachment"
    # Compared without case, as macOS compares the copies.
    used = {other.casefold() for other in taken}
    number = 1
    while True:
        ending = f"{f'-{number}' if number > 1 else ''}{dot}{extension}"
        start = stem[: _NAME_LENGTH - len(ending)]
        while byte_length(start + ending) > _NAME_BYTES:
            start = start[:-1]
        if (start + ending).casefold() not in used:
            return start + ending
        number += 1
