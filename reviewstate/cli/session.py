"""`reviewstate session`."""

import sys
from typing import Annotated, Any

import typer

from reviewstate.cli import turns, values
from reviewstate.cli.inputs import one_session, text_option
from reviewstate.cli.layout import fit, flat, screen_width, wrapped
from reviewstate.cli.options import Id, IdOption, Invocation, Json, Limit
from reviewstate.cli.output import UsageError, listing, row_limit, show, warn_if_cut, when, write
from reviewstate.cli.summary import describe_commit, describe_listed, describe_size
from reviewstate.model.handoff import NextTurn
from reviewstate.model.records import STATES
from reviewstate.records import sessions as commands
from reviewstate.records.sessions import SessionDetails, SessionSummary
from reviewstate.reports.summary import Summary
from reviewstate.util import jsontext, limits
from reviewstate.util.paging import Page
from reviewstate.util.strings import one_line

app = typer.Typer(
    name="session", help="Create, list and change sessions, and keep state for your hooks."
)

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

_LABEL_WIDTH = 14
_PROSE = ("title", "brief")
_MOST_ITEMS = 20
_ANSWER_LINES = 30


app.add_typer(values.app)


app.add_typer(turns.session_app)


@app.command()
def create(
    ctx: Invocation,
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
    fields = commands.Fields(
        name=name,
        title=title,
        brief=text_option(brief, limits.VALUE),
        role=role,
        host=driver,
        model=model,
        blueprint=blueprint,
        owner=_parse_owner(owner),
    )
    session = commands.create(ctx.obj, id, fields, modules=modules or ())
    show(session, as_json, session.id)


@app.command("list")
def list_sessions(
    ctx: Invocation,
    since: Annotated[
        str | None, typer.Option(metavar="D", help="Active since a date, or such as 7d.")
    ] = None,
    project: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="Only this project: a directory in it, or its name."),
    ] = None,
    host: Annotated[str | None, typer.Option(metavar="H", help="Only this host's.")] = None,
    state: Annotated[
        str | None, typer.Option(metavar="S", help=f"One of {', '.join(commands.LISTED_STATES)}.")
    ] = None,
    subagents: Annotated[bool, typer.Option("--subagents", help="Include subagents.")] = False,
    all: Annotated[bool, typer.Option("--all", help="Include archived sessions.")] = False,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """List sessions by latest activity."""
    filters = commands.SessionFilters(
        since=since, project=project, host=host, state=state, archived=all, subagents=subagents
    )
    page = commands.list_sessions(ctx.obj, filters, row_limit(limit, as_json))
    extra = []
    if all:
        extra.append("archived_at")
    if subagents:
        extra.append("parent")
    is_narrowed = any((since, project, host, state))
    show_sessions(page, as_json, extra, "no session matches" if is_narrowed else "no sessions yet")


@app.command("show")
def show_session(
    ctx: Invocation, id: Id = None, session: IdOption = None, as_json: Json = False
) -> None:
    """Show what a session did, its last answer, and the command that resumes it."""
    found = commands.show(ctx.obj, one_session(id, session))
    show(found, as_json, describe(found))


