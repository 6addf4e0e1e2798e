"""Printing cached passes."""

from reviewstate.cli.output import json_text, say, show_json, table, warn, warn_if_cut, when
from reviewstate.commands.page import Page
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


def show_entries(page: Page[CacheEntry], wants_json: bool) -> None:
    """Print passes, with what each was for."""
    warn_if_cut(page.cut_at)
    if wants_json:
        show_json(page.items)
    elif page.items:
        table(["key", "created", "expires", "for"], [_row(entry) for entry in page.items])
    else:
        warn("the cache is empty")


def _row(entry: CacheEntry) -> list[str]:
    expires = "" if entry.expires_at is None else when(entry.expires_at)
    return [entry.key, when(entry.created_at), expires, _purpose(entry.data)]


def _purpose(data: object) -> str:
    """Describe a pass of the gate's. Any other has whatever data its hook gave it."""
    match data:
        case {"reviewer": str(reviewer), "project": str(project), "files": str(files)}:
            return f"{reviewer} on {files} in {project}"
        case {"reviewer": str(reviewer), "project": str(project)}:
            return f"{reviewer} in {project}"
        case None:
            return ""
    return json_text(data)
