"""The tokens in Copilot's transcripts.

Newer versions report each request. Older ones report only totals, when the program ends. Some of
those start again from nothing after a resume, and some go on counting.
"""

import json
from collections.abc import Iterator

from reviewstate.hosts.entries import count, name_of, response
from reviewstate.model.transcripts import Cursor, Tokens, Usage
from reviewstate.util.jsontext import Object, as_object, as_text

_COUNTS = {"session.usage_record": "usage", "session.compaction_complete": "compactionTokensUsed"}
_MOST_MODELS = 20


def usage_in(row: Object, at: int, memory: Object) -> Iterator[Usage | None]:
    """Yield what a row reports. It must be given every row, in order. A fork's has the same id."""
    kind = as_text(row.get("type"))
    data = as_object(row.get("data"))
    key = f"copilot:{as_text(row.get('id'))}"
    if not as_text(row.get("id")):
        return
    if kind in _COUNTS:
        if kind == "session.usage_record":
            memory["reports_requests"] = True
        counts = as_object(data.get(_COUNTS[kind]))
        yield response(key, at, as_text(counts.get("model")), _tokens(counts))
    elif kind == "assistant.message":
        memory["output"] = memory.get("output", 0) + count(data, "outputTokens")
    elif kind == "session.shutdown" and as_object(data.get("modelMetrics")):
        for model, tokens in _since_last_shutdown(data["modelMetrics"], memory).items():
            yield response(f"{key}:{model}", at, model, tokens)


def _since_last_shutdown(metrics: Object, memory: Object) -> dict[str, Tokens]:
    """Return what the totals add by model, unless each request was reported by itself."""
    totals = {
        name_of(model): _tokens(as_object(as_object(each).get("usage")))
        for model, each in list(metrics.items())[:_MOST_MODELS]
    }
    before = {model: Tokens(*counts) for model, counts in memory.get("totals", {}).items()}
    output_seen = memory.pop("output", 0)
    memory["totals"] = totals
    # A reading that an earlier release began may have passed such reports without a note.
    if memory.pop("reports_requests", False) or Cursor(memory=json.dumps(memory)).is_outdated:
        return {}
    growth = {
        model: Tokens._make(map(int.__sub__, tokens, before.get(model, Tokens())))
        for model, tokens in totals.items()
    }
    if before.keys() - totals.keys() or min(map(min, growth.values())) < 0:
        return totals

    def distance_from_answers(reading: dict[str, Tokens]) -> int:
        return abs(sum(tokens.output_tokens for tokens in reading.values()) - int(output_seen))

    return min(growth, totals, key=distance_from_answers)


def _tokens(counts: Object) -> Tokens:
    """Read Copilot's counts, where input includes the cache's."""
    read = count(counts, "cacheReadTokens")
    written = count(counts, "cacheWriteTokens")
    uncached = max(0, count(counts, "inputTokens") - read - written)
    return Tokens(uncached, read, written, count(counts, "outputTokens"))
