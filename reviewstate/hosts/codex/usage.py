"""The tokens in Codex's transcripts.

A response is reported by a `token_usage_record`, a `token_count` event, or both. The event has no
id, comes again when the rate limits change, and is replayed under a new time by forks and
subagents. So a response is known by the thread that asked for it and that thread's running total.
"""

from typing import Any

from reviewstate.hosts.entries import count, name_of, response, time_of, unique_id
from reviewstate.model.transcripts import Tokens, Usage
from reviewstate.util.jsontext import Object, as_object, as_text

_MOST_THREADS = 32


def usage_in(record: Object, memory: Object) -> Usage | None:
    """Return what a record's response used. It must be given every record, in order."""
    kind = record.get("type")
    payload = as_object(record.get("payload"))
    if kind == "event_msg":
        kind = payload.get("type")
    tracker = _UsageTracker(memory.setdefault("usage", {}))
    if kind == "session_meta":
        tracker.note_thread(payload)
    elif kind in ("task_started", "turn_context"):
        tracker.note_turn(payload)
    elif kind == "token_usage_record":
        return tracker.read_record(payload, time_of(record))
    elif kind == "token_count":
        return tracker.read_event(as_object(payload.get("info")), time_of(record))
    return None


class _UsageTracker:
    """Follows the token counts through one file.

    Its state is plain JSON, because it is stored in the cursor between hooks.
    """

    def __init__(self, state: Object) -> None:
        self._state = state
        # The file's own thread, then its ancestors.
        self._threads: list[str] = state.setdefault("threads", [])

    def note_thread(self, meta: Object) -> None:
        """Remember a thread and its parent. A replay repeats the header of each ancestor."""
        for thread in (name_of(as_text(meta.get("id"))), _parent(meta)):
            if thread and thread not in self._threads:
                self._threads.append(thread)
                self._state["owner"] = thread
        del self._threads[_MOST_THREADS:]

    def note_turn(self, turn: Object) -> None:
        """Remember a turn's model, and which thread ran it."""
        if turn.get("model"):
            self._state["model"] = name_of(as_text(turn["model"]))
        self._note_owner(self._thread_of(turn))

    def read_record(self, payload: Object, at: int) -> Usage | None:
        """Read a `token_usage_record`."""
        self._note_owner(self._thread_of(payload) or as_text(payload.get("thread_id")))
        total = _tokens(payload.get("thread_token_usage"))
        if total.total:
            key = self._key(total)
        else:
            response_id = as_text(payload.get("response_id")) or str(at)
            key = unique_id(response_id, scope=self._state.get("owner", ""))
        model = as_text(payload.get("model"))
        return self._report("record", key, at, model, _tokens(payload.get("usage")))

    def read_event(self, info: Object, at: int) -> Usage | None:
        """Read the `info` of a `token_count` event."""
        total = _tokens(info.get("total_token_usage"))
        before = Tokens(*self._state.get("total", ()))
        if not total.total or total == before:
            return None
        self._state["total"] = list(total)
        # A fork's first total includes its parent's, so the difference is only a last resort.
        tokens = _tokens(info.get("last_token_usage"))
        if not tokens.total:
            tokens = _growth(before, total)
        return self._report("event", self._key(total), at, "", tokens)

    def _report(self, form: str, key: str, at: int, model: str, tokens: Tokens) -> Usage | None:
        """Make the record of a response, unless its other form came just before.

        The two forms keep their own totals, which need not agree.
        """
        last = self._state.pop("last", None)
        if last and last["form"] != form and last["tokens"] == list(tokens):
            return None
        self._state["last"] = {"form": form, "tokens": list(tokens)}
        return response(f"codex:{key}", at, model or self._state.get("model", ""), tokens)

    def _key(self, total: Tokens) -> str:
        return ":".join([self._state.get("owner", ""), *map(str, total)])

    def _note_owner(self, thread: str) -> None:
        if thread:
            self._state["owner"] = name_of(thread)

    def _thread_of(self, payload: Object) -> str:
        """Return the youngest thread that is older than the payload's turn, if their ids tell."""
        turn_began = time_in(as_text(payload.get("turn_id")))
        for thread in self._threads:
            thread_began = time_in(thread)
            if thread_began and thread_began <= turn_began:
                return thread
        return ""


def _parent(meta: Object) -> str:
    subagent = as_object(as_object(meta.get("source")).get("subagent"))
    spawned_by = as_object(subagent.get("thread_spawn")).get("parent_thread_id")
    parent = meta.get("forked_from_id") or meta.get("parent_thread_id") or spawned_by
    return name_of(as_text(parent))


def time_in(uuid: str) -> str:
    """Return the sortable time at the start of a version 7 UUID, or "" for any other id."""
    if len(uuid) == 36 and uuid[13:15] == "-7":
        return uuid[:13]
    return ""


def _tokens(value: Any) -> Tokens:
    """Read Codex's counts, where input includes the cache's, and output includes reasoning."""
    counts = as_object(value)
    read = count(counts, "cached_input_tokens")
    written = count(counts, "cache_write_input_tokens")
    uncached = max(0, count(counts, "input_tokens") - read - written)
    return Tokens(uncached, read, written, count(counts, "output_tokens"))


def _growth(before: Tokens, total: Tokens) -> Tokens:
    """Return what a total has gained, or all of it if the count has started again."""
    gained = Tokens._make(new - old for old, new in zip(before, total, strict=True))
    if min(gained) < 0:
        return total
    return gained
