"""`reviewstate module`."""

from typing import Annotated

import typer

from reviewstate.cli import context
from reviewstate.cli.context import Json, SessionOption
from reviewstate.cli.output import show, warn
from reviewstate.cli.patches import show_patch
from reviewstate.core.workspace.drafts import Module
from reviewstate.mail.caller import require_person
from reviewstate.store.db.database import Store
from reviewstate.workspace import approval, modules
from reviewstate.workspace.overview import module_json

app = typer.Typer(name="module", help="Draft modules: isolated copies to work in and approve.")

Name = Annotated[str | None, typer.Argument(metavar="[ID]", help="Default: the primary module.")]


def _show(
    store: Store, session_id: str, module: Module, as_json: bool, text: str | None = None
) -> None:
    data = module_json(store, context.config(), session_id, module)
    show(data, as_json, text or data["path"])


@app.command()
def add(
    module: Annotated[
        str, typer.Argument(metavar="ID[=DIR]", help="A new module, or a copy of DIR.")
    ],
    session: SessionOption = None,
    as_json: Json = False,
) -> None:
    """Add a module to a session, and print where its draft is."""
    with context.open_store() as store:
        session_id = context.session_id(store, session)
        (added,) = modules.add_modules(store, session_id, [modules.parse_request(module)])
        context.set_up_drafts(store, session_id)
        _show(store, session_id, added, as_json)


@app.command()
def approve(name: Name = None, session: SessionOption = None, as_json: Json = False) -> None:
    """Approve a module's specification exactly as it now reads."""
    with context.open_store() as store:
        require_person(store, "approve a module", may_name_session=True)
        session_id = context.session_id(store, session)
        module = approval.approve(store, context.config(), session_id, name)
        _show(store, session_id, module, as_json, f"Approved {module.id}")


@app.command()
def request_changes(
    comment: Annotated[str, typer.Option(metavar="TEXT", help="What should change.")],
    name: Name = None,
    session: SessionOption = None,
    as_json: Json = False,
) -> None:
    """Send a module back, and withdraw its approval."""
    with context.open_store() as store:
        require_person(store, "request changes", may_name_session=True)
        session_id = context.session_id(store, session)
        module = approval.request_changes(store, session_id, name, comment)
        _show(store, session_id, module, as_json, f"Requested changes to {module.id}")


@app.command()
def diff(name: Name = None, session: SessionOption = None, as_json: Json = False) -> None:
    """Print a draft's changes as a patch, with paths relative to the module."""
    with context.open_store() as store:
        session_id = context.session_id(store, session)
        with store.read() as tx:
            module = tx.workspaces.module(session_id, name)
            others = [other.id for other in tx.workspaces.modules(session_id)[1:]]
        if name is None and others:
            warn(f"this is {module.id} alone; the session also has {', '.join(others)}")
        changes = modules.module_changes(store, session_id, module)
    show_patch(changes, as_json)
