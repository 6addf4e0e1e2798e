"""What a session may be called, and which title outranks which."""

import re
from enum import IntEnum
from typing import NamedTuple

LONGEST_TITLE = 80

_PLAN_OPENING = r"(?i)\s*(?:please )?implement (?:the following|this) plan:[\s#]*(?:plan:)?\s*"
_NO_TASK = (
    "This session is being continued from a previous conversation",
    "Caveat: The messages below were generated",
    "Continue from where you left off",
)


class Rank(IntEnum):
    """Where a title came from. The numbers are stored."""

    NONE = 0
    PROMPT = 1
    HOST = 2
    # The person named the session in the host.
    RENAMED = 3
    # The person named it here.
    SET = 4


class Title(NamedTuple):
    """A title that a transcript offers. `at` is 0 if its time is unknown."""

    text: str
    rank: Rank
    at: int = 0

    def replaces(self, rank: Rank) -> bool:
        """Tell whether this beats an earlier title. The first prompt stays; names change."""
        if self.rank is Rank.PROMPT:
            return self.rank > rank
        return self.rank >= rank


def task_in(prompt: str) -> str:
    """Return the part of a prompt that can be a title, or "" if it is all stock text."""
    if prompt.startswith(_NO_TASK):
        return ""
    opening = re.match(_PLAN_OPENING, prompt)
    if opening:
        return prompt[opening.end() :].partition("\n")[0]
    return prompt
