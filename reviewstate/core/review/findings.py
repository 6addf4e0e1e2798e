"""What a finding is, and the formats it arrives in."""

from typing import Any, NamedTuple

from reviewstate.core import limits
from reviewstate.core.errors import InputError
from reviewstate.core.hashing import digest_json
from reviewstate.core.text.jsontext import as_count
from reviewstate.core.text.strings import clean

SEVERITIES = ("critical", "important", "minor", "advisory")


class Finding(NamedTuple):
    rule: str
    file: str
    code: str = ""
    message: str = ""
    line: int | None = None
    last_line: int | None = None
    severity: str = "important"
    fingerprint: str = ""
    # SARIF may leave the code out; it is then read from the file.
    from_file: bool = False

    @property
    def blocks(self) -> bool:
        return self.severity not in ("minor", "advisory")

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


def fingerprint(finding: Finding, with_message: bool = False) -> str:
    """The line number is left out, so that a finding is still itself after the code moves."""
    flagged = finding.code.replace("\r\n", "\n").strip() or finding.message.strip()
    parts = [finding.rule, finding.file, flagged, *[finding.message] * with_message]
    return digest_json([clean(part) for part in parts])


def read_findings(document: Any) -> list[Finding]:
    """Findings from a plain list, SARIF 2.1.0 or DiffGate's JSON."""
    if isinstance(document, list | tuple):
        check_count(len(document))
        return [read_finding(item, f"finding {n}") for n, item in enumerate(document, 1)]
    if isinstance(document, dict) and "runs" in document:
        from reviewstate.core.review.sarif import read_sarif

        return read_sarif(document)
    if isinstance(document, dict) and isinstance(document.get("files"), list):
        return _read_diffgate(document["files"])
    raise InputError(
        "findings must be a JSON list, SARIF (an object with runs) or DiffGate's (one with files)"
    )


def check_count(count: int) -> None:
    if count > limits.FINDINGS_PER_TURN:
        raise InputError(f"there are more findings than the limit of {limits.FINDINGS_PER_TURN:,}")


def read_finding(item: Any, where: str) -> Finding:
    if not isinstance(item, dict):
        raise InputError(f"{where} must be an object with rule, file and code or message")
    rule, file, code, message, severity = (
        _text(item, key, where) for key in ("rule", "file", "code", "message", "severity")
    )
    if not rule.strip():
        raise InputError(f"{where} has no rule")
    if "file" not in item:
        raise InputError(f"{where} has no file")
    line = as_count(item.get("line"))
    return Finding(rule.strip(), file, code, message, line, line, severity.lower() or "important")


def _text(item: dict[str, Any], key: str, where: str) -> str:
    value = item.get(key)
    if not isinstance(value, str | None):
        raise InputError(f"{where}: {key} must be text")
    return value or ""


def _read_diffgate(files: list[Any]) -> list[Finding]:
    found: list[Finding] = []
    for n, entry in enumerate(files):
        items = (entry.get("findings") or []) if isinstance(entry, dict) else None
        if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
            raise InputError(f"files[{n}] must be an object with file and a list of findings")
        check_count(len(found) + len(items))
        place = {"file": entry["file"]} if "file" in entry else {}
        found += [
            read_finding({**item, **place, "rule": item.get("ruleId")}, f"files[{n}].findings[{m}]")
            for m, item in enumerate(items)
        ]
    return found
