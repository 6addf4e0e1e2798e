"""How each format of output is read: a module for each."""

from collections.abc import Callable

from reviewstate.core.review.findings import Finding
from reviewstate.reviewers.formats import sarif
from reviewstate.system.run import Result

# A verdict is not among these, since it is read against the id of its job.
READERS: dict[str, Callable[[Result], list[Finding]]] = {"sarif": sarif.read}