@app.command()
def update(
    ctx: Invocation,
    id: Id = None,
    session: IdOption = None,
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
    fields = commands.Fields(
        name=name,
        title=title,
        brief=text_option(brief, limits.VALUE),
        role=role,
        host=driver,
        model=model,
        blueprint=blueprint,
        owner=_parse_owner(owner),
        state=state,
        auto_continue=auto_continue,
    )
    resume_ids = _parse_resume_ids(resume_id or [])
    found = commands.update(
        ctx.obj, one_session(id, session), fields, resume_ids=resume_ids, modules=modules or ()
    )
    show(found, as_json, describe(found))


@app.command()
def archive(
    ctx: Invocation, id: Id = None, session: IdOption = None, as_json: Json = False
) -> None:
    """Hide a session from the list, and keep it from prune."""
    found = commands.archive(ctx.obj, one_session(id, session))
    show(found, as_json, f"Archived {found.id}")


@app.command()
def reject(ctx: Invocation, id: Id = None, session: IdOption = None, as_json: Json = False) -> None:
    """Turn a session's work down, and archive it."""
    found = commands.reject(ctx.obj, one_session(id, session))
    show(found, as_json, f"Rejected {found.id}")


@app.command()
def restore(
    ctx: Invocation, id: Id = None, session: IdOption = None, as_json: Json = False
) -> None:
    """Undo archive and reject."""
    found = commands.restore(ctx.obj, one_session(id, session))
    show(found, as_json, f"Restored {found.id}")


@app.command()
def accept(ctx: Invocation, id: Id = None, session: IdOption = None, as_json: Json = False) -> None:
    """Record that a session's work was taken out."""
    found = commands.accept(ctx.obj, one_session(id, session))
    show(found, as_json, f"Accepted {found.id}")


@app.command()
def delete(
    ctx: Invocation,
    id: Id = None,
    session: IdOption = None,
    purge: Annotated[
        bool, typer.Option("--purge", help="Remove its record and transcript too.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Delete a session and its workspace, keeping an unlisted record and the transcript."""
    found = commands.delete(ctx.obj, one_session(id, session), purge=purge)
    done = "Purged" if purge else "Deleted"
    show(found, as_json, f"{done} {found.id}")


def _parse_owner(owner: str | None) -> str | jsontext.Object | None:
    if owner is not None and owner.lstrip().startswith("{"):
        return jsontext.parse_object(owner, "--owner")
    return owner


def _parse_resume_ids(pairs: list[str]) -> dict[str, str]:
    resume_ids = {}
    for pair in pairs:
        driver, equals, resume_id = pair.partition("=")
        if not equals:
            raise UsageError("write --resume-id as DRIVER=ID.")
        resume_ids[driver] = resume_id
    return resume_ids


def show_sessions(
    page: Page[SessionSummary], wants_json: bool, extra: list[str], empty: str
) -> None:
    """Print sessions: as blocks at a terminal, and elsewhere one a line with `extra` columns."""
    if page.items and not wants_json and sys.stdout.isatty():
        write(describe_listed([(each.session, each.running) for each in page.items]) + "\n")
        warn_if_cut(page.cut_at)
        return
    columns = ["id", "name", "state", "updated_at", *extra, "running", "host", "project", "title"]
    listing(page, wants_json, columns, empty=empty)


def describe(details: SessionDetails) -> str:
    """Return a line for each field that is set and each module, then the session's work."""
    summary = details.summary
    lines = []
    for key, value in _fields(details).items():
        lines += _field(key, value)
    for draft in summary.modules:
        standing = "approved" if draft.approved else "not approved"
        lines += _whole("module", f"{draft.module.id} ({standing}) {draft.path}")
    if details.next_turn:
        lines += _prose("next", one_line(_describe_turn(details.next_turn), 2000))
    return "\n".join(lines + _work(details.work))


def _fields(details: SessionDetails) -> dict[str, Any]:
    work = details.work
    fields = {**work.session.to_json(), "workspace": details.summary.workspace}
    fields |= {"title": work.session.title or work.task, "branch": work.branch}
    if work.running:
        fields["state"] += ", running"
    del fields["driver"]  # another name for the host
    if sys.stdout.isatty():  # a person is spared what is usual, or said twice
        if work.session.auto_continue:
            del fields["auto_continue"]
        if work.resume_command and len(work.session.resume_ids) == 1:
            del fields["resume_ids"]
        if work.session.cwd == work.session.project:
            del fields["cwd"]
    return {key: value for key, value in fields.items() if value not in (None, "", {})}


def _field(key: str, value: Any) -> list[str]:
    label = key.replace("_", " ")
    if not isinstance(value, str):
        return _prose(label, one_line(jsontext.dump(value), 2000))
    if key in _PROSE:
        return _prose(label, one_line(value, 2000))
    if key.endswith("_at") and sys.stdout.isatty():
        return _whole(label, f"{value[:19]}Z ({when(value)})")
    return _whole(label, value)


def _work(work: Summary) -> list[str]:
    lines = []
    if work.gate:
        reviewer = f" ({work.gate.reviewer})" if work.gate.reviewer else ""
        lines += _prose("gate", work.gate.text + reviewer)
    if work.files:
        files = _at_most([flat(file.path) for file in work.files], _MOST_ITEMS, "files")
        lines += _labelled("files", [describe_size(work), *files])
    commits = [fit(describe_commit(commit), _room()) for commit in reversed(work.commits)]
    lines += _labelled("commits", _at_most(commits, _MOST_ITEMS, "commits"))
    tokens = work.tokens
    if tokens.total:
        fresh = f"{tokens.input_tokens:,} in, {tokens.output_tokens:,} out"
        cached = f"cache: {tokens.cache_read_tokens:,} read, {tokens.cache_write_tokens:,} written"
        lines += _labelled("tokens", [f"{tokens.total:,} in all: {fresh}", cached])
    if work.last_answer:
        answer = wrapped(work.last_answer.strip(), _room())
        lines += _labelled("last answer", _at_most(answer, _ANSWER_LINES, "lines"))
    if work.resume_command:
        lines += _whole("resume", work.resume_command)
    return lines


def _describe_turn(turn: NextTurn) -> str:
    who = turn.role or "anyone"
    how = "may start unattended" if turn.unattended else "waits for a person"
    return f"{who} ({turn.kind}; {how}): {turn.reason or ''}"


def _at_most(lines: list[str], most: int, what: str) -> list[str]:
    if not sys.stdout.isatty() or len(lines) <= most + 1:
        return lines
    return [*lines[:most], f"and {len(lines) - most:,} more {what}: pipe this to see all"]


def _room() -> int:
    return screen_width(unlimited=not sys.stdout.isatty()) - _LABEL_WIDTH


def _whole(label: str, text: str) -> list[str]:
    """An id, a path or a command stays on one line, so that it can be copied."""
    return _labelled(label, [flat(text)])


def _prose(label: str, text: str) -> list[str]:
    return _labelled(label, wrapped(text, _room()))


def _labelled(label: str, lines: list[str]) -> list[str]:
    labelled = []
    for line in lines:
        labelled.append(f"{label:<{_LABEL_WIDTH}}{line}".rstrip())
        label = ""
    return labelled
