"""Finding secrets in text.

Every repetition in the patterns here and in `tokens`, `contexts` and `passwords` is bounded or
cannot backtrack, so a scan takes linear time. No group is possessive: those misbehave before Python
3.11.5. Each pattern is compiled only once a cheap substring test says it might match, because hooks
cannot afford more.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from reviewstate.secrets import passwords
from reviewstate.secrets.contexts import find_in_contexts
from reviewstate.secrets.tokens import find_tokens

_KEY_KIND = r"[A-Z0-9 ]{0,40}PRIVATE KEY(?: BLOCK)?-----"
_PRIVATE_KEY = (
    rf"-----BEGIN {_KEY_KIND}(?>(?:(?!-----(?:BEGIN|END) ).){{0,20000}})(?:-----END {_KEY_KIND})?"
)
# The body may stand on lines of its own, or inside a string with escaped newlines.
_KEY_HEAD = r"-----[^-]++-----(?:(?>(?:\s|\\n)*)[A-Za-z0-9+/=]{16,}+)*"
# A diff's context may show only the end of a key.
_KEY_TAIL = r"(?m)(?:^[ \t]*+[A-Za-z0-9+/=]{4,100}+\r?\n){1,4}[ \t]*+-----END " + _KEY_KIND


class Secret(NamedTuple):
    """The kind of a secret, and its place in the text."""

    kind: str
    start: int
    end: int


def find_secrets(text: str, path: str | None = None) -> list[Secret]:
    """Find the secrets in `text`, in order and never overlapping. `path` tells code from data."""
    found: list[Secret] = []
    for secret in sorted(_candidates(text, path), key=lambda item: item.start):
        if not found or secret.start >= found[-1].end:
            found.append(secret)
        elif secret.end > found[-1].end:
            first = found.pop()
            found.append(Secret(first.kind, first.start, secret.end))
    return found


def redact(text: str) -> str:
    """Replace each secret in `text` with a marker that names its kind."""
    parts = []
    position = 0
    for secret in find_secrets(text):
        parts.append(text[position : secret.start])
        parts.append(f"[redacted {secret.kind}]")
        position = secret.end
    parts.append(text[position:])
    return "".join(parts)


def redact_values(value: Any) -> Any:
    """Redact all the text in a JSON value. A key may be what marks its value as a secret."""
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, list):
        return [redact_values(item) for item in value]
    if isinstance(value, dict):
        return {redact(key): redact_named(key, item) for key, item in value.items()}
    return value


def redact_named(name: str, value: Any) -> Any:
    """Redact a JSON value that is stored under a name, such as `password`."""
    redacted = redact_values(value)
    if not isinstance(value, str) or redacted != value:
        return redacted
    if not any(hint in name.lower() for hint in passwords.NAME_HINTS):
        return value
    secrets = find_secrets(json.dumps({name: value}, ensure_ascii=False))
    if secrets:
        return f"[redacted {secrets[0].kind}]"
    return value


def _candidates(text: str, path: str | None) -> Iterator[Secret]:
    """Yield possibly overlapping secrets. Of two that start together, the first gives the kind."""
    lower = text.lower()
    if "PRIVATE KEY" in text:
        for start, end in _private_keys(text):
            yield Secret("private key", start, end)
    for kind, start, end in find_tokens(text, path):
        yield Secret(kind, start, end)
    if "@" in text and "://" in text:
        for start, end in passwords.in_urls(text):
            yield Secret("password in a URL", start, end)
    has_operator = ":" in text or "=" in text
    if has_operator and any(hint in lower for hint in passwords.NAME_HINTS):
        for start, end in passwords.assigned(text, path):
            yield Secret("password or key", start, end)
    for kind, start, end in find_in_contexts(text, lower, path):
        yield Secret(kind, start, end)


def _private_keys(text: str) -> Iterator[tuple[int, int]]:
    for match in re.finditer(_PRIVATE_KEY, text, re.DOTALL):
        length = _key_length(match[0])
        if length:
            yield match.start(), match.start() + length
    for match in re.finditer(_KEY_TAIL, text):
        yield match.span()


def _key_length(block: str) -> int:
    """Measure the key that opens `block`. Without its END line, it reaches as far as its base64."""
    if "-----END" in block:
        return len(block)
    head = re.match(_KEY_HEAD, block)
    if head is None:
        return 0
    # Code may name the first line alone, as in `pem.startswith(...)`.
    if head[0].endswith("-") and block.startswith(('")', "')"), head.end()):
        return 0
    return head.end()
