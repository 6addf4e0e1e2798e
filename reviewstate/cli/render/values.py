"""Printing a session's values."""

from reviewstate.cli.output import json_text, show_json, write
from reviewstate.commands.values import Value


def show_value(value: Value | None, wants_json: bool) -> None:
    """Print a value as one line of JSON. A missing one is null if JSON is wanted, else nothing."""
    if value is not None:
        write(json_text(value.data) + "\n")
    elif wants_json:
        show_json(None)
