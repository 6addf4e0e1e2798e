"""`import`: bringing history in from any source. A path of `-` is the caller's stream."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from typing import BinaryIO

from reviewstate.admin.delete import collect_contents
from reviewstate.config import paths
from reviewstate.context import Context
from reviewstate.hosts import NAMES, load_host
from reviewstate.transcripts.importing import ImportProgress, import_host
from reviewstate.transfer.from_export import import_export
from reviewstate.transfer.from_flowdular import import_flowdular
from reviewstate.transfer.from_pi_mail import import_pi_mail
from reviewstate.util import files
from reviewstate.util.errors import InputError, require_choice

SOURCES = (*NAMES, "flowdular", "pi-mail", "export")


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
