"""A change that is ready for review."""

from collections.abc import Callable
from typing import NamedTuple

from reviewstate.core.files.patch import FileChange


class Author(NamedTuple):
    """The agent that made the change, which can be asked to review it."""

    answer: str
    # The id of the verdict that it was asked for, if that was on this very change.
    job_id: str | None


class Job(NamedTuple):
    """What the reviewers are asked about."""

    # Where the reviewed files are on disk.
    directory: str
    project: str
    changes: list[FileChange]
    identity: str
    level: str
    # The store, which reviewers are kept out of.
    database: str
    # Whether the files in `directory` are still those of the change.
    is_current: Callable[[], bool]
    # `check` has none.
    author: Author | None = None

    @property
    def paths(self) -> list[str]:
        """The changed paths, each once."""
        return list(dict.fromkeys(change.path for change in self.changes))
