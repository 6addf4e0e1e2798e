"""Why a line is there, in the agent's own words. No model is asked: a passage is picked."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from reviewstate.model.records import TOOL_CALL, Entry
from reviewstate.model.turns import Turn
from reviewstate.store.transaction import Transaction
from reviewstate.util.strings import cut

_LONGEST_REASON = 900
_ENTRIES_BEFORE_PROMPT = 10
_WORDS_OF_AGREEMENT = 12
_AGREEMENT = (
    r"(?i)\W*(y|yes|yeah|yep|yup|ok|okay|sure|please|go|proceed|continue|approved?|agreed?|lgtm"
    r"|(let'?s |just )?(do|go)|(sounds|looks) \w+|option|both|[a-d\d])\b"
)
_GIVES_A_REASON = r"(?i)\b(because|since|so that|so the|otherwise|instead|to avoid|the (cause|bug))"
# A passage that shares fewer words with the lines is probably about something else.
_LEAST_SCORE = 2


class Explanation(NamedTuple):
    """Where in its session to read on about an edit, and what the agent said of it."""

    sequence: int
    text: str | None


def explain(tx: Transaction, turn: Turn, file: str, lines: Sequence[str]) -> Explanation:
    """Find what the agent said around an edit, or the proposal that a short prompt agreed to."""
    earlier, own = _entries_around(tx, turn)
    name = os.path.basename(file)
    call = _call_that_wrote(own, name, lines)
    sequence = call.sequence if call else turn.sequence + 1
    topic = _words("\n".join([name, *lines]))

    proposals = [entry for entry in earlier if entry.kind == "agent"]
    if proposals and is_agreement(turn.prompt):
        return Explanation(proposals[-1].sequence, _gist(proposals[-1].text, topic))

    said = [entry for entry in own if entry.kind == "agent"]
    if not said:
        return Explanation(sequence, None)
    before = [entry for entry in said if entry.sequence < sequence]
    passages = [passage for entry in said for passage in _passages(entry.text)]
    best = max(passages, key=lambda passage: _score(passage, topic), default="")
    # What was said just before the call is about that call, whatever its words.
    nearest = before[-1] if before else max(said, key=lambda entry: len(entry.text))
    chosen = [_gist(nearest.text, topic)]
    if _score(best, topic) >= _LEAST_SCORE and best not in chosen[0]:
        is_only_a_lead_in = not before or not re.search(_GIVES_A_REASON, chosen[0])
        chosen = [best] if is_only_a_lead_in else [*chosen, best]
    return Explanation(sequence, cut("\n\n".join(chosen), _LONGEST_REASON, "…"))


def is_agreement(prompt: str) -> bool:
    """Tell whether a prompt only accepts what the agent has proposed."""
    return len(prompt.split()) <= _WORDS_OF_AGREEMENT and re.match(_AGREEMENT, prompt) is not None


def _entries_around(tx: Transaction, turn: Turn) -> tuple[list[Entry], list[Entry]]:
    """Return the last entries before a turn, and its own."""
    following = tx.turns.get(turn.session, turn.number + 1)
    start = max(0, turn.sequence - _ENTRIES_BEFORE_PROMPT)
    limit = max(0, following.sequence - start) if following else None
    entries = tx.chat.show(turn.session, after=start, limit=limit)
    earlier = [entry for entry in entries if entry.sequence <= turn.sequence]
    return earlier, entries[len(earlier) :]


def _call_that_wrote(entries: Sequence[Entry], name: str, lines: Sequence[str]) -> Entry | None:
    """Pick the call that has most of the lines, and else the first that names the file."""
    calls = [entry for entry in entries if entry.event_type == TOOL_CALL and name in entry.text]
    wanted = [line.strip() for line in lines if line.strip()]

    def likeness(call: Entry) -> tuple[int, bool]:
        return sum(line in call.text for line in wanted), "files" in (call.event or {})

    return max(calls, key=likeness, default=None)


def _gist(text: str, topic: set[str]) -> str:
    """Shorten an answer to its passages on a topic, in their order. A short one stays whole."""
    if len(text) <= _LONGEST_REASON:
        return text.strip()
    passages = _passages(text)
    kept: list[str] = []
    for passage in sorted(passages, key=lambda each: -_score(each, topic)):
        if not kept or sum(map(len, [*kept, passage])) <= _LONGEST_REASON:
            kept.append(passage)
    return cut("\n\n".join(sorted(kept, key=passages.index)), _LONGEST_REASON, "…")


def _passages(text: str) -> list[str]:
    """Split an answer into its paragraphs and list items, without code blocks and tables."""
    prose = re.sub(r"(?ms)^\s*```.*?(^\s*```|\Z)|^\|[^\n]*", "", text)
    parts = re.split(r"\n\s*\n|\n(?=[-*] |\d+\. )", prose)
    return [part.strip() for part in parts if part.strip()]


def _score(passage: str, topic: set[str]) -> float:
    shared = len(_words(passage) & topic)
    return shared + (1.5 if shared and re.search(_GIVES_A_REASON, passage) else 0)


def _words(text: str) -> set[str]:
    """Collect the longer words and names, and also the parts of each name."""
    names = re.findall(r"\w{5,}", text)
    parts = re.findall(r"[A-Z]?[a-z]{4,}|[A-Z]{4,}", text)
    return {word.lower() for word in (*names, *parts)}
