"""Cargo's JSON messages, from Clippy and the compiler."""

import json
import os
import re
from collections.abc import Iterator

from reviewstate.core.review.findings import Finding
from reviewstate.core.text.jsontext import Object, as_object, as_objects, as_text
from reviewstate.reviewers.formats.report import Report, explained, finding_at, text_of
from reviewstate.system.run import Result

MERGED = False


def read(result: Result) -> Report:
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
    own = [event for event in events if "path+file:" in as_text(event.get("package_id"))]
    checked = sorted({path for event in own for path in _sources_of(event)})
    return Report(explained(result, list(findings.values())), checked, halted=result.code != 0)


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
