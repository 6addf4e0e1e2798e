"""Printing a session's values."""

from reviewstate.cli.output import json_text, show_json, write, write_data
from reviewstate.commands.values import Value


def show_value(value: Value | None, wants_json: bool) -> None:
    """Print a value as one line of JSON. A missing one is null if JSON is wanted, else nothing."""
    if value is not None:
        write(json_text(value.data) + "\n")
    elif wants_json:
        show_json(None)


def show_raw(value: Value | None) -> None:
    """Print a string as it is, and any other value as JSON."""
    if value is not None and isinstance(value.data, str):
        write_data(value.data.encode(errors="replace") + b"\n")
    else:
        show_value(value, wants_json=False)
