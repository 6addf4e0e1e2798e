"""Prompts typed while Claude works, which may appear only in its log of the queue.

An item that is dequeued starts a turn, and gets a row of its own. One that is removed went to the
model in mid-turn, and only some versions then write an attachment for it.
"""

from typing import NamedTuple

from reviewstate.hosts import entries
from reviewstate.hosts.transcript import checksum
from reviewstate.util.jsontext import Object, as_text

# The cursor cannot advance while an item waits, so one is dropped after this many lines.
_MOST_LINES_WAITING = 3000
_MOST_REMEMBERED = 20


class Queued(NamedTuple):
    """One prompt, with the line that queued it."""

    line: int
    text: str
    at: int

    @property
    def key(self) -> str:
        """The key under which its entry is stored."""
        return f"queued:{self.line}:{_checksum(self.text)}"


class Queue:
    """Replays the log of the queue, to find the prompts that have no row of their own.

    `memory` is stored without redaction, so it gets only checksums and never a prompt's text.
    """

    def __init__(self, memory: Object) -> None:
        self._memory = memory
        self._waiting: list[Queued] = []
        self._removed: list[Queued] = []
        # The lines of waiting items whose attachment came early.
        self._attached: set[int] = set()
        self._has_dequeued = False

    @property
    def is_empty(self) -> bool:
        """Whether every item is accounted for."""
        return not self._waiting and not self._removed

    def apply(self, record: Object, line: int) -> None:
        """Follow one `queue-operation` row."""
        operation = record.get("operation")
        item = Queued(line, entries.text_of(record.get("content")), entries.time_of(record))
        if operation == "enqueue":
            self._waiting.append(item)
        elif operation == "dequeue":
            self._take(item)
            self._has_dequeued = True
        elif operation == "remove":
            taken = self._take(item)
            reason = as_text(record.get("reason")) or "absorbed"
            if reason.startswith("absorbed") and taken.line not in self._attached:
                self._removed.append(taken)
        elif operation == "popAll" and item.text:
            self._take(item)
        elif operation == "popAll":
            self._waiting.clear()

    def note_prompt(self) -> None:
        """Note a prompt's own row. If it bypassed the queue, a restart has emptied the queue."""
        if not self._has_dequeued:
            self._waiting.clear()
        self._has_dequeued = False

    def attach(self, text: str) -> bool:
        """Match an attachment with its queued item, and tell whether the prompt is new."""
        released = self._memory.get("released", [])
        for item in [*self._removed, *self._waiting]:
            if item.line in self._attached or not _is_same(item.text, text):
                continue
            self._attached.add(item.line)
            if item in self._removed:
                self._removed.remove(item)
            return item.key not in released
        return not any(key.endswith(f":{_checksum(text)}") for key in released)

    def release(self, line: int, before: int | None = None) -> list[Queued]:
        """Return and forget the removed items with no attachment, or those typed `before` a time.

        Stale waiting ones are dropped too.
        """
        self._waiting = [item for item in self._waiting if line - item.line < _MOST_LINES_WAITING]
        due = [item for item in self._removed if before is None or item.at <= before]
        self._removed = [item for item in self._removed if item not in due]
        self._remember(due)
        return due

    def peek(self) -> list[Queued]:
        """Return the removed items that have no attachment yet, and keep waiting for one.

        They are remembered as stored, so an attachment that comes later adds no second entry.
        """
        self._remember(self._removed)
        return self._removed

    def _remember(self, stored: list[Queued]) -> None:
        if stored:
            keys = [*self._memory.get("released", []), *(item.key for item in stored)]
            self._memory["released"] = list(dict.fromkeys(keys))[-_MOST_REMEMBERED:]

    def _take(self, named: Queued) -> Queued:
        """Take the item with this text off the queue, or without a text the oldest."""
        for item in self._waiting:
            if not named.text or item.text == named.text:
                self._waiting.remove(item)
                return item
        return named


def _is_same(queued: str, attached: str) -> bool:
    return _checksum(queued) == _checksum(attached)


def _checksum(text: str) -> int:
    # An attachment has parts for pasted images, which the queue's copy may lack.
    return checksum(text.replace("[image]", "").strip())
