"""A tool that prints SARIF."""

from reviewstate.core.errors import InputError, ToolError
from reviewstate.core.review.sarif import read_sarif
from reviewstate.core.text.jsontext import as_object
from reviewstate.reviewers.formats.report import Report, explained, json_of
from reviewstate.system.run import Result

MERGED = False


def read(result: Result) -> Report:
    """Return what the tool found, or raise if it failed."""
    try:
        return Report(explained(result, read_sarif(as_object(json_of(result)))))
    except InputError as error:
        raise ToolError(str(error)) from None
