"""Finding secrets in text and in file names.

Every repetition in these patterns is bounded or possessive, so a scan takes linear time. Each
pattern is compiled only once a cheap substring test says it might match: hooks cannot afford more.
"""

import re
from collections.abc import Iterator

from reviewstate.core.hints import NamedTuple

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
        r"gl(?:pat|dt|rt|ptt|cbt|oas)-[\w-]{20,}+(?:\.[\w-]++)*+",
    ),
    ("sk- token", ("sk-", "sk_live_"), r"(?<![\w-])sk(?:-|_live_)[\w-]{20,}+"),
    ("Slack token", ("xox",), r"xox[abprs]-[\w-]{20,}+"),
)
_URL_PASSWORD = r"://([^\s:/@]{0,100}+):([^\s/@]{6,200}+)@"
# The body may stand on lines of its own, or inside a string with escaped newlines.
_KEY_KIND = r"[A-Z0-9 ]{0,40}PRIVATE KEY(?: BLOCK)?-----"
_PRIVATE_KEY = (
    rf"-----BEGIN {_KEY_KIND}(?:(?!-----(?:BEGIN|END) ).){{0,20000}}+(?:-----END {_KEY_KIND})?"
)
# A diff's context may show only the end of a key.
_KEY_TAIL = r"(?m)(?:^[ \t]*+[A-Za-z0-9+/=]{4,100}+\r?\n){1,4}[ \t]*+-----END " + _KEY_KIND
_NAME_HINTS = ("pass", "pwd", "secret", "token", "key", "credential")
_ASSIGNMENT = (
    r"(?P<name>pass(?:word|wd|phrase)?|pwd|secret|token|credentials?"
    r"|(?:api|access|auth|private|secret|signing|encryption|master|account|license|_)[_-]?key)"
    r"(?:_(?:base|prod|production|dev|staging|live|old|new)|_?\d{1,2})?\\?[\"']?\]?"
    r"(?::[ ]?[\w&\[\]| ]{1,24}(?==)| string|\[\])?"  # a type
    r"(?:\r?\n[ \t]{1,20}value)?"  # as Kubernetes lists variables
    r"[ \t]{0,20}+(?::=|=>|=|:)[ \t]{0,20}+"
    r"(?:(?:\r?\n[ \t]{1,20})?[bru]?\\?(?P<quote>\"\"\"|[\"'`])"
    r"(?P<quoted>(?:(?!(?P=quote))[^\n]){4,4000}+)(?P=quote)|(?P<bare>[^\s\"'`\\]{6,4000}+))"
)
_PLACEHOLDERS = (
    *("changeme", "change_me", "change-me", "placeholder", "redacted", "replace", "dummy"),
    *("your_", "your-", "your ", "_here", "-here", "xxxx", "****", "....", "${", "{{", "%("),
)
_NOT_VALUES = (
    *("password", "secret", "token", "example", "string", "required", "optional", "inherit"),
    *("include", "same-origin", "omit", "none", "null", "true", "false", "todo", "test"),
)
_DATA_FILES = (".env", ".yml", ".yaml", ".ini", ".cfg", ".conf", ".properties", "rc")

