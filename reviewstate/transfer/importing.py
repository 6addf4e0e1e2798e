"""`import`: bringing history in from any source. A path of `-` is the caller's stream."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from typing import BinaryIO

from reviewstate.admin.delete import collect_contents
from reviewstate.config import paths
from reviewstate.config.load import Config
from reviewstate.context import Context
from reviewstate.hosts import NAMES, all_hosts, load_host
from reviewstate.hosts.base import Host
from reviewstate.store.database import Store
from reviewstate.transcripts.importing import ImportProgress, import_host
from reviewstate.transfer.from_export import import_export
from reviewstate.transfer.from_flowdular import import_flowdular
from reviewstate.transfer.from_pi_mail import import_pi_mail
from reviewstate.turns.imported import derive_turns
from reviewstate.util import files
from reviewstate.util.errors import InputError, require_choice

SOURCES = (*NAMES, "flowdular", "pi-mail", "export")


def import_history(
    context: Context,
    source: str | None,
    path: str | None,
    *,
    progress: ImportProgress,
    stdin: BinaryIO,
    include_cache: bool = False,
) -> None:
    """Add what is new in a source, or without one in every host, counting it in `progress`."""
    if source is None:
        if path is not None:
            raise InputError(f"say what {path} is, with --from")
        _import_every_host(context, progress)
        return
    require_choice("--from", source, SOURCES)
    if path is not None and path != "-" and not os.path.exists(path):
        raise InputError(f"{path} does not exist")
    with context.open_store() as store:
        if source in NAMES:
            if path is not None:
                path = paths.absolute(path)
            _import_with_turns(store, context.config(), load_host(source), path, progress)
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


def _import_every_host(context: Context, progress: ImportProgress) -> None:
    hosts = [
        host for host in all_hosts() if any(map(os.path.exists, host.transcripts.usual_places()))
    ]
    if not hosts:
        context.warn("no host has any history in its usual place: give --from and a path")
    config = context.config()
    config.require("hooks.exclude")
    with context.open_store() as store:
        for host in hosts:
            progress.source = host.name
            try:
                _import_with_turns(store, config, host, None, progress)
            except InputError as error:  # one host's damaged store does not stop the others
                progress.skip(host.name, None, error)


def _import_with_turns(
    store: Store, config: Config, host: Host, path: str | None, progress: ImportProgress
) -> None:
    def on_stored(session: str) -> None:
        if config.records_turns:
            derive_turns(store, config, session)

    import_host(store, config, host, path, progress, on_stored)


@contextlib.contextmanager
def _seekable(path: str, stdin: BinaryIO) -> Iterator[BinaryIO]:
    """Open the input so that it can be read twice. A pipe is copied to a temporary file first."""
    if path != "-" and os.path.isfile(path):
        with files.open_regular(path) as file:
            yield file
        return
    with tempfile.TemporaryFile() as spool, files.open_input(path, stdin) as pipe:
        shutil.copyfileobj(pipe, spool)
        yield spool
