"""Reading findings from any of the JSON formats that the ledger accepts."""

from typing import Any

from reviewstate.findings.finding import Finding, check_count, read_finding, read_list
from reviewstate.findings.sarif import read_sarif
from reviewstate.util.errors import InputError
from reviewstate.util.jsontext import Object


def read_findings(document: Any) -> list[Finding]:
    """Read a plain list, SARIF 2.1.0 or DiffGate's JSON."""
    match document:
        case list() | tuple():
            return read_list(document)
        case {"runs": _}:
            findings = read_sarif(document)
            check_count(len(findings))
            return findings
        case {"files": list(files)}:
            return _read_diffgate(files)
    raise InputError(
        "findings must be a JSON list, SARIF (an object with runs) or DiffGate's (one with files)"
    )


def _read_diffgate(files: list[Any]) -> list[Finding]:
    found: list[Finding] = []
    for file_index, entry in enumerate(files):
        items = _items_of(entry, f"files[{file_index}]")
        check_count(len(found) + len(items))
        for finding_index, item in enumerate(items):
            fields = item | {"rule": item.get("ruleId")}
            if "file" in entry:
                fields["file"] = entry["file"]
            found.append(read_finding(fields, f"files[{file_index}].findings[{finding_index}]"))
    return found


def _items_of(entry: Any, where: str) -> list[Object]:
    if isinstance(entry, dict):
        items = entry.get("findings") or []
        if isinstance(items, list) and all(isinstance(item, dict) for item in items):
            return items
    raise InputError(f"{where} must be an object with file and a list of findings")
