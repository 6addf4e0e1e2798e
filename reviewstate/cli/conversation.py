"""Entries as a conversation, in a terminal and in Markdown."""

import re
import textwrap

from reviewstate.cli.output import styled
from reviewstate.core.records import TOOL_CALL, TOOL_RESULT, Entry
from reviewstate.core.text import jsontext
from reviewstate.core.text.strings import one_line, plural, printable
from reviewstate.core.times import iso

_COLOURS = {"user": "1;34", "agent": "1;32", "system": "1;33"}
_FOLDED_WIDTH = 74


def as_text(entry: Entry, unfold: bool) -> str:
    if entry.kind == "event":
        arrow = {TOOL_CALL: "→", TOOL_RESULT: "←"}.get(entry.event_type or "", "·")
        return styled(f"  {arrow} " + _event(entry, unfold).replace("\n", "\n    "), "2") + "\n"
    heading = styled(_speaker(entry), _COLOURS[entry.kind]) + styled(f"  {_stamp(entry)}", "2")
    body = textwrap.indent(printable("\n".join([entry.text, *_notes(entry)])), "  ")
    return ("\n" if entry.sequence > 1 else "") + f"{heading}\n{body}\n"


def as_markdown(entry: Entry, unfold: bool) -> str:
    from reviewstate.cli.markdown import quoted

    if entry.kind == "event":
        text = printable(_event(entry, unfold))
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        return f"{fence}text\n{text}\n{fence}\n\n"
    body = quoted(printable("\n\n".join([entry.text, *_notes(entry)])))
    speaker = re.sub(r"[\\`*_\[\]<>&!#]", r"\\\g<0>", _speaker(entry))
    return f"**{speaker}** · {_stamp(entry)}\n\n{body}\n\n"


def _speaker(entry: Entry) -> str:
    plain = entry.role in (None, entry.kind, "assistant")
    return one_line(entry.kind if plain else f"{entry.kind} ({entry.role})")


def _stamp(entry: Entry) -> str:
    return f"#{entry.sequence} {iso(entry.at)[:16].replace('T', ' ')} UTC"


def _event(entry: Entry, unfold: bool) -> str:
    text = entry.text or (jsontext.dump(entry.event) if entry.event_type != TOOL_RESULT else "")
    if unfold:
        return text.rstrip("\n")
    if entry.event_type == TOOL_RESULT:
        failed = "failed, " if (entry.event or {}).get("error") else ""
        return f"({failed}{plural(len(text.splitlines()), 'line')} of output)"
    return one_line(text, _FOLDED_WIDTH)


def _notes(entry: Entry) -> list[str]:
    handoff = [
        str(value)
        for key in ("kind", "role", "reason")
        if (value := (entry.handoff or {}).get(key))
    ]
    notes = {
        "module": entry.module,
        "decision": entry.decision,
        "attached": ", ".join(entry.attachments or ()),
        "handoff": ", ".join(handoff),
    }
    return [f"({name}: {one_line(value)})" for name, value in notes.items() if value]
