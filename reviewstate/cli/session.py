"""`reviewstate session`."""

from typing import Annotated, Any

import typer

from reviewstate.cli import context, values
from reviewstate.cli.context import Id, Json, Limit, set_up_drafts
from reviewstate.cli.output import limited, listing, show, warn
from reviewstate.core import limits
from reviewstate.core.records import STATES, Session
from reviewstate.core.text import jsontext
from reviewstate.core.text.jsontext import Object
from reviewstate.core.text.strings import one_line
from reviewstate.store.db.database import Store
from reviewstate.store.repositories.sessions import edited
from reviewstate.system import paths
from reviewstate.workspace.overview import session_json

app = typer.Typer(
    name="session", help="Create, list and change sessions, and keep state for your hooks."
)
app.add_typer(values.app)

Name = Annotated[str | None, typer.Option(help="A short name to address it by.")]
Title = Annotated[str | None, typer.Option(help="One line on what it is for.")]
Brief = Annotated[str | None, typer.Option(help="The task; - reads stdin.")]
Role = Annotated[str | None, typer.Option(help="The role that works in it.")]
Driver = Annotated[str | None, typer.Option(help="The agent host that runs it.")]
Model = Annotated[str | None, typer.Option(help="The model that runs it.")]
Blueprint = Annotated[str | None, typer.Option(help="The blueprint it follows.")]
Owner = Annotated[str | None, typer.Option(help="Whose it is: text, or a JSON object.")]
Modules = Annotated[
    list[str] | None,
    typer.Option(
        "--module", metavar="ID[=DIR]", help="A draft module: new, or a copy of DIR. Repeatable."
    ),
]


def _fields(**given: Any) -> Object:
    fields = {key: value for key, value in given.items() if value is not None}
    if "brief" in fields:
        fields["brief"] = context.text_argument(fields["brief"], limits.VALUE)
    if fields.get("owner", "").lstrip().startswith("{"):
        fields["owner"] = jsontext.parse(fields["owner"], "--owner")
    return fields


def _show(store: Store, session: Session, as_json: bool, text: str | None = None) -> None:
    data = session_json(store, context.config(), session)
    show(data, as_json, text or _describe(data))


def _describe(data: Object) -> str:
    hidden = ("driver", "modules", "next")
    facts = [
        (k.replace("_", " "), v)
        for k, v in data.items()
        if k not in hidden and v not in (None, "", {})
    ]
    for module in data["modules"]:
        standing = "approved" if module["approved"] else "not approved"
        facts.append(("module", f"{module['id']} ({standing}) {module['path']}"))
    if turn := data["next"]:
        how = "may start unattended" if turn["unattended"] else "waits for a person"
        facts.append(
            ("next", f"{turn['role'] or 'anyone'} ({turn['kind']}; {how}): {turn['reason'] or ''}")
        )
    return "\n".join(
        f"{key:<14}{one_line(value if isinstance(value, str) else jsontext.dump(value), 2000)}"
        for key, value in facts
    )


@app.command()
def create(
    id: Annotated[str | None, typer.Option(help="Any text. Default: a new UUID.")] = None,
    name: Name = None,
    title: Title = None,
    brief: Brief = None,
    role: Role = None,
    driver: Driver = None,
    model: Model = None,
    blueprint: Blueprint = None,
    owner: Owner = None,
    modules: Modules = None,
    as_json: Json = False,
) -> None:
    """Create a session, and print its id."""
    fields = _fields(name=name, title=title, brief=brief, role=role, host=driver, model=model)
    fields |= _fields(blueprint=blueprint, owner=owner, cwd=paths.cwd())
    with context.open_store() as store:
        if modules:
            from reviewstate.workspace.modules import create_with_modules, parse_request

            session = create_with_modules(store, id, fields, [*map(parse_request, modules)])
            set_up_drafts(store, session.id)
        else:
            with store.transaction() as tx:
                session = tx.sessions.create(id, **fields)
        _show(store, session, as_json, session.id)


