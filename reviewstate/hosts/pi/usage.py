"""The tokens in Pi's transcripts."""

from reviewstate.core.text.jsontext import Object, as_object, as_text
from reviewstate.core.usage import Tokens, Usage
from reviewstate.hosts.entries import time_of
from reviewstate.hosts.usage import count, response


def usage_in(row: Object, model: str, forked_at: int) -> Usage | None:
    """Return what a response, a summary, a tool or a cache refresh used."""
    holder = as_object(row.get("message")) or row
    counts = as_object(holder.get("usage"))
    tokens = Tokens(
        input_tokens=count(counts, "input"),
        cache_read_tokens=count(counts, "cacheRead"),
        cache_write_tokens=count(counts, "cacheWrite"),
        output_tokens=count(counts, "output"),
    )
    at = time_of(row)
    # A fork keeps both of these, and the id is too short to be unique by itself.
    key = f"pi:{at}:{as_text(row.get('id'))}"
    if 0 < at < forked_at:
        # The earliest record owns a response, and this is a copy.
        at += 1
    return response(key, at, as_text(row.get("model")) or model, tokens)
