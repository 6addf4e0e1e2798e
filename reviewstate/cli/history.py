"""`reviewstate import`, `export` and `report`."""

import sys
from typing import Annotated

import typer

from reviewstate.cli.inputs import either_session
from reviewstate.cli.options import Invocation, Json, SessionArgument, SessionOption
from reviewstate.cli.output import ExitCode, show, show_json, warn, write_data
from reviewstate.config import paths
from reviewstate.reports.html import write
from reviewstate.transcripts.importing import ImportProgress
from reviewstate.transfer import export, importing
from reviewstate.util.strings import plural

app = typer.Typer()

_CLEAR_LINE = "\r\x1b[K"


@app.command("import")
def import_history(
    ctx: Invocation,
    source: Annotated[
        str | None,
        typer.Option("--from", help=f"One of {', '.join(importing.SOURCES)}. Default: every host."),
    ] = None,
    path: Annotated[
        str | None, typer.Argument(help="A host's default is its usual place; an export's, stdin.")
    ] = None,
    include_cache: Annotated[
        bool, typer.Option("--include-cache", help="Trust an export's cached passes.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Bring in your agents' existing history. Running it again adds only what is new."""
    progress = ImportProgress(_warn_of_damage, _show_progress, _warn_of_empty_source)
    try:
        importing.import_history(
            ctx.obj,
            source,
            path,
            progress=progress,
            stdin=sys.stdin.buffer,
            include_cache=include_cache,
        )
    finally:
        _status_line("")
    counts = {"added": progress.added, "skipped": progress.skipped, "sessions": progress.sessions}
    added = f"{plural(progress.added, 'record')} and {plural(progress.sessions, 'new session')}"
    show(counts, as_json, f"Added {added}; skipped {progress.skipped:,} as damaged.")
    # Hosts' own files often have a damaged line. An export that has one is not the whole store.
    if source == "export" and progress.skipped:
        raise ExitCode(1)


@app.command("export")
def export_command(
    ctx: Invocation,
    id: SessionArgument = None,
    session: Annotated[str | None, typer.Option(metavar="S", help="Only this session.")] = None,
    output: Annotated[str, typer.Option(metavar="FILE", help="Default: stdout.")] = "-",
    exact: Annotated[
        bool, typer.Option("--exact", help="Redact nothing, for a move to another machine.")
    ] = False,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print one array of the records, or the --output path.")
    ] = False,
) -> None:
    """Write everything, or one session, as versioned JSON Lines, without secrets."""
    session = either_session(id, session)
    if output == "-":
        export.export(ctx.obj, session, output, stdout=write_data, as_array=as_json, exact=exact)
        return
    export.export(ctx.obj, session, output, stdout=write_data, exact=exact)
    if as_json:
        show_json({"path": paths.absolute(output)})


@app.command()
def report(
    ctx: Invocation,
    output: Annotated[str, typer.Option(metavar="FILE", help="- is stdout.")],
    id: SessionArgument = None,
    session: SessionOption = None,
    since: Annotated[
        str | None,
        typer.Option(metavar="D", help="An overview instead, from a date or of a time such as 7d."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Write a session, or an overview, as one self-contained HTML page."""
    session = either_session(id, session)
    write.report(ctx.obj, session, output, stdout=write_data, since=since)
    if output != "-":
        show({"path": paths.absolute(output)}, as_json, f"Wrote {output}")


def _status_line(text: str) -> None:
    """Replace the line of progress on a terminal. An empty text clears it."""
    if sys.stderr.isatty():
        print(_CLEAR_LINE + text, end="", file=sys.stderr, flush=True)


def _show_progress(progress: ImportProgress) -> None:
    records = plural(progress.added, "record")
    sessions = plural(progress.sessions, "new session")
    reading = f"Reading {progress.source}: " if progress.source else ""
    _status_line(f"{reading}{records} in {sessions} so far")


def _warn_of_empty_source(reason: str) -> None:
    _status_line("")
    warn(f"nothing to import from {reason}")


def _warn_of_damage(problem: str) -> None:
    _status_line("")
    warn(f"skipped {problem}")
