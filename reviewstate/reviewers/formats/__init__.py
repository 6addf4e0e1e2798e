"""Reading what tools print. Each module here reads one format into a `Report`."""

import importlib
import re
from typing import Any, NamedTuple, Protocol, cast

from reviewstate.findings.finding import Finding
from reviewstate.util import jsontext
from reviewstate.util.errors import InputError, ToolError
from reviewstate.util.run import Completed

_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


class Report(NamedTuple):
    """One run's findings, with paths as the tool spelled them."""

    findings: list[Finding]
    # The files that it looked at, if it says.
    checked: list[str] | None = None
    # The error at which it gave up, so that there may be more than it reports.
    halted_by: Finding | None = None
    # Regular expressions for the paths whose findings it drops.
    muted: tuple[str, ...] = ()
    # The findings that it held back because the project lists them as old.
    accepted: tuple[Finding, ...] = ()


def finding_at(
    file: str, line: Any, rule: str, message: str, *, last_line: Any = None, blocks: bool = True
) -> Finding:
    """Make a finding whose code is to be read from its file."""
    first = jsontext.as_count(line) or None
    last = jsontext.as_count(last_line) or first
    return Finding(
        rule=rule,
        file=file,
        message=message,
        line=first,
        last_line=first and max(first, last or first),
        severity="important" if blocks else "minor",
        from_file=True,
    )


def text_of(result: Completed) -> str:
    """Return the output as plain lines."""
    return plain(result.stdout.decode(errors="replace"))


def plain(text: str) -> str:
    """Drop a terminal's colour codes and carriage returns."""
    return _COLOUR.sub("", text).replace("\r\n", "\n")


def json_of(result: Completed) -> Any:
    """Parse the output, or raise with what the tool said instead."""
    try:
        return jsontext.parse(result.stdout, "its output")
    except InputError as error:
        raise failure(result, error) from None


def failure(result: Completed, error: object) -> ToolError:
    """Blame the tool's own complaint if it failed, and else the error in its output."""
    if result.code:
        return ToolError(result.complaint)
    return ToolError(str(error))


def explained(result: Completed, findings: list[Finding]) -> list[Finding]:
    """Tools exit 1, some 2 or more, for findings; a failure without any is no clean result."""
    if result.code and not findings:
        raise ToolError(f"it found nothing, but failed ({result.complaint})")
    if result.code < 0:
        raise ToolError(f"it was killed by signal {-result.code}")
    return findings


class OutputFormat(Protocol):
    """What each module here has, except `verdict`, which is read against the id of its job."""

    # Whether the findings may be on either stream, so that both are read as one.
    MERGED: bool

    def read(self, result: Completed) -> Report:
        """Return what the tool found, or raise if it failed."""


def format_named(name: str) -> OutputFormat:
    """Load the module that reads a format."""
    return cast(OutputFormat, importlib.import_module(f"{__name__}.{name.replace('-', '_')}"))
