"""A check that says only whether it passed, such as a test suite."""

import re

from reviewstate.findings.finding import Finding, fingerprint
from reviewstate.reviewers.formats import Report, text_of
from reviewstate.secrets.scan import redact
from reviewstate.util.run import Completed

MERGED = True

_RULE = "exit-code"
_KEPT_LINES = 60
# Less than the message to the agent has room for, since that would cut off the end.
_KEPT_BYTES = 4000
# pytest ends with a line for each failure, and many would crowd out the last traceback.
_FAILURE_LIST = re.compile(r"(?m)^(((FAILED|ERROR) \S+\.py\b.*\n){5})((FAILED|ERROR) .*\n)+")
_ABSOLUTE_PATH = re.compile(r"(?<![\w.])/\S+")
# Times, addresses and line numbers vary. A count of failures and a test's name do not.
_STEADY_WORD = re.compile(r"(?i)\b(?:\d+ (?:fail|error)|\w*test\w*|[^\W\d_][^\W\d]*\b)")


def read(result: Completed) -> Report:
    """Return nothing for exit code 0, and else one finding with the end of the output.

    Its message follows the name of the command, which the caller knows.
    """
    if result.code == 0:
        return Report([])
    end = end_of(text_of(result))
    return Report([failure_of(f"exited with {result.code}.", end)])


def end_of(output: str) -> str:
    """Return as much of the end of a command's output as the agent is shown, redacted."""
    # A secret is found only whole, so the cut comes after the search.
    output = redact(output[-16 * _KEPT_BYTES :]).rstrip()
    return _last_lines(_FAILURE_LIST.sub(r"\1...\n", output))


def failure_of(headline: str, end: str) -> Finding:
    """Make the finding for a command that failed. It is the same one while its gist is."""
    finding = Finding(_RULE, "", message=f"{headline}\n{end}".strip())
    same_failure = finding._replace(message=gist(end))
    return finding._replace(fingerprint=fingerprint(same_failure))


def gist(output: str) -> str:
    """Keep what is the same in each run. Tests that run in parallel report in any order."""
    lines = _ABSOLUTE_PATH.sub("", output).split("\n")
    return "\n".join(sorted({" ".join(_STEADY_WORD.findall(line)) for line in lines}))


def _last_lines(output: str) -> str:
    data = output.encode()
    lines = data[-_KEPT_BYTES:].decode(errors="ignore").split("\n")
    if len(data) > _KEPT_BYTES and len(lines) > 1:
        del lines[0]  # it is cut short
    return "\n".join(lines[-_KEPT_LINES:])
