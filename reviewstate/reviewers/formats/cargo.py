"""Cargo's JSON messages, from Clippy and the compiler."""

import json

from reviewstate.core.review.findings import Finding
from reviewstate.core.text.jsontext import Object, as_object, as_objects, as_text
from reviewstate.reviewers.formats.report import (
    Report,
    explained,
    finding_at,
    text_of,
)
from reviewstate.system.run import Result

MERGED = False


def read(result: Result) -> Report:
    """Return the warnings and errors. With lints capped, only the compiler can fail the build."""
    lines = (
        line for line in text_of(result).split("\n") if line.startswith('{"reason":"compiler-m')
    )
    findings: dict[tuple[Finding, object], Finding] = {}
    for line in lines:
        message = as_object(json.loads(line).get("message"))
        span = _place_of(message)
        if span:
            finding = _finding(message, span)
            # A file is compiled once for each target, and reported as often.
            findings[finding, span.get("byte_start")] = finding
    return Report(explained(result, list(findings.values())), halted=result.code != 0)


def _place_of(message: Object) -> Object:
    """The primary span; inside a macro, the place where that was called."""
    span = next((each for each in as_objects(message.get("spans")) if each.get("is_primary")), {})
    while span.get("expansion") and as_text(span.get("file_name")).startswith(("/", "<")):
        span = as_object(as_object(span["expansion"]).get("span"))
    return span


def _finding(message: Object, span: Object) -> Finding:
    text = ": ".join(filter(None, (as_text(message.get("message")), as_text(span.get("label")))))
    return finding_at(
        as_text(span.get("file_name")),
        span.get("line_start"),
        as_text(as_object(message.get("code")).get("code")) or "rustc",
        text,
        last_line=span.get("line_end"),
        blocks=message.get("level") in ("error", "warning"),
    )
