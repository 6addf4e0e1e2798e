"""`reviewstate attachment`."""

import base64
from typing import Annotated

import typer

from reviewstate.cli import context
from reviewstate.cli.context import Json, Limit, SessionOption
from reviewstate.cli.output import limited, listing, show, write_data
from reviewstate.core import limits
from reviewstate.core.records import as_json as to_json
from reviewstate.core.text.jsontext import Object
from reviewstate.core.workspace.drafts import Attachment
from reviewstate.store.db.database import Store
from reviewstate.workspace import attachments

app = typer.Typer(name="attachment", help="Files and images handed to a session.")


def _json(store: Store, session_id: str, attachment: Attachment) -> Object:
    return {**to_json(attachment), "path": attachments.copy_of(store, session_id, attachment.name)}


@app.command()
def add(
    file: Annotated[str, typer.Argument(help="- reads stdin.")],
    session: SessionOption = None,
    name: Annotated[str | None, typer.Option(help="Default: the file's name.")] = None,
    as_json: Json = False,
) -> None:
    """Attach a file, and print the name it got."""
    data = context.read_input(file, limits.ATTACHMENT)
    with context.open_store() as store:
        session_id = context.session_id(store, session)
        added = attachments.attach(store, session_id, name or file, data)
        show(_json(store, session_id, added), as_json, added.name)


@app.command("list")
def list_attachments(
    session: SessionOption = None, limit: Limit = None, as_json: Json = False
) -> None:
    """List a session's attachments."""
    with context.open_store() as store:
        session_id = context.session_id(store, session)
        with store.read() as tx:
            found = tx.workspaces.attachments(session_id)
        rows = [
            _json(store, session_id, a) for a in limited(lambda most: found[:most], limit, as_json)
        ]
    listing(rows, as_json, ["name", "kind", "size", "added_at"], "no attachments")


@app.command()
def get(name: str, session: SessionOption = None, as_json: Json = False) -> None:
    """Write an attachment's content to stdout; with --json, as base64."""
    with context.open_store() as store:
        data = attachments.attachment_content(store, context.session(store, session), name)
    if as_json:
        show(
            {"name": name, "size": len(data), "base64": base64.b64encode(data).decode()}, True, None
        )
    else:
        write_data(data)


@app.command()
def remove(name: str, session: SessionOption = None, as_json: Json = False) -> None:
    """Remove an attachment."""
    with context.open_store() as store:
        removed = attachments.detach(store, context.session(store, session), name)
    show(removed, as_json, f"Removed {removed.name}")
