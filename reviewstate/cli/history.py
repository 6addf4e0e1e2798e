"""`reviewstate import`, `export` and `report`."""

import contextlib
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from typing import Annotated, Any, BinaryIO

import typer

from reviewstate.cli import context
from reviewstate.cli.context import Json, SessionOption
from reviewstate.cli.output import show, warn, write_data
from reviewstate.core import limits
from reviewstate.core.errors import InputError, require_choice
from reviewstate.core.text.strings import plural
from reviewstate.history.export import export as write_export
from reviewstate.history.from_export import import_export
from reviewstate.history.from_flowdular import import_flowdular
from reviewstate.history.from_hosts import import_host
from reviewstate.history.from_pi_mail import import_pi_mail
from reviewstate.history.import_progress import ImportProgress
from reviewstate.hosts import NAMES, load_host
from reviewstate.store.db.database import Store
from reviewstate.system import files, paths
from reviewstate.upkeep.prune import collect_contents

app = typer.Typer()

_SOURCES = (*NAMES, "flowdular", "pi-mail", "export")
_CLEAR_LINE = "\r\x1b[K"


@app.command("import")
def import_history(
    source: Annotated[str, typer.Option("--from", help=f"One of {', '.join(_SOURCES)}.")],
    path: Annotated[
        str | None, typer.Argument(help="A host's default is its usual place; an export's, stdin.")
    ] = None,
    include_cache: Annotated[
        bool, typer.Option("--include-cache", help="Trust an export's cached passes.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Bring history in. Running it again adds only what is new."""
    require_choice("--from", source, _SOURCES)
    if path not in (None, "-") and not os.path.exists(str(path)):
        raise InputError(f"{path} does not exist")
    tally = ImportProgress(_name_problem, _show_progress)
    try:
        with context.open_store() as store:
            _import(store, source, path, include_cache, tally)
    finally:
        _status_line("")
    counts = {"added": tally.added, "skipped": tally.skipped, "sessions": tally.sessions}
    added = f"{plural(tally.added, 'record')} and {plural(tally.sessions, 'new session')}"
    show(counts, as_json, f"Added {added}; skipped {tally.skipped:,} as damaged.")


def _import(
    store: Store, source: str, path: str | None, include_cache: bool, tally: ImportProgress
) -> None:
    if source in NAMES:
        import_host(
            store, context.config(), load_host(source), path and paths.absolute(path), tally
        )
    elif source == "export":
        with _seekable(path or "-") as file:
            import_export(
                store, file, path if path and path != "-" else "stdin", include_cache, tally
            )
        collect_contents(store)
    elif path is None:
        raise InputError(f"give the path of the {source} store")
    else:
        (import_flowdular if source == "flowdular" else import_pi_mail)(store, path, tally)


def _status_line(text: str) -> None:
    if sys.stderr.isatty():
        print(_CLEAR_LINE + text, end="", file=sys.stderr, flush=True)


def _show_progress(tally: ImportProgress) -> None:
    _status_line(
        f"{plural(tally.added, 'record')} in {plural(tally.sessions, 'new session')} so far"
    )


def _name_problem(problem: str) -> None:
    _status_line("")
    warn(f"skipped {problem}")


@contextlib.contextmanager
def _seekable(path: str) -> Iterator[BinaryIO]:
    if path != "-" and os.path.isfile(path):
        with files.open_regular(path) as file:
            yield file
        return
    with tempfile.TemporaryFile() as spool, context.open_input(path) as pipe:
        shutil.copyfileobj(pipe, spool)
        yield spool


@contextlib.contextmanager
def _destination(store: Store, path: str) -> Iterator[Any]:
    """Output for a pipe is gathered first, so that a slow reader holds nothing of ours open."""
    ours = (store.path, store.path + "-wal", store.path + "-shm")
    if path != "-" and os.path.realpath(path) in ours:
        raise InputError(f"{path} is the database: choose another name")
    if path != "-" and (os.path.isfile(path) or not os.path.exists(path)):
        with files.replacing(path) as file:
            yield file
        return
    with tempfile.TemporaryFile() as spool:
        yield spool
        store.close()
        spool.seek(0)
        if path != "-":
            with open(path, "wb") as device:
                shutil.copyfileobj(spool, device)
        while chunk := spool.read(limits.MIB):
            write_data(chunk)


@app.command()
def export(
    session: Annotated[str | None, typer.Option(metavar="S", help="Only this session.")] = None,
    output: Annotated[str, typer.Option(metavar="FILE", help="Default: stdout.")] = "-",
    as_json: Annotated[
        bool, typer.Option("--json", help="Print one array of the records, or the --output path.")
    ] = False,
) -> None:
    """Write everything, or one session, as versioned JSON Lines."""
    with context.open_store() as store, _destination(store, output) as file:
        left_out = write_export(store, session, file, as_array=as_json and output == "-")
    for part in left_out:
        warn(f"left out {part}")
    if as_json and output != "-":
        show({"path": paths.absolute(output)}, True, None)


@app.command()
def report(
    output: Annotated[str, typer.Option(metavar="FILE", help="- is stdout.")],
    session: SessionOption = None,
    as_json: Json = False,
) -> None:
    """Write a session as one self-contained HTML page."""
    from reviewstate.history.report import write_report

    with context.open_store() as store, _destination(store, output) as file:
        write_report(store, context.session(store, session), file)
    if output != "-":
        show({"path": paths.absolute(output)}, as_json, f"Wrote {output}")
