"""What is kept about a host's transcript besides its entries: position, title and tokens."""

import json
import re
from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

# Raise this when the readers learn to take more from a transcript.
_VERSION = 2

LONGEST_TITLE = 80

_PLAN_OPENING = r"(?i)\s*(?:please )?implement (?:the following|this) plan:[\s#]*(?:plan:)?\s*"
_NO_TASK = (
    "This session is being continued from a previous conversation",
    "Caveat: The messages below were generated",
    "Continue from where you left off",
)


class StartedCall(NamedTuple):
    """A tool call that has begun to run, as a host that says so reports it."""

    at: int
    text: str


class Cursor(NamedTuple):
    """How far a transcript has been read.

    The three numbers and the JSON object in `memory` mean something only to the source that made
    them. A source must keep the keys that it finds in `memory`.
    """

    position: int = 0
    line: int = 0
    checksum: int = 0
    memory: str = json.dumps({"version": _VERSION})
    # As JSON, the calls that read a secret-bearing file, and whose results are still to come.
    secret_calls: str = "{}"

    @property
    def is_outdated(self) -> bool:
        """Whether an earlier release began the reading, and so may have missed something."""
        return bool(json.loads(self.memory).get("version") != _VERSION)

    @property
    def has_counted_tokens(self) -> bool:
        """Whether the reading has followed the running totals of tokens from the start."""
        return "version" in json.loads(self.memory)

    @property
    def started(self) -> StartedCall | None:
        """The last call that was seen to start."""
        stored = json.loads(self.memory).get("started")
        return StartedCall(*stored) if stored else None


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


class Tokens(NamedTuple):
    """Token counts, by kind.

    They do not overlap: input is what was not cached, and output includes reasoning.
    """

    input_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0

    @property
    def total(self) -> int:
        """All four together."""
        return sum(self)


class Usage(NamedTuple):
    """What one response of a model used."""

    # The same in every transcript that repeats the response.
    id: str
    at: int
    model: str | None
    tokens: Tokens
    # Whether these counts correct earlier ones. If not, the highest of each is right.
    replaces: bool = False
    # The part of the cache writes that is kept for an hour, which costs more.
    cache_write_1h_tokens: int = 0


def sum_tokens(parts: Iterable[Tokens]) -> Tokens:
    """Add up each kind of token."""
    counts_by_kind = zip(*parts, strict=True)
    return Tokens(*(sum(counts) for counts in counts_by_kind))
