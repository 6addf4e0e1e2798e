"""What a finding is, and how one is read from JSON."""

from typing import Any, NamedTuple

from reviewstate.core import limits
from reviewstate.core.errors import InputError
from reviewstate.core.hashing import digest_json
from reviewstate.core.text.jsontext import Object, as_count
from reviewstate.core.text.strings import clean

SEVERITIES = ("critical", "important", "minor", "advisory")


class Finding(NamedTuple):
    """One thing that a reviewer objects to."""

    rule: str
    file: str
    code: str = ""
    message: str = ""
    line: int | None = None
    last_line: int | None = None
    severity: str = "important"
    fingerprint: str = ""
    # A tool may leave the code out; it is then read from the file.
    from_file: bool = False
    # It is from a verdict, whose rule names are made up anew each time.
    by_verdict: bool = False
    # The id of an earlier finding, which a verdict says that this one is.
    repeats: str = ""

    @property
    def blocks(self) -> bool:
        """Whether it must be fixed. A severity that we do not know must."""
        return self.severity not in ("minor", "advisory")

    @property
    def id(self) -> str:
        """The start of its fingerprint, by which people and reviewers name it."""
        return self.fingerprint[:12]

    @property
    def weight(self) -> int:
        """Its severity as a number that is higher for a worse one."""
        return {"critical": 3, "minor": 1, "advisory": 0}.get(self.severity, 2)

    @property
    def flagged_line(self) -> str:
        """The first line of its code, which may be empty."""
        return self.code.strip().partition("\n")[0].strip()

    @property
    def place(self) -> str:
        """The file, with the line if there is one."""
        if self.line:
            return f"{self.file}:{self.line}"
        return self.file

    def to_json(self) -> Object:
        """Return the finding as commands print it."""
        return {
            "fingerprint": self.fingerprint,
            "rule": self.rule,
            "file": self.file,
            "line": self.line,
            "severity": self.severity,
            "message": self.message,
            "code": self.code,
        }


def fingerprint(finding: Finding, with_message: bool = False) -> str:
    """Name a finding without its line number, so that it is still itself after the code moves."""
    flagged = finding.code.replace("\r\n", "\n").strip() or finding.message.strip()
    parts = [finding.rule, finding.file, flagged]
    if with_message:
        parts.append(finding.message)
    return digest_json([clean(part) for part in parts])


def check_count(count: int) -> None:
    """Refuse more findings than one turn may have."""
    if count > limits.FINDINGS_PER_TURN:
        raise InputError(f"there are more findings than the limit of {limits.FINDINGS_PER_TURN:,}")


def read_list(items: list[Any] | tuple[Any, ...]) -> list[Finding]:
    """Read a plain list of findings."""
    check_count(len(items))
    return [read_finding(item, f"finding {n}") for n, item in enumerate(items, 1)]


def read_finding(item: Any, where: str) -> Finding:
    """Read one finding. `where` names it in an error."""
    if not isinstance(item, dict):
        raise InputError(f"{where} must be an object with rule, file and code or message")
    line = as_count(item.get("line"))
    finding = Finding(
        rule=_text(item, "rule", where).strip(),
        file=_text(item, "file", where),
        code=_text(item, "code", where),
        message=_text(item, "message", where),
        line=line,
        last_line=line,
        severity=_text(item, "severity", where).lower() or "important",
    )
    if not finding.rule:
        raise InputError(f"{where} has no rule")
    if "file" not in item:
        raise InputError(f"{where} has no file")
    return finding


def from_log(item: Object) -> Finding:
    """Read a finding back from what `to_json` made of it."""
    finding = read_finding(item, "a logged finding")
    return finding._replace(fingerprint=str(item.get("fingerprint", "")))


def _text(item: Object, key: str, where: str) -> str:
    value = item.get(key)
    if value is None:
        return ""
    if not isinstance(value, str):
        raise InputError(f"{where}: {key} must be text")
    return value
