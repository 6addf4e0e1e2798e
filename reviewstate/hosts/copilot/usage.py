"""The tokens in Copilot's transcripts."""

from reviewstate.core.text.jsontext import Object, as_object, as_text
from reviewstate.core.usage import Tokens, Usage
from reviewstate.hosts.usage import count, response

_COUNTS = {"session.usage_record": "usage", "session.compaction_complete": "compactionTokensUsed"}


def usage_in(row: Object, at: int) -> Usage | None:
    """Return what a request used. A fork's copy of the row has the same id."""
    key = _COUNTS.get(as_text(row.get("type")))
    row_id = as_text(row.get("id"))
    if not key or not row_id:
        return None
    counts = as_object(as_object(row.get("data")).get(key))
    read = count(counts, "cacheReadTokens")
    written = count(counts, "cacheWriteTokens")
    tokens = Tokens(
        input_tokens=max(0, count(counts, "inputTokens") - read - written),
        cache_read_tokens=read,
        cache_write_tokens=written,
        output_tokens=count(counts, "outputTokens"),
    )
    return response(f"copilot:{row_id}", at, as_text(counts.get("model")), tokens)
