"""Prompts typed while Claude works, which may appear only in its log of the queue.

An item that is dequeued starts a turn, and gets a row of its own. One that is removed went to the
model in mid-turn, and only some versions then write an attachment for it.
"""

from typing import NamedTuple

from reviewstate.hosts import entries
from reviewstate.hosts.transcript import checksum
from reviewstate.util.jsontext import Object, as_text

# The cursor waits for the queue, so an item that nothing accounts for is given up.
_MOST_LINES_WAITING = 3000
_MOST_REMEMBERED = 20


class Queued(NamedTuple):
    """One prompt, with the line that queued it."""

    line: int
    text: str
    at: int

    @property
    def key(self) -> str:
        """Its source key."""
        return f"queued:{self.line}:{_checksum(self.text)}"


class Queue:
    """Follows the queue. No text goes into `memory`, which is stored without redaction."""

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
        """A prompt that bypassed the queue shows that a restart has emptied it."""
        if not self._has_dequeued:
            self._waiting.clear()
        self._has_dequeued = False

    def attach(self, text: str) -> bool:
        """Let an attachment stand for its item. False if the item has been released already."""
        released = self._memory.get("released", [])
        for item in [*self._removed, *self._waiting]:
            if item.line in self._attached or not _is_same(item.text, text):
                continue
            self._attached.add(item.line)
            if item in self._removed:
                self._removed.remove(item)
            return item.key not in released
        return not any(key.endswith(f":{_checksum(text)}") for key in released)

    def release(self, line: int) -> list[Queued]:
        """Return the removed items that no attachment stands for."""
        self._waiting = [item for item in self._waiting if line - item.line < _MOST_LINES_WAITING]
        removed = self.peek()
        self._removed = []
        return removed

    def peek(self) -> list[Queued]:
        """Return those items, but go on waiting for an attachment, which then adds nothing."""
        if self._removed:
            keys = [*self._memory.get("released", []), *(item.key for item in self._removed)]
            self._memory["released"] = list(dict.fromkeys(keys))[-_MOST_REMEMBERED:]
        return self._removed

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
