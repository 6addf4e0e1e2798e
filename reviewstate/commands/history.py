"""Bringing history in, and writing it out. A path of `-` is the stream that the caller passes."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from typing import BinaryIO

from reviewstate.commands.context import Context
from reviewstate.commands.inputs import open_input
from reviewstate.core import limits
from reviewstate.core.errors import InputError, ToolError, require_choice
from reviewstate.core.times import parse_moment
from reviewstate.history.export import export as write_export
from reviewstate.history.from_export import import_export
from reviewstate.history.from_flowdular import import_flowdular
from reviewstate.history.from_hosts import import_host
from reviewstate.history.from_pi_mail import import_pi_mail
from reviewstate.history.import_progress import ImportProgress
from reviewstate.hosts import NAMES, load_host
from reviewstate.mail.caller import find_caller, require_person
from reviewstate.store.db.database import Store
from reviewstate.system import clock, files, paths
from reviewstate.upkeep.delete import collect_contents

SOURCES = (*NAMES, "flowdular", "pi-mail", "export")

Write = Callable[[bytes], None]


def import_history(
    context: Context,
    source: str,
    path: str | None,
    *,
    progress: ImportProgress,
    stdin: BinaryIO,
    include_cache: bool = False,
) -> None:
    """Add what is new in a source, counting it in `progress`."""
    require_choice("--from", source, SOURCES)
    if path is not None and path != "-" and not os.path.exists(path):
        raise InputError(f"{path} does not exist")
    with context.open_store() as store:
        if source in NAMES:
            if path is not None:
                path = paths.absolute(path)
            import_host(store, context.config(), load_host(source), path, progress)
        elif source == "export":
            path = path or "-"
            name = "stdin" if path == "-" else path
            with _seekable(path, stdin) as file:
                import_export(store, file, name, include_cache, progress)
            collect_contents(store)
        elif path is None:
            raise InputError(f"give the path of the {source} store")
        elif source == "flowdular":
            import_flowdular(store, path, progress)
        else:
            import_pi_mail(store, path, progress)


def export(
    context: Context,
    session: str | None,
    path: str,
    *,
    stdout: Write,
    as_array: bool = False,
    exact: bool = False,
) -> None:
    """Write everything, or one session, as JSON Lines or as one array.

    If some work cannot be read, the rest is written and then this fails.
    """
    with context.open_store() as store:
        if exact:
            require_person(store, "export without redaction", may_name_session=True)
        chosen = session and context.session(store, session)
        with _destination(store, path, stdout) as file:
            left_out = write_export(store, chosen, file, as_array=as_array, exact=exact)
    if left_out:
        raise ToolError("\n".join(f"the export is not whole: left out {part}" for part in left_out))


def report(
    context: Context, session: str | None, path: str, *, stdout: Write, since: str | None = None
) -> None:
    """Write a session, or an overview of the time `since`, as one self-contained HTML page."""
    # These load Jinja.
    from reviewstate.history.report.overview import write_overview
    from reviewstate.history.report.session import write_report

    if since is not None and session is not None:
        raise InputError("--since is for an overview of all sessions: give it or a session")
    with context.open_store() as store, _destination(store, path, stdout) as file:
        if since is None and not (session or context.caller or find_caller(store).session):
            raise InputError("no session: give --session, or --since 7d for an overview")
        if since is None:
            write_report(store, context.session(store, session), file)
        else:
            write_overview(store, context.config(), parse_moment(since, clock.now()), file)


@contextlib.contextmanager
def _seekable(path: str, stdin: BinaryIO) -> Iterator[BinaryIO]:
    if path != "-" and os.path.isfile(path):
        with files.open_regular(path) as file:
            yield file
        return
    with tempfile.TemporaryFile() as spool, open_input(path, stdin) as pipe:
        shutil.copyfileobj(pipe, spool)
        yield spool


@contextlib.contextmanager
def _destination(store: Store, path: str, stdout: Write) -> Iterator[BinaryIO]:
    if path != "-":
        if os.path.realpath(path) in (store.path, store.path + "-wal", store.path + "-shm"):
            raise InputError(f"{path} is the database: choose another name")
        if os.path.isfile(path) or not os.path.exists(path):
            with files.replacing(path) as file:
                yield file
            return
    # Output for a pipe is gathered first, so that a slow reader holds nothing of ours open.
    with tempfile.TemporaryFile() as spool:
        yield spool
        store.close()
        spool.seek(0)
        if path == "-":
            while chunk := spool.read(limits.MIB):
                stdout(chunk)
        else:
            with open(path, "wb") as device:
                shutil.copyfileobj(spool, device)
