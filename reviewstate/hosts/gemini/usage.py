"""The tokens in Gemini's transcripts."""

from reviewstate.core.text.jsontext import Object, as_object, as_text
from reviewstate.core.usage import Tokens, Usage
from reviewstate.hosts.entries import time_of
from reviewstate.hosts.usage import count, name_of, response, unique_id


def note_header(header: Object, memory: Object) -> None:
    """Remember the session, since only the first line names it and a hook starts further on."""
    memory.setdefault("usage_scope", name_of(as_text(header.get("sessionId"))))


def usage_in(message: Object, memory: Object) -> Usage | None:
    """Return what a message used. If it is written again under its id, the last one is right."""
    message_id = as_text(message.get("id"))
    if not message_id:
        return None
    counts = as_object(message.get("tokens"))
    cached = count(counts, "cached")
    uncached = max(0, count(counts, "input") - cached)
    tokens = Tokens(
        input_tokens=uncached + count(counts, "tool"),
        cache_read_tokens=cached,
        output_tokens=count(counts, "output") + count(counts, "thoughts"),
    )
    key = unique_id(message_id, scope=as_text(memory.get("usage_scope")))
    model = as_text(message.get("model"))
    return response(f"gemini:{key}", time_of(message), model, tokens, replaces=True)
