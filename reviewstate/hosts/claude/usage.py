"""The tokens in Claude Code's transcripts."""

from reviewstate.core.text.jsontext import Object, as_object, as_text
from reviewstate.core.usage import Tokens, Usage
from reviewstate.hosts.entries import time_of
from reviewstate.hosts.usage import count, response, unique_id


def usage_in(record: Object) -> Usage | None:
    """Return what a row's response has used so far. Its other rows and copies have the same id."""
    if record.get("type") != "assistant":
        return None
    message = as_object(record.get("message"))
    model = as_text(message.get("model"))
    message_id = as_text(message.get("id")) or as_text(record.get("uuid"))
    if model == "<synthetic>" or not message_id:
        return None
    counts = as_object(message.get("usage"))
    tokens = Tokens(
        input_tokens=count(counts, "input_tokens"),
        cache_read_tokens=count(counts, "cache_read_input_tokens"),
        cache_write_tokens=count(counts, "cache_creation_input_tokens"),
        output_tokens=count(counts, "output_tokens"),
    )
    at = time_of(record)
    if at and _is_copy(record):
        # The earliest record owns a response, and a fork keeps the original's time.
        at += 1
    key = unique_id(message_id, scope=as_text(record.get("requestRef")))
    return response(f"claude:{key}", at, model, tokens)


def _is_copy(record: Object) -> bool:
    requested_by = record.get("requestSessionId")
    return requested_by not in (None, record.get("sessionId"))
