"""Printing a cached pass."""

from reviewstate.cli.output import say, show_json
from reviewstate.core.text import jsontext
from reviewstate.core.times import iso
from reviewstate.store.repositories.cache import CacheEntry


def show_entry(entry: CacheEntry | None, wants_json: bool) -> None:
    """Print until when a pass is cached, and its data."""
    if wants_json:
        show_json(entry)
        return
    if entry is None:
        return
    until = "it is pruned" if entry.expires_at is None else iso(entry.expires_at)
    text = f"{entry.key} is cached until {until}"
    if entry.data is not None:
        text += "\n" + jsontext.dump(entry.data)
    say(text)
