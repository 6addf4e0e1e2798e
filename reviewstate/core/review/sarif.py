"""The part of SARIF 2.1.0 that says what was found and where."""

from typing import Any
from urllib.parse import unquote

from reviewstate.core.errors import InputError
from reviewstate.core.review.findings import Finding, check_count
from reviewstate.core.text.jsontext import Object, as_count, as_object, as_objects, as_text

_SEVERITY = {"note": "minor", "none": "advisory"}


def read_sarif(document: Object) -> list[Finding]:
    found: list[Finding] = []
    for n, run in enumerate(_objects(document.get("runs"), "runs")):
        if any(i.get("executionSuccessful") is False for i in as_objects(run.get("invocations"))):
            raise InputError(f"SARIF runs[{n}] says that the tool failed")
        results = _objects(run.get("results") or [], f"runs[{n}].results")
        check_count(len(found) + len(results))
        reader = _Run(run)
        found += [reader.finding(result) for result in results if _is_open(result)]
    return found


def _objects(value: Any, where: str) -> list[Object]:
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise InputError(f"SARIF {where} must be a list of objects")
    return value


def _is_open(result: Object) -> bool:
    suppressions = as_objects(result.get("suppressions"))
    return (
        result.get("kind") not in ("pass", "notApplicable", "informational")
        and result.get("baselineState") != "absent"
        and not any(item.get("status", "accepted") == "accepted" for item in suppressions)
    )


def _at(items: list[Object], index: Any) -> Object:
    position = as_count(index)
    return items[position] if position is not None and position < len(items) else {}


class _Run:
    def __init__(self, run: Object) -> None:
        self.rules = as_objects(as_object(as_object(run.get("tool")).get("driver")).get("rules"))
        self.rules_by_id = {as_text(rule.get("id")): rule for rule in self.rules}
        self.artifacts = as_objects(run.get("artifacts"))
        self.bases = as_object(run.get("originalUriBaseIds"))

    def finding(self, result: Object) -> Finding:
        name = as_text(result.get("ruleId")) or as_text(as_object(result.get("rule")).get("id"))
        rule = self.rules_by_id.get(name) or _at(self.rules, result.get("ruleIndex"))
        level = result.get("level") or as_object(rule.get("defaultConfiguration")).get("level")
        place = as_object(_at(as_objects(result.get("locations")), 0).get("physicalLocation"))
        region = as_object(place.get("region"))
        line = as_count(region.get("startLine"))
        code = as_text(as_object(region.get("snippet")).get("text"))
        return Finding(
            rule=name or as_text(rule.get("id")) or "unnamed",
            file=self._path(as_object(place.get("artifactLocation"))),
            code=code,
            from_file=not code.strip(),
            message=as_text(as_object(result.get("message")).get("text")),
            line=line,
            last_line=max(as_count(region.get("endLine")) or 0, line) if line else None,
            severity=_SEVERITY.get(as_text(level), "important"),
        )

    def _path(self, location: Object) -> str:
        if "uri" not in location:
            location = as_object(_at(self.artifacts, location.get("index")).get("location"))
        uri = as_text(location.get("uri"))
        base = as_text(as_object(self.bases.get(as_text(location.get("uriBaseId")))).get("uri"))
        if base and not uri.startswith(("file:", "/")):
            uri = f"{base.removesuffix('/')}/{uri}"
        return uri if uri.startswith("file:") else unquote(uri, errors="surrogateescape")
