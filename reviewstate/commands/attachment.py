"""Files and images handed to a session."""

from typing import NamedTuple

from reviewstate.commands.context import Context
from reviewstate.commands.page import Page, first
from reviewstate.core.text.jsontext import Object
from reviewstate.core.workspace.drafts import Attachment
from reviewstate.store.db.database import Store
from reviewstate.workspace import attachments


class AttachedFile(NamedTuple):
    """An attachment, and where an agent can read a copy of it."""

    attachment: Attachment
    path: str | None

    def to_json(self) -> Object:
        """Return the attachment as commands print it."""
        return {**self.attachment.to_json(), "path": self.path}


def add(context: Context, session: str | None, name: str, data: bytes) -> AttachedFile:
    """Attach data under `name`, or under a safe and unused name like it."""
    with context.open_store() as store:
        session_id = context.session_id(store, session)
        added = attachments.attach(store, session_id, name, data)
        return _with_copy(store, session_id, added)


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
        return attachments.attachment_content(store, context.session(store, session), name)


def remove(context: Context, session: str | None, name: str) -> Attachment:
    """Remove an attachment, and return what it was."""
    with context.open_store() as store:
        return attachments.detach(store, context.session(store, session), name)


def _with_copy(store: Store, session_id: str, attachment: Attachment) -> AttachedFile:
    return AttachedFile(attachment, attachments.copy_of(store, session_id, attachment.name))
