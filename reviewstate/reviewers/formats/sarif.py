"""A tool that prints SARIF."""

from reviewstate.core.errors import InputError, ToolError
from reviewstate.core.review.findings import Finding
from reviewstate.core.review.sarif import read_sarif
from reviewstate.core.text import jsontext
from reviewstate.system.run import Result


def read(result: Result) -> list[Finding]:
    """Return what the tool found, or raise if it failed."""
    try:
        findings = read_sarif(jsontext.parse_object(result.stdout, "its output"))
    except InputError as error:
        if result.code:
            raise ToolError(result.complaint) from None
        raise ToolError(str(error)) from None
    # Linters exit 1, some 2 or more, for findings; a failure without any is no clean result.
    if result.code and not findings:
        raise ToolError(f"it found nothing, but failed (exit {result.code})")
    return findings
