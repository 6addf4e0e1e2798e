"""A conversation as a page shows it: what was said, with the tool calls between folded."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from reviewstate.model.records import TOOL_CALL, TOOL_RESULT, Entry
from reviewstate.util.jsontext import as_text


class TimelineItem(NamedTuple):
    """An entry, some tools, a turn, a checkpoint, a change, a review, mail, a subagent."""

    at: int
    kind: str
    item: Any


class ToolUse(NamedTuple):
    """A call and its result. A page that is cut between them has only one."""

    call: Entry | None
    result: Entry | None = None

    @property
    def entries(self) -> list[Entry]:
        """Those of the two that there are."""
        return [entry for entry in self if entry]

    @property
    def name(self) -> str:
        """The tool's name."""
        return as_text((self.call.event or {}).get("name")) if self.call else "result"

    @property
    def arguments(self) -> str:
        """The call without its name."""
        return self.entries[0].text.removeprefix(self.name).strip()

    @property
    def has_failed(self) -> bool:
        """Whether the result is an error."""
        return bool(self.result and (self.result.event or {}).get("error"))


class ToolUses(list[ToolUse]):
    """The calls between two things that were said."""

    @property
    def names(self) -> str:
        """The tools, each with its count."""
        counts = Counter(use.name for use in self).most_common()
        return ", ".join(name if count == 1 else f"{name} ({count})" for name, count in counts)

    def has(self, sequence: int | None) -> bool:
        """Tell whether an entry is among them."""
        return any(entry.sequence == sequence for use in self for entry in use.entries)


def with_tools_folded(items: Iterable[TimelineItem]) -> Iterator[TimelineItem]:
    """Make one item of each run of tool calls and results."""
    uses = ToolUses()
    waiting: dict[str, int] = {}
    for item in items:
        event = item.item.event_type if item.kind == "entry" else None
        if event not in (TOOL_CALL, TOOL_RESULT):
            if uses:
                yield TimelineItem(uses[0].entries[0].at, "tools", uses)
                uses, waiting = ToolUses(), {}
            yield item
            continue
        call_id = str(item.item.event.get("id"))
        if event == TOOL_CALL:
            waiting[call_id] = len(uses)
            uses.append(ToolUse(item.item))
        elif call_id in waiting:
            index = waiting.pop(call_id)
            uses[index] = uses[index]._replace(result=item.item)
        else:
            uses.append(ToolUse(None, item.item))
    if uses:
        yield TimelineItem(uses[0].entries[0].at, "tools", uses)
