"""Cargo's JSON messages, from Clippy and the compiler."""

import json
import os
import re
from collections.abc import Iterator

from reviewstate.findings.finding import Finding
from reviewstate.reviewers.formats import Report, explained, finding_at, text_of
from reviewstate.util.jsontext import Object, as_object, as_objects, as_text
from reviewstate.util.run import Completed

MERGED = False

# `#![feature]` on a stable compiler.
_NEEDS_NIGHTLY = "E0554"
# The kinds of target that no other depends on.
_LEAVES = (["bench"], ["example"], ["test"])


def read(result: Completed) -> Report:
    """Return the warnings and errors. With lints capped, only the compiler can fail the build."""
    events = [json.loads(line) for line in text_of(result).split("\n") if line.startswith('{"reas')]
    findings: dict[tuple[Finding, object], Finding] = {}
    for event in events:
        message = as_object(event.get("message"))
        span = _place_of(message)
        if span:
            finding = _finding(message, span)
            # A file is compiled once for each target, and reported as often.
            findings[finding, span.get("byte_start")] = finding
    built = [event for event in events if event.get("reason") == "compiler-artifact"]
    own = [event for event in built if "path+file:" in as_text(event.get("package_id"))]
    checked = sorted({path for event in own for path in _sources_of(event)})
    halted_by = _halting_error(result, events) if result.code else None
    return Report(explained(result, list(findings.values())), checked, halted_by)


def _halting_error(result: Completed, events: list[Object]) -> Finding | None:
    """Find what failed the build. A leaf target that needs nightly Rust stops no other."""
    errors = [each for each in events if as_object(each.get("message")).get("level") == "error"]
    if not errors:  # as when a build script fails
        return finding_at("", None, "cargo", f"a failed build, {result.complaint}")
    nightly = [each["target"] for each in errors if _rule_of(each["message"]) == _NEEDS_NIGHTLY]
    skipped = [target for target in nightly if target["kind"] in _LEAVES]
    for error in errors:
        if error["target"] not in skipped:
            return _finding(error["message"], _place_of(error["message"]))
    return None


def _sources_of(event: Object) -> Iterator[str]:
    """Yield the files of a compiled target, which the compiler lists beside its output."""
    yield as_text(as_object(event.get("target")).get("src_path"))
    for output in event.get("filenames", []):
        listing = re.sub(r"/lib([^/]*)\.rmeta$", r"/\1.d", output)
        if listing != output and os.path.exists(listing):
            with open(listing, encoding="utf-8", errors="replace") as file:
                names = re.findall(r"(?m)^(.*):$", file.read())
            yield from (name.replace("\\ ", " ") for name in names)


def _place_of(message: Object) -> Object:
    """The primary span; inside a macro, the place where that was called."""
    span = next((each for each in as_objects(message.get("spans")) if each.get("is_primary")), {})
    while span.get("expansion") and as_text(span.get("file_name")).startswith(("/", "<")):
        span = as_object(as_object(span["expansion"]).get("span"))
    return span


def _rule_of(message: Object) -> str:
    return as_text(as_object(message.get("code")).get("code")) or "rustc"


def _finding(message: Object, span: Object) -> Finding:
    text = ": ".join(filter(None, (as_text(message.get("message")), as_text(span.get("label")))))
    return finding_at(
        as_text(span.get("file_name")),
        span.get("line_start"),
        _rule_of(message),
        text,
        last_line=span.get("line_end"),
        blocks=message.get("level") in ("error", "warning"),
    )
