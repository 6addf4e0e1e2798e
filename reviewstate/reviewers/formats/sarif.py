"""A tool that prints SARIF."""

from reviewstate.findings.sarif import read_sarif
from reviewstate.reviewers.formats import Report, explained, json_of
from reviewstate.util.errors import InputError, ToolError
from reviewstate.util.jsontext import as_object
from reviewstate.util.run import Completed

MERGED = False


def read(result: Completed) -> Report:
    """Return what the tool found, or raise if it failed."""
    try:
        return Report(explained(result, read_sarif(as_object(json_of(result)))))
    except InputError as error:
        raise ToolError(str(error)) from None