@app.command("list")
def list_sessions(
    all: Annotated[bool, typer.Option("--all", help="Include archived sessions.")] = False,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """List sessions by latest activity."""
    config = context.config()
    with context.open_store() as store:

        def fetch(most: int | None) -> list[Session]:
            with store.read() as tx:
                return tx.sessions.list(all=all, limit=most)

        rows = [
            session_json(store, config, s, with_next=False) for s in limited(fetch, limit, as_json)
        ]
    columns = ["id", "name", "state", "updated_at", *(["archived_at"] if all else []), "title"]
    listing(rows, as_json, columns, "no sessions yet")


@app.command("show")
def show_session(id: Id, as_json: Json = False) -> None:
    """Show a session, its modules, and who continues."""
    with context.open_store() as store:
        with store.read() as tx:
            session = tx.sessions.show(id)
        _show(store, session, as_json)


@app.command()
def update(
    id: Id,
    name: Name = None,
    title: Title = None,
    brief: Brief = None,
    role: Role = None,
    driver: Driver = None,
    model: Model = None,
    blueprint: Blueprint = None,
    owner: Owner = None,
    modules: Modules = None,
    state: Annotated[str | None, typer.Option(help=f"One of {', '.join(STATES[:-1])}.")] = None,
    auto_continue: Annotated[
        bool | None, typer.Option(help="Whether a handoff may start the next turn unattended.")
    ] = None,
    resume_id: Annotated[
        list[str] | None,
        typer.Option(metavar="DRIVER=ID", help="How a driver resumes it. Repeatable."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Change a session."""
    fields = _fields(name=name, title=title, brief=brief, role=role, host=driver, model=model)
    fields |= _fields(blueprint=blueprint, owner=owner, state=state, auto_continue=auto_continue)
    if not all("=" in pair for pair in resume_id or ()):
        raise typer.BadParameter("write it as DRIVER=ID.", param_hint="--resume-id")
    resume_ids = dict(pair.split("=", 1) for pair in resume_id or ())
    with context.open_store() as store:
        if modules:
            from reviewstate.workspace.modules import add_modules, parse_request

            with store.read() as tx:  # a bad field must be refused before a module is added
                edited(tx.sessions.show(id), fields)
            add_modules(store, id, [*map(parse_request, modules)])
            set_up_drafts(store, context.session_id(store, id))
        with store.transaction() as tx:
            session = tx.sessions.update(
                id, **fields, resume_ids=tx.sessions.show(id).resume_ids | resume_ids
            )
        _show(store, session, as_json)


def _change(id: str, action: str, done: str, as_json: bool) -> None:
    with context.open_store() as store:
        with store.transaction() as tx:
            session = getattr(tx.sessions, action)(id)
        _show(store, session, as_json, f"{done} {session.id}")


@app.command()
def archive(id: Id, as_json: Json = False) -> None:
    """Hide a session from the list, and keep it from prune."""
    _change(id, "archive", "Archived", as_json)


@app.command()
def reject(id: Id, as_json: Json = False) -> None:
    """Turn a session's work down, and archive it."""
    _change(id, "reject", "Rejected", as_json)


@app.command()
def restore(id: Id, as_json: Json = False) -> None:
    """Undo archive and reject."""
    _change(id, "restore", "Restored", as_json)


@app.command()
def accept(id: Id, as_json: Json = False) -> None:
    """Record that a session's work was taken out."""
    from reviewstate.mail.caller import require_person
    from reviewstate.workspace import approval, modules

    with context.open_store() as store:
        require_person(store, "accept a session", may_name_session=True)
        session = approval.accept(store, id)
        with store.read() as tx:
            drafts = tx.workspaces.modules(session.id)
        for module in (m for m in drafts if not modules.is_applied_to_source(store, session.id, m)):
            warn(
                f"{module.source} differs from the draft of {module.id}, which prune may now remove"
            )
        _show(store, session, as_json, f"Accepted {session.id}")


@app.command()
def delete(
    id: Id,
    purge: Annotated[
        bool, typer.Option("--purge", help="Remove its record and transcript too.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Delete a session and its workspace, keeping an unlisted record and the transcript."""
    from reviewstate.upkeep.prune import delete_session

    with context.open_store() as store:
        session, problems = delete_session(store, id, purge)
        for problem in problems:
            warn(problem)
        _show(store, session, as_json, f"{'Purged' if purge else 'Deleted'} {session.id}")
