"""How each format of output is read: a module for each."""

import importlib
from typing import Protocol, cast

from reviewstate.reviewers.formats.report import Report
from reviewstate.system.run import Result


class Format(Protocol):
    """What each module here has, except `verdict`, which is read against the id of its job."""

    # Whether the findings may be on either stream, so that both are read as one.
    MERGED: bool

    def read(self, result: Result) -> Report:
        """Return what the tool found, or raise if it failed."""


def format_named(name: str) -> Format:
    """Load the module that reads a format."""
    return cast(Format, importlib.import_module(f"{__name__}.{name.replace('-', '_')}"))
