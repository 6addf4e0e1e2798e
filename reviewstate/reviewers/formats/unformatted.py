"""A formatter in check mode, which prints a diff or the names of the files that it would change."""

import re

from reviewstate.reviewers.formats import Report, failure, finding_at, text_of
from reviewstate.util.run import Completed

MERGED = False

_DIFF_HEADER = re.compile(r"(?m)^--- ([^\t\n]+).*\n\+\+\+ ")
_CANNOT_PARSE = re.compile(rb"(?i)SyntaxError|(cannot|failed to) parse|\.(go|rs):\d+:\d+")


def read(result: Completed) -> Report:
    """Return a finding for each such file. One that does not parse is left to the other tools."""
    text = text_of(result)
    names = _DIFF_HEADER.findall(text) or list(filter(None, text.split("\n")))
    if result.code and not names and not _CANNOT_PARSE.search(result.stderr):
        raise failure(result, "the formatter failed")
    return Report([finding_at(name, None, "format", "File is not formatted.") for name in names])
