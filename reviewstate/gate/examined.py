"""What the slow half of a stop hands to the quick half."""

from typing import NamedTuple

from reviewstate.config.load import Config
from reviewstate.gate.decide import ReviewResult
from reviewstate.model.turns import FileEdit


class Examined(NamedTuple):
    """The review of one workspace, whose `config` it is."""

    result: ReviewResult
    config: Config
    project: str
    # The open edits that the result is about.
    edits: tuple[FileEdit, ...] = ()
    # All of the turn's work is in the record, and no file changed during the review.
    steady: bool = True
    started: int = 0
