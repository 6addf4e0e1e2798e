"""What commands share: the database, the config, common options, and reading input."""

import contextlib
import os
import sys
from collections.abc import Iterator
from typing import Annotated, BinaryIO

import typer

from reviewstate.cli.output import warn
from reviewstate.core import limits
from reviewstate.core.config.merged import Config
from reviewstate.core.errors import InputError
from reviewstate.core.text.strings import decode
from reviewstate.store.db.database import Store
from reviewstate.system import files, paths
from reviewstate.system.config_files import load_config

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Limit = Annotated[int | None, typer.Option(min=1, max=2**31, metavar="N", help="Show at most N.")]
Id = Annotated[str, typer.Argument(metavar="ID", help="An id, a name or an id prefix.")]
SessionOption = Annotated[
    str | None,
    typer.Option(
        "--session", metavar="S", help="An id, a name or an id prefix. Default: the caller."
    ),
]

_chosen: str | None = None


def choose_database(path: str | None) -> None:
    global _chosen
    if path == "":  # an unset variable in a script must not fall through to the real database
        raise InputError("--db is empty: give a path")
    _chosen = path


def database() -> str:
    return paths.database_path(_chosen)


def open_store() -> Store:
    return Store(database())


def workspace() -> str:
    return paths.workspace_root(paths.cwd() or "/")


def config() -> Config:
    return load_config(workspace())


def session(store: Store, given: str | None) -> str:
    if given is not None:
        return given
    from reviewstate.mail.caller import session_for

    return session_for(store, None)


def session_id(store: Store, given: str | None) -> str:
    name = session(store, given)
    with store.read() as tx:
        return tx.sessions.show(name).id


def set_up_drafts(store: Store, session_id: str) -> None:
    from reviewstate.workspace.setup import set_up

    if failure := set_up(store, config(), session_id):
        warn(failure)


@contextlib.contextmanager
def open_input(path: str) -> Iterator[BinaryIO]:
    """A file that the user named, which may be a pipe; `-` is stdin."""
    if path == "-":
        yield sys.stdin.buffer
        return
    if os.path.isdir(path) or not os.access(path, os.R_OK):
        raise InputError(f"cannot read {path}: it is missing, a directory, or not yours to read")
    # Opened without blocking, so that a FIFO with no writer reads as empty.
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
        os.set_blocking(file.fileno(), True)
        yield file


def read_input(path: str, limit: int = limits.DOCUMENT) -> bytes:
    with open_input(path) as file:
        return files.read_stream(file, "the input" if path == "-" else path, limit)


def text_argument(given: str, limit: int) -> str:
    """The argument itself, or for `-` stdin without its last line ending."""
    if given != "-":
        return given
    return decode(read_input("-", 2 * limit + 2)).removesuffix("\n").removesuffix("\r")
