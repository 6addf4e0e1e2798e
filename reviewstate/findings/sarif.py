"""Reading findings from SARIF 2.1.0: only the parts that say what was found, and where."""

import re
from typing import Any
from urllib.parse import unquote

from reviewstate.findings.finding import Finding
from reviewstate.util.errors import InputError
from reviewstate.util.jsontext import Object, as_count, as_object, as_objects, as_text

# The rule of a finding that says that the tool could not read a file.
TOOL_ERROR = "tool-error"
_SEVERITY = {"note": "minor", "none": "advisory"}
_NOTIFICATIONS = ("toolExecutionNotifications", "toolConfigurationNotifications")
_CHAINED_BASES = 20


def read_sarif(document: Object) -> list[Finding]:
    """Return the open findings of every run, or raise if a run says that it failed."""
    found: list[Finding] = []
    for n, run in enumerate(_objects(document.get("runs"), "runs")):
        found += _SarifRun(run, f"runs[{n}]").findings()
    return found


class _SarifRun:
    """One tool's run in a SARIF document. `where` names it in errors."""

    def __init__(self, run: Object, where: str) -> None:
        self.run = run
        self.where = where
        self.driver = _inner(run, "tool", "driver")
        self.extensions = as_objects(_inner(run, "tool").get("extensions"))
        self.rules_by_id: dict[str, Object] = {}
        for component in (*self.extensions, self.driver):
            for rule in as_objects(component.get("rules")):
                self.rules_by_id[as_text(rule.get("id"))] = rule
        self.artifacts = as_objects(run.get("artifacts"))

    def findings(self) -> list[Finding]:
        found = self._errors()
        results = self.run.get("results")
        if results is None and found:
            return found
        if results is None:
            raise InputError(f"SARIF {self.where} has no results, which says that the tool failed")
        for result in filter(_is_open, _objects(results, f"{self.where}.results")):
            found += self._findings_of(result)
        return found

    def _errors(self) -> list[Finding]:
        """Return the tool's errors in single files as findings.

        Any other error means that the run cannot be trusted, and is raised.
        """
        found = []
        failed = f"SARIF {self.where} says that the tool failed"
        for invocation in as_objects(self.run.get("invocations")):
            notes = []
            for key in _NOTIFICATIONS:
                notes += as_objects(invocation.get(key))
            errors = [note for note in notes if note.get("level") == "error"]
            if invocation.get("executionSuccessful") is False and not errors:
                raise InputError(failed)
            for error in errors:
                finding = Finding(TOOL_ERROR, "", message=self._message(error, {}))
                placed = self._at_each_location(finding, error)
                if not placed[0].file:
                    raise InputError(f"{failed}: {finding.message[:600]}")
                found += placed
        return found

    def _findings_of(self, result: Object) -> list[Finding]:
        name = as_text(result.get("ruleId")) or as_text(_inner(result, "rule").get("id"))
        rule = self.rules_by_id.get(name) or self._rule_by_index(result)
        default = _inner(rule, "defaultConfiguration").get("level")
        if result.get("kind") in ("review", "open"):
            default = "none"
        finding = Finding(
            rule=name or as_text(rule.get("id")) or "unnamed",
            file="",
            message=self._message(result, rule),
            severity=_SEVERITY.get(as_text(result.get("level") or default), "important"),
        )
        return self._at_each_location(finding, result)

    def _rule_by_index(self, result: Object) -> Object:
        reference = _inner(result, "rule")
        component = _at(self.extensions, _inner(reference, "toolComponent").get("index"))
        rules = as_objects((component or self.driver).get("rules"))
        return _at(rules, result.get("ruleIndex", reference.get("index")))

    def _message(self, result: Object, rule: Object) -> str:
        """Return a result's text, or fill in the template that it names by id."""
        message = _inner(result, "message")
        name = as_text(message.get("id"))
        templates = [message, _inner(rule, "messageStrings", name)]
        for component in (self.driver, *self.extensions):
            templates.append(_inner(component, "globalMessageStrings", name))
        texts = [as_text(template.get("text")) for template in templates]
        text = next(filter(None, texts), name)
        arguments = message.get("arguments")
        if not isinstance(arguments, list):
            return text
        values = {f"{{{n}}}": as_text(value) for n, value in enumerate(arguments)}
        values |= {"{{": "{", "}}": "}"}
        return re.sub(r"\{\{|\}\}|\{\d+\}", lambda found: values.get(found[0], found[0]), text)

    def _at_each_location(self, finding: Finding, result: Object) -> list[Finding]:
        places = [_inner(each, "physicalLocation") for each in as_objects(result.get("locations"))]
        if not places:
            return [self._placed(finding, {})]
        return [self._placed(finding, place) for place in places]

    def _placed(self, finding: Finding, place: Object) -> Finding:
        region = _inner(place, "region")
        code = as_text(_inner(region, "snippet").get("text"))
        finding = finding._replace(
            file=self._path(_inner(place, "artifactLocation")),
            code=code,
            from_file=not code.strip(),
        )
        line = as_count(region.get("startLine"))
        if not line:
            return finding
        end_line = as_count(region.get("endLine")) or 0
        return finding._replace(line=line, last_line=max(end_line, line))

    def _path(self, location: Object) -> str:
        """Return the path of an artifact, joined to the base URIs that it refers to.

        Some tools do not encode their paths. So one that may be encoded is returned as a `file:`
        URI, for `relative_path` to try both ways.
        """
        if "uri" not in location:
            location = _inner(_at(self.artifacts, location.get("index")), "location")
        uri = as_text(location.get("uri"))
        for _ in range(_CHAINED_BASES):
            if uri.startswith(("file:", "/")) or "uriBaseId" not in location:
                break
            location = _inner(self.run, "originalUriBaseIds", as_text(location["uriBaseId"]))
            base = as_text(location.get("uri"))
            if base:
                uri = f"{base.removesuffix('/')}/{uri}"
        if uri.startswith("file:") or unquote(uri) == uri:
            return uri
        return f"file:{uri}"


def _objects(value: Any, where: str) -> list[Object]:
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise InputError(f"SARIF {where} must be a list of objects")
    return value


def _is_open(result: Object) -> bool:
    if result.get("kind") in ("pass", "notApplicable", "informational"):
        return False
    if result.get("baselineState") == "absent":
        return False
    statuses = [item.get("status", "accepted") for item in as_objects(result.get("suppressions"))]
    return "accepted" not in statuses


def _at(items: list[Object], index: Any) -> Object:
    position = as_count(index)
    if position is None or position >= len(items):
        return {}
    return items[position]


def _inner(value: Object, *keys: str) -> Object:
    """Follow keys through nested objects. A missing one gives an empty object."""
    for key in keys:
        value = as_object(value.get(key))
    return value
