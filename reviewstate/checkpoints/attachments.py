"""Files and images that the person hands to a session."""

import os
import re
import unicodedata
from collections.abc import Collection
from typing import NamedTuple

from reviewstate.checkpoints.layout import open_session, workspace_of
from reviewstate.context import Context
from reviewstate.model.checkpoints import LONGEST_NAME, Attachment
from reviewstate.store.database import Store
from reviewstate.store.repositories.snapshots import pack
from reviewstate.util import clock, files, limits
from reviewstate.util.errors import InputError
from reviewstate.util.hashing import digest
from reviewstate.util.jsontext import Object
from reviewstate.util.paging import Page, first
from reviewstate.util.strings import byte_length, clean
from reviewstate.vcs import writing
from reviewstate.vcs.directory import Directory

_NAME_BYTES = 255
# How PNG, JPEG, GIF and WebP files start.
_IMAGE = rb"(?s)\x89PNG\r\n\x1a\n|\xff\xd8\xff|GIF8[79]a|RIFF.{4}WEBP"


class AttachedFile(NamedTuple):
    """An attachment, and where an agent can read a copy of it."""

    attachment: Attachment
    path: str | None

    def to_json(self) -> Object:
        """Return the attachment as commands print it."""
        return {**self.attachment.to_json(), "path": self.path}


def add(context: Context, session: str | None, name: str, data: bytes) -> AttachedFile:
    """Attach data to a session, and copy it into the session's workspace.

    It is stored under `name`, or under a safe and unused name like it.
    """
    with context.open_store() as store:
        name_or_id = context.session(store, session)
        with store.read() as tx:
            session_id = open_session(tx, name_or_id).id
        attachment = save_attachment(store, session_id, name, data, clock.now())
        copy_attachments(store, session_id)
        return _with_copy(store, session_id, attachment)


def list_attachments(
    context: Context, session: str | None, limit: int | None
) -> Page[AttachedFile]:
    """List a session's attachments."""
    with context.open_store() as store:
        session_id = context.session_id(store, session)
        with store.read() as tx:
            page = first(tx.workspaces.attachments(session_id), limit)
        return Page([_with_copy(store, session_id, each) for each in page.items], page.cut_at)


def content(context: Context, session: str | None, name: str) -> bytes:
    """Return an attachment's content."""
    with context.open_store() as store:
        return _stored_content(store, context.session(store, session), name)


def remove(context: Context, session: str | None, name: str) -> Attachment:
    """Remove an attachment and its copy, and return what it was."""
    with context.open_store() as store:
        name_or_id = context.session(store, session)
        with store.transaction() as tx:
            session_id = open_session(tx, name_or_id).id
            attachment = tx.workspaces.attachment(session_id, name)
            tx.workspaces.remove_attachment(session_id, name)
        if _path_of_copy(store, session_id, name):
            writing.delete(workspace_of(store, session_id), f"attachments/{name}")
    return attachment


def save_attachment(store: Store, session_id: str, name: str, data: bytes, at: int) -> Attachment:
    """Store an attachment, under a safe name that the session does not have yet."""
    if not data:
        raise InputError(f"{name} is empty, so there is nothing to attach")
    packed = pack(data)
    content_digest = digest(data)
    with store.transaction() as tx:
        taken = [other.name for other in tx.workspaces.attachments(session_id)]
        if len(taken) >= limits.ATTACHMENTS:
            raise InputError(
                f"a session holds at most {limits.ATTACHMENTS} attachments: remove one"
            )
        name = attachment_name(name, taken)
        attachment = Attachment(
            name=name, kind=_kind_of(data), size=len(data), added_at=at, digest=content_digest
        )
        tx.snapshots.add_content(content_digest, packed)
        tx.workspaces.add_attachment(session_id, attachment)
        tx.sessions.touch(session_id, at)
    return attachment


def copy_attachments(store: Store, session_id: str) -> None:
    """Put copies where an agent in the draft workspace can read them."""
    workspace = workspace_of(store, session_id)
    if not files.is_real_directory(workspace):
        return
    with store.read() as tx:
        names = [attachment.name for attachment in tx.workspaces.attachments(session_id)]
    for name in names:
        if not _path_of_copy(store, session_id, name):
            data = _stored_content(store, session_id, name)
            writing.place(workspace, f"attachments/{name}", 0o100600, data)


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


def _stored_content(store: Store, session: str, name: str) -> bytes:
    """Return the bytes of an attachment."""
    with store.read() as tx:
        attachment = tx.workspaces.attachment(tx.sessions.show(session).id, name)
        return tx.snapshots.content(attachment.digest) or b""


def _with_copy(store: Store, session_id: str, attachment: Attachment) -> AttachedFile:
    return AttachedFile(attachment, _path_of_copy(store, session_id, attachment.name))


def _path_of_copy(store: Store, session_id: str, name: str) -> str | None:
    """Return the path of an attachment's copy in the workspace, if there is one."""
    workspace = workspace_of(store, session_id)
    if not files.is_real_directory(workspace):
        return None
    if Directory(workspace).lstat(f"attachments/{name}") is None:
        return None
    return os.path.join(workspace, "attachments", name)


def _kind_of(data: bytes) -> str:
    """Tell an "image" from any other "file" by its first bytes."""
    if re.match(_IMAGE, data):
        return "image"
    return "file"


def _safe_name(given: str) -> str:
    """Take the last part of a path, with a hyphen in place of each unsafe character."""
    path = unicodedata.normalize("NFC", clean(given)).replace("\\", "/")
    name = path.rpartition("/")[2]
    safe = "".join(character if _is_safe(character) else "-" for character in name)
    return re.sub(r"([-.])\1+", r"\1", safe)


def _is_safe(character: str) -> bool:
    is_letter_mark_or_number = unicodedata.category(character).startswith(("L", "M", "N"))
    return is_letter_mark_or_number or character in "._"


def _split_extension(name: str) -> tuple[str, str]:
    """Split a name into its stem and its extension.

    Unlike `os.path.splitext`, this takes all of `.env` and `.tar.gz` for the extension.
    """
    match = re.search(r"(?:\.tar)?\.[^.]{1,16}$", name)
    if match is None:
        return name, ""
    return name[: match.start()], match[0]


def _shortened(stem: str, ending: str) -> str:
    stem = stem[: LONGEST_NAME - len(ending)]
    while byte_length(stem + ending) > _NAME_BYTES:
        stem = stem[:-1]
    return stem + ending
