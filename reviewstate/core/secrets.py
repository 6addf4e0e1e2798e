"""Finding secrets in text.

Every repetition in these patterns is bounded or cannot backtrack, so a scan takes linear time. No
group is possessive: those misbehave before Python 3.11.5. Each pattern is compiled only once a
cheap substring test says it might match, because hooks cannot afford more.
"""

import re
from collections.abc import Iterator

from reviewstate.core import passwords
from reviewstate.core.hints import NamedTuple
from reviewstate.core.secret_paths import is_template

_TOKENS = (
    ("AWS access key", ("akia", "asia"), r"(?<![A-Z0-9])(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Z0-9])"),
    (
        "GitHub token",
        ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
        r"(?:gh[pousr]_[A-Za-z0-9]{20,}+|github_pat_\w{20,}+)",
    ),
    (
        "GitLab token",
        ("glpat-", "gldt-", "glrt-", "glptt-", "glcbt-", "gloas-"),
        r"gl(?:pat|dt|rt|ptt|cbt|oas)-[\w-]{20,}+(?:\.[\w-]++){0,3}",
    ),
    ("sk- token", ("sk-", "sk_live_"), r"(?<![\w-])sk(?:-|_live_)[\w-]{20,}+"),
    ("Slack token", ("xox",), r"xox[abprs]-[\w-]{20,}+"),
    ("bearer token", ("bearer ",), r"(?<=Bearer )(?=[\w.-]{0,40}\d)[\w.~+/-]{24,}+=*"),
)
_TOKEN_HINTS = [hint for _, hints, _ in _TOKENS for hint in hints]
# The body may stand on lines of its own, or inside a string with escaped newlines.
_KEY_KIND = r"[A-Z0-9 ]{0,40}PRIVATE KEY(?: BLOCK)?-----"
_PRIVATE_KEY = (
    rf"-----BEGIN {_KEY_KIND}(?>(?:(?!-----(?:BEGIN|END) ).){{0,20000}})(?:-----END {_KEY_KIND})?"
)
# A diff's context may show only the end of a key.
_KEY_TAIL = r"(?m)(?:^[ \t]*+[A-Za-z0-9+/=]{4,100}+\r?\n){1,4}[ \t]*+-----END " + _KEY_KIND
_NAME_HINTS = ("pass", "pwd", "secret", "token", "key", "credential")


class Secret(NamedTuple):
    kind: str
    start: int
    end: int


def find_secrets(text: str, path: str | None = None) -> list[Secret]:
    """The secrets in `text`, in order and never overlapping. `path` tells code from data."""
    found: list[Secret] = []
    for secret in sorted(_candidates(text, path), key=lambda item: item.start):
        if not found or secret.start >= found[-1].end:
            found.append(secret)
        elif secret.end > found[-1].end:
            found[-1] = found[-1]._replace(end=secret.end)
    return found


def redact(text: str) -> str:
    parts, position = [], 0
    for secret in find_secrets(text):
        parts += [text[position : secret.start], f"[redacted {secret.kind}]"]
        position = secret.end
    return "".join([*parts, text[position:]])


def _candidates(text: str, path: str | None) -> Iterator[Secret]:
    lower = text.lower()
    if "private key" in lower:
        for match in re.finditer(_PRIVATE_KEY, text, re.DOTALL):
            if end := _key_end(match):
                yield Secret("private key", match.start(), end)
        yield from (Secret("private key", *tail.span()) for tail in re.finditer(_KEY_TAIL, text))
    hinted = {hint for hint in _TOKEN_HINTS if hint in lower}
    for kind, hints, pattern in _TOKENS if hinted else ():
        if hinted.intersection(hints):
            for match in re.finditer(pattern, text, re.ASCII):
                if _is_token(match[0], path):
                    yield Secret(kind, *match.span())
    if "@" in text and "://" in text:
        yield from (Secret("password in a URL", *span) for span in passwords.in_urls(text))
    if (":" in text or "=" in text) and any(hint in lower for hint in _NAME_HINTS):
        yield from (Secret("password or key", *span) for span in passwords.assigned(text, path))


def _key_end(match: re.Match[str]) -> int | None:
    """Without its END line, a key reaches as far as its base64. Code may name its first line."""
    if "-----END" in match[0]:
        return match.end()
    body = re.match(r"-----[^-]++-----(?:(?>(?:\s|\\n)*)[A-Za-z0-9+/=]{16,}+)*", match[0])
    is_named = body and body[0].endswith("-") and match[0][body.end() :].startswith(('")', "')"))
    return match.start() + body.end() if body and not is_named else None


def _is_token(value: str, path: str | None) -> bool:
    is_css_class = value.count("-") >= 3 and value.replace("-", "").isalpha() and value.islower()
    stand_ins = ["xxxxxxxx", "your-", "your_", "placeholder"]
    stand_ins += ["example"] if is_template(path) else []
    return not is_css_class and not any(word in value.lower() for word in stand_ins)
