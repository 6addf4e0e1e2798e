"""The tokens in Qwen Code's transcripts.

They are read from its log of requests, which alone has compactions, and the model of a subagent.
"""

from reviewstate.core.text.jsontext import Object, as_text
from reviewstate.core.usage import Tokens, Usage
from reviewstate.hosts.entries import time_of
from reviewstate.hosts.usage import count, response


def usage_in(record: Object, logged: Object) -> Usage | None:
    """Return what a response used. `logged` is the record's event."""
    row = as_text(record.get("uuid"))
    if not row:
        return None
    prompt = count(logged, "input_token_count")
    cached = count(logged, "cached_content_token_count")
    # Only some providers count reasoning as output, but all have it in the total.
    beyond_prompt = count(logged, "total_token_count") - prompt
    tokens = Tokens(
        input_tokens=max(0, prompt - cached),
        cache_read_tokens=cached,
        output_tokens=max(count(logged, "output_token_count"), beyond_prompt),
    )
    at = time_of(record)
    if at and "forkedFrom" in record:
        # The earliest record owns a response, and a fork keeps the original's id and time.
        at += 1
    return response(f"qwen:{row}", at, as_text(logged.get("model")), tokens)
