"""Filling a template, so that stored text stays text and shows no secret."""

import shlex
import time
from typing import Any, BinaryIO

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from reviewstate.config import paths
from reviewstate.gate.messages import describe_tests
from reviewstate.model.gate import PASSES, Reason
from reviewstate.reports.html import markup
from reviewstate.secrets.paths import may_hold_secrets
from reviewstate.secrets.scan import redact
from reviewstate.util import clock
from reviewstate.util.strings import one_line, plural, rounded
from reviewstate.util.times import ago, iso

_GOOD = (*PASSES, Reason.NOT_NEEDED, Reason.UNCHANGED)
_BAD = (Reason.FINDINGS, Reason.SECRETS, Reason.HANDED_OVER)


def write_page(template: str, file: BinaryIO, **values: Any) -> None:
    """Write a page a piece at a time."""
    for piece in environment().get_template(template).generate(**values):
        file.write(piece.encode(errors="replace"))


def environment(*packages: str) -> Environment:
    """Set Jinja up with the shared templates, and those of some more packages."""
    loaders = [PackageLoader(each, "templates") for each in (*packages, "reviewstate.reports.html")]
    jinja = Environment(
        loader=ChoiceLoader(loaders),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_harmless,
    )
    jinja.filters |= {
        "ago": lambda at: ago(at, clock.now()),
        "commas": "{:,}".format,
        "dollars": _dollars,
        "iso": iso,
        "local": _local,
        "may_hold_secrets": may_hold_secrets,
        "markdown": markup.markdown,
        "one_line": _one_line,
        "describe_tests": describe_tests,
        "plural": plural,
        "prompt": markup.prompt,
        "quoted": shlex.quote,
        "redacted": redact,
        "short": rounded,
        "tone": _tone,
        "with_tilde": paths.with_tilde,
    }
    return jinja


def _harmless(value: object) -> object:
    """Redact every string that a template prints, and make it printable."""
    # Jinja's own markup is a subclass of str, and must stay what it is.
    if type(value) is str:
        return markup.harmless(value)
    return value


def _one_line(text: str, width: int = 200) -> str:
    """Redact a text and cut it to one line.

    Redaction comes first, since the first half of a secret no longer looks like one.
    """
    return one_line(redact(text), width)


def _local(at: int, pattern: str = "%b %d, %H:%M") -> str:
    return time.strftime(pattern, time.localtime(at // 1000))


def _dollars(cost: float | None) -> str:
    if cost is None:
        return "no price"
    if 0 < cost < 0.005:
        return "<$0.01"
    return f"${cost:,.2f}"


def _tone(reason: str) -> str:
    """Name the colour of a gate's result. What was neither passed nor rejected gets a warning's."""
    if reason in _GOOD:
        return "good"
    if reason in _BAD:
        return "bad"
    return "note"
