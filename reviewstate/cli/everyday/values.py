"""`reviewstate session set`, `get`, `incr` and `unset`: per-session state for users' own hooks."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

from reviewstate.cli.inputs import text_argument
from reviewstate.cli.output import (
    ExitCode,
    UsageError,
    json_text,
    show,
    show_json,
    write,
    write_data,
)
from reviewstate.records import values
from reviewstate.records.values import Value
from reviewstate.util import jsontext, limits
from reviewstate.util.errors import InputError

if TYPE_CHECKING:
    import typer

    from reviewstate.cli.options import Id, IdOption, Invocation, Json, Key


def set_value(
    ctx: Invocation,
    id: Id = None,
    key: Key = None,
    value: Annotated[
        str | None, typer.Argument(metavar="JSON", help="The value; - reads stdin.")
    ] = None,
    text: Annotated[
        str | None,
        typer.Option("--text", metavar="TEXT", help="A string, in place of JSON; - reads stdin."),
    ] = None,
    session: IdOption = None,
    as_json: Json = False,
) -> None:
    """Store a JSON value, or a string, under a key."""
    usage = "ID KEY JSON, or ID KEY --text TEXT"
    id, key, given = _given_arguments(session, [id, key, value, text], usage, least=3, most=3)
    if key.startswith("--"):  # unknown options get here, since a value may be a negative number
        raise UsageError(f"there is no option {key}.")
    given = text_argument(given, limits.VALUE)
    data = _parse(given) if text is None else given
    _show_value(values.set_value(ctx.obj, id, key, data), as_json)


def get(
    ctx: Invocation,
    id: Id = None,
    key: Key = None,
    raw: Annotated[bool, typer.Option("--raw", help="Print a string without quotes.")] = False,
    session: IdOption = None,
    as_json: Json = False,
) -> None:
    """Print one value, or all of them. Exits 1 if the key is not set."""
    if raw and as_json:
        raise UsageError("choose one of --raw and --json.")
    words = _given_arguments(session, [id, key], "ID [KEY]", least=1, most=2)
    id = words[0]
    key = words[1] if len(words) == 2 else None
    value = values.get_value(ctx.obj, id, key)
    if raw:
        _show_raw(value)
    else:
        _show_value(value, as_json)
    if value is None:
        raise ExitCode(1)


def incr(
    ctx: Invocation,
    id: Id = None,
    key: Key = None,
    by: Annotated[int, typer.Option(metavar="N", help="How much to add.")] = 1,
    session: IdOption = None,
    as_json: Json = False,
) -> None:
    """Add to a counter atomically, and print it."""
    id, key = _given_arguments(session, [id, key], "ID KEY", least=2, most=2)
    _show_value(values.increment(ctx.obj, id, key, by), as_json)


def unset(
    ctx: Invocation, id: Id = None, key: Key = None, session: IdOption = None, as_json: Json = False
) -> None:
    """Remove a key, if it is set."""
    id, key = _given_arguments(session, [id, key], "ID KEY", least=2, most=2)
    removed = values.unset(ctx.obj, id, key)
    show({"key": key, "removed": removed}, as_json, None)


def _given_arguments(
    session: str | None, arguments: list[str | None], usage: str, *, least: int, most: int
) -> list[str]:
    """Return the arguments that were given, starting with the session.

    With `--session` the ID is left out, so that each argument arrives in the parameter before its
    own: the key in `id`, and the value in `key`.
    """
    words = [word for word in (session, *arguments) if word is not None]
    if not least <= len(words) <= most:
        raise UsageError(f"give {usage}, where --session may stand for ID.")
    return words


def _parse(value: str) -> object:
    try:
        return jsontext.parse(value, "the value")
    except InputError as error:
        raise InputError(f"{error}. To store a string as it is, use --text.") from None


def _show_value(value: Value | None, wants_json: bool) -> None:
    """Print a value as one line of JSON. A missing one is null if JSON is wanted, else nothing."""
    if value is not None:
        write(json_text(value.data) + "\n")
    elif wants_json:
        show_json(None)


def _show_raw(value: Value | None) -> None:
    """Print a string as it is, and any other value as JSON."""
    if value is not None and isinstance(value.data, str):
        write_data(value.data.encode(errors="replace") + b"\n")
    else:
        _show_value(value, wants_json=False)
