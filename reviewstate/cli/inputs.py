"""Reading what a command is given: a file, stdin, or an argument that may stand for stdin."""

import sys

from reviewstate.cli.output import UsageError
from reviewstate.util import files, jsontext, limits
from reviewstate.util.strings import decode


def input_name(path: str) -> str:
    """Return what to call a file in a message."""
    return "the input" if path == "-" else path


def read_input(path: str, limit: int = limits.DOCUMENT) -> bytes:
    """Read a file, or for `-` stdin, refusing more than `limit` bytes."""
    with files.open_input(path, sys.stdin.buffer) as file:
        return files.read_stream(file, input_name(path), limit)


def text_argument(given: str, limit: int) -> str:
    """Return the argument itself, or for `-` stdin without its last line ending."""
    if given != "-":
        return given
    # UTF-16 takes twice the bytes, and two more for its byte order mark.
    text = decode(read_input("-", 2 * limit + 2))
    return text.removesuffix("\n").removesuffix("\r")


def text_option(given: str | None, limit: int) -> str | None:
    """Return the text of an option that may be absent."""
    if given is None:
        return None
    return text_argument(given, limit)


def object_option(given: str | None, flag: str) -> jsontext.Object | None:
    """Return the JSON object of an option that may be absent."""
    if given is None:
        return None
    return jsontext.parse_object(text_argument(given, limits.VALUE), flag)


def either_session(argument: str | None, option: str | None) -> str | None:
    """Return the session that was named as an argument or as `--session`, if any was."""
    if argument is None:
        return option
    if option not in (None, argument):
        raise UsageError("name one session, as the argument or with --session.")
    return argument


def one_session(argument: str | None, option: str | None) -> str:
    """Return the session that must be named, as an argument or as `--session`."""
    session = either_session(argument, option)
    if session is None:
        raise UsageError("name one session, as ID or with --session.")
    return session
