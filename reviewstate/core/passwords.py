"""Passwords and keys that only their name gives away, told from the ordinary code around them."""

import re
from collections.abc import Iterator

from reviewstate.core.secret_paths import is_template

_URL_PASSWORD = r"://([^\s:/@]{0,100}+):([^\s/@]{6,200}+)@"
_ASSIGNMENT = (
    r"(?P<name>pass(?:word|wd|phrase)?|pwd|secret|token|credentials?"
    r"|(?:api|access|auth|private|secret|signing|encryption|master|account|license|_)[_-]?key|key)"
    r"(?:_(?:base|prod|production|dev|staging|live|old|new|admin|root)|_?\d{1,2}"
    r"|_(?!key|pass|pwd|secret|token|cred)(?P<suffix>[a-z]{2,12}))?"
    r"\\?[\"']?\]?"
    r"(?::[ ]?[\w&'\[\]| ]{1,24}(?==)| string|\[\])?"  # a type
    r"(?:\r?\n[ \t]{1,20}value)?"  # as Kubernetes lists variables
    r"[ \t]{0,20}+(?::=|=>|=|:)[ \t]{0,20}+(?:[|>]-?\r?\n[ \t]{1,20})?"
    r"(?:(?:\r?\n[ \t]{1,20})?[bru]?\\?(?P<quote>\"\"\"|[\"'`])"
    r"(?P<quoted>(?>(?:(?!(?P=quote))[^\n]){4,4000}))(?P=quote)|(?P<bare>[^\s\"'`\\]{6,4000}+))"
)
_PLACEHOLDERS = (
    *("changeme", "change_me", "change-me", "placeholder", "redacted", "replace", "dummy"),
    *("your_", "your-", "your ", "_here", "-here", "xxxx", "****", "....", "${", "{{", "%("),
)
_NOT_VALUES = (
    *("password", "secret", "token", "example", "string", "required", "optional", "inherit"),
    *("include", "same-origin", "omit", "none", "null", "true", "false", "todo", "test"),
)
_LOGINS = ("db", "mysql", "pg", "redis", "smtp", "mail", "ftp", "admin", "root", "user")
_PUBLIC = ("public", "pub", "hash", "sha", "digest", "id", "url", "name", "cache", "idempotency")
_DATA_FILES = (".env", ".yml", ".yaml", ".ini", ".cfg", ".conf", ".properties", "rc")


def in_urls(text: str) -> Iterator[tuple[int, int]]:
    for match in re.finditer(_URL_PASSWORD, text):
        if match[1] != match[2] and not _is_placeholder(match[2]):
            yield match.span(2)


def assigned(text: str, path: str | None) -> Iterator[tuple[int, int]]:
    for match in re.finditer(_ASSIGNMENT, text, re.IGNORECASE | re.ASCII):
        if _is_assigned_secret(match, path):
            value = "quoted" if match["quoted"] else "bare"
            yield match.start(value), match.start(value) + len(match[value].rstrip("\\"))


def _is_placeholder(value: str) -> bool:
    lower = value.lower().rstrip("\\")
    return (
        lower in _NOT_VALUES
        or (lower.startswith("$") and not re.fullmatch(r"\$[a-z]\w*[A-Z]\d+[a-z]\w*!?", value))
        or lower.startswith(("<", "{", "%", "[", "example", "http://", "https://", "./", "~/"))
        or re.match(r"[~^]\d++\.", value) is not None  # the version of a package like jsonwebtoken
        or any(word in lower for word in _PLACEHOLDERS)
    )


def _is_assigned_secret(match: re.Match[str], path: str | None) -> bool:
    value, name = (match["quoted"] or match["bare"]).rstrip("\\"), match["name"].lower()
    before = match.string[max(0, match.start() - 12) : match.start()].lower().rstrip("_-")
    is_password = name.startswith(("passw", "passp")) or match["name"] == "PASS"
    is_password |= name in ("pass", "pwd") and before.endswith(_LOGINS)
    if _is_placeholder(value) or len(value) < (6 if is_password else 8):
        return False
    if name == "key" or match["suffix"]:  # `stripeKey` and `TOKEN_SLACK` can be many things
        is_public = before.endswith(_PUBLIC) or (match["suffix"] or "").lower() in _PUBLIC
        is_mixed = value.isalnum() and not value.islower() and not value.isupper()
        return not is_public and is_mixed and len(value) >= 20 and _looks_random(value)
    if before.endswith("existing"):  # as Helm charts name a secret that is kept elsewhere
        return False
    # `cache_key` and `first_pass` are ordinary, and so are templates, unless the value looks drawn.
    vague = not is_password and name in ("pass", "pwd", "_key", "__key")
    if (vague or is_template(path)) and not _looks_random(value):
        return False
    if not match["quoted"]:
        return _is_bare_secret(match, path)
    return _is_quoted_secret(value, match, is_password)


def _is_quoted_secret(value: str, match: re.Match[str], is_password: bool) -> bool:
    has_digit = any(c.isdigit() for c in value)
    if " " in value:  # a label, a message or code between two strings, unless it is a passphrase
        is_phrase = "pass" not in value and value.replace(" ", "").isalpha() and value.islower()
        return is_password and (is_phrase or bool(re.match(r"[A-Za-z]+\d+[a-z]", value)))
    is_label = value[0].isupper() and (value.endswith(("?", ":", "…")) or not value.isascii())
    if not has_digit and (is_label or _names_something(value, match) or value.startswith("/")):
        return False
    return is_password or has_digit or len(value) >= (12 if match["name"] == "SECRET" else 16)


def _looks_random(value: str) -> bool:
    runs = re.findall(r"[A-Za-z0-9+/]{14,}+", value)
    return any(len(re.findall(r"\d++[A-Za-z]", run)) >= 2 for run in runs)


def _names_something(value: str, match: re.Match[str]) -> bool:
    """`API_KEY = "OPENAI_API_KEY"` and `NEW_PASSWORD = "new_password"` hold names, not secrets."""
    name = match.string[max(0, match.start() - 40) : match.end("name")].lower().replace("-", "_")
    if re.search(r"""\? *["'][\w]*$""", name):  # `shown ? "password" : "username"`
        return True
    return (value.isupper() and "_" in value) or value.lower().replace("-", "_") in name


def _is_bare_secret(match: re.Match[str], path: str | None) -> bool:
    """Without quotes a value is a literal in env and YAML files, and an expression in code."""
    value = match["bare"]
    if value.isdigit() and "token" in match["name"].lower():
        return False
    is_call = re.match(r"[\w.]++[(\[<]", value) is not None
    name = (path or "").rpartition("/")[2].lower()
    if name.endswith(_DATA_FILES) or name.startswith(".env"):
        return not is_call and (_looks_random(value) or not value.startswith(("!", "*", "/")))
    is_attribute = re.fullmatch(r"[A-Za-z_]\w*+(?:\.[A-Za-z_]\w{0,30}+)+[,;)]*+", value)
    if is_call or is_attribute or value.endswith((",", ";", ")")):
        return not is_call and not is_attribute and _looks_random(value)
    joint = match.string[match.end("name") : match.start("bare")]
    if match["name"].isupper() and joint.endswith("=") and " " not in joint:  # as in a shell
        return not (value.isupper() and "_" in value)
    is_prose = path is None or "." not in name or name.endswith((".md", ".txt", ".sh"))
    return is_prose and any(c.isdigit() for c in value)