_SECRET_SUFFIXES = (".pem", ".pfx", ".p12", ".key", ".keystore", ".jks", ".ppk", ".env")
_SECRET_NAMES = (".netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd", ".git-credentials")
_SECRET_STEMS = ("credentials", ".credentials", "secrets", "service-account", "client_secret")
_SECRET_DATA = ("", "json", "yml", "yaml", "toml", "xml", "ini", "csv")
_SSH_KEYS = ("id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "ssh_host_")
_TEMPLATES = ("example", "sample", "template", ".dist", ".pub")


class Secret(NamedTuple):
    kind: str
    start: int
    end: int


def is_secret_path(path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    if name.endswith(_TEMPLATES):
        return False
    stem, _, extension = name.rpartition(".") if "." in name[1:] else (name, "", "")
    return (
        name.startswith(".env")
        or (name.startswith(_SSH_KEYS) and extension in ("", "bak", "old"))
        or (".ssh/" in path and not name.startswith(("config", "known_hosts", "authorized")))
        or path.endswith(".kube/config")
        or name.endswith(_SECRET_SUFFIXES)
        or name in _SECRET_NAMES
        or (extension in _SECRET_DATA and _is_credential_stem(stem))
    )


def _is_credential_stem(stem: str) -> bool:
    return stem.startswith(_SECRET_STEMS) or stem.endswith(("-credentials", "_credentials"))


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
    for kind, hints, pattern in _TOKENS:
        if any(hint in lower for hint in hints):
            for match in re.finditer(pattern, text, re.ASCII):
                if _is_token(match[0]):
                    yield Secret(kind, *match.span())
    if "@" in text and "://" in text:
        for match in re.finditer(_URL_PASSWORD, text):
            if match[1] != match[2] and not _is_placeholder(match[2]):
                yield Secret("password in a URL", *match.span(2))
    if (":" in text or "=" in text) and any(hint in lower for hint in _NAME_HINTS):
        yield from _assignments(text, path)


def _assignments(text: str, path: str | None) -> Iterator[Secret]:
    for match in re.finditer(_ASSIGNMENT, text, re.IGNORECASE | re.ASCII):
        if _is_assigned_secret(match, path):
            value = "quoted" if match["quoted"] else "bare"
            end = match.start(value) + len(match[value].rstrip("\\"))
            yield Secret("password or key", match.start(value), end)


def _key_end(match: re.Match[str]) -> int | None:
    """Without its END line, a key reaches as far as its base64. Code may name its first line."""
    if "-----END" in match[0]:
        return match.end()
    body = re.match(r"-----[^-]++-----(?:(?:\s|\\n)*+[A-Za-z0-9+/=]{16,}+)*+", match[0])
    is_named = body and body[0].endswith("-") and match[0][body.end() :].startswith(('")', "')"))
    return match.start() + body.end() if body and not is_named else None


def _is_token(value: str) -> bool:
    if value.startswith("sk-") and value.islower() and not any(c.isdigit() for c in value):
        return value.count("-") < 3 and not _is_placeholder(value)  # else a CSS class
    return not any(word in value.lower() for word in ("xxxxxxxx", "your", "placeholder"))


def _is_placeholder(value: str) -> bool:
    lower = value.lower().rstrip("\\")
    return (
        lower in _NOT_VALUES
        or lower.startswith(("$", "<", "{", "%", "[", "example", "http://", "https://", "./", "~/"))
        or any(word in lower for word in _PLACEHOLDERS)
    )


def _is_assigned_secret(match: re.Match[str], path: str | None) -> bool:
    value, name = (match["quoted"] or match["bare"]).rstrip("\\"), match["name"].lower()
    is_password = name.startswith(("passw", "passp")) or (
        name == "pass" and match["name"].isupper()
    )
    if _is_placeholder(value) or len(value) < (6 if is_password else 8):
        return False
    has_digit = any(c.isdigit() for c in value)
    # `cache_key` and `first_pass` are ordinary, and so are templates, unless the value looks drawn.
    vague = not is_password and name in ("pass", "pwd", "_key", "__key")
    if (vague or (path or "").lower().endswith(_TEMPLATES)) and not _looks_random(value):
        return False
    if not match["quoted"]:
        return _is_bare_secret(match, path, has_digit)
    if " " in value:  # a label, a message or code between two strings, unless it is a passphrase
        return (
            is_password
            and "pass" not in value
            and value.replace(" ", "").isalpha()
            and value.islower()
        )
    if not has_digit and (_names_something(value, match) or value.startswith("/")):
        return False
    return is_password or has_digit or len(value) >= 16


def _looks_random(value: str) -> bool:
    runs = re.findall(r"[A-Za-z0-9+/]{14,}+", value)
    return any(len(re.findall(r"\d++[A-Za-z]", run)) >= 2 for run in runs)


def _names_something(value: str, match: re.Match[str]) -> bool:
    """`API_KEY = "OPENAI_API_KEY"` and `NEW_PASSWORD = "new_password"` hold names, not secrets."""
    name = match.string[max(0, match.start() - 40) : match.end("name")].lower().replace("-", "_")
    in_ternary = "? " in name and name.count('"') % 2 == 1 and name.rstrip().endswith("password")
    return (
        in_ternary or (value.isupper() and "_" in value) or value.lower().replace("-", "_") in name
    )


def _is_bare_secret(match: re.Match[str], path: str | None, has_digit: bool) -> bool:
    """Without quotes a value is a literal in env and YAML files, and an expression in code."""
    value = match["bare"]
    if value.isdigit() and "token" in match["name"].lower():
        return False
    is_call = re.match(r"[\w.]++[(\[<]", value) is not None
    name = (path or "").rpartition("/")[2].lower()
    if name.endswith(_DATA_FILES) or name.startswith(".env"):
        return not is_call and (_looks_random(value) or not value.startswith(("!", "*", "/")))
    is_attribute = re.fullmatch(r"[A-Za-z_]\w*+(?:\.[A-Za-z_]\w{0,30}+)++[,;)]*+", value)
    if is_call or is_attribute or value.endswith((",", ";", ")")):
        return not is_call and not is_attribute and _looks_random(value)
    is_env = (
        match["name"].isupper() and match.string[match.end("name") : match.start("bare")] == "="
    )
    if is_env:
        return not (value.isupper() and "_" in value)
    is_prose = path is None or "." not in name or name.endswith((".md", ".txt", ".sh"))
    return is_prose and has_digit
