"""Finding passwords and keys by the name that they are assigned to, such as `DB_PASSWORD`.

Most of this module tells them from ordinary code that uses the same names.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from reviewstate.secrets.paths import is_template

NAME_HINTS = ("pass", "pwd", "secret", "token", "key", "credential")
# The most characters that a name can have before its hint, as in `encryption_key`.
_HINT_REACH = len("encryption_")

_URL_PASSWORD = r"://([^\s:/@|]{0,100}+):([^\s/@]{6,200}+)@"
_ASSIGNMENT = (
    r"(?P<name>pass(?:word|wd|phrase)?|pwd|secret|token|credentials?"
    r"|(?:api|access|auth|private|secret|signing|encryption|master|account|license|_)[_-]?key|key)"
    r"(?:_(?:base|prod|production|dev|staging|live|old|new|admin|root)|_?\d{1,2}"
    r"|_(?!key|pass|pwd|secret|token|cred)(?P<suffix>[a-z]{2,12}))?"
    r"\\?[\"']?\]?"
    r"(?::[ ]?[\w&'\[\]| ]{1,24}(?==)| string|\[\])?"  # a type
    r"(?:\r?\n[ \t]{1,20}value)?"  # as Kubernetes lists variables
    r"[ \t]{0,20}+(?::=|=>|=|:(?![:?+]))"  # not `token::parse`, nor the shell's `${TOKEN:?unset}`
    r"[ \t]{0,20}+(?:[|>]-?\r?\n[ \t]{1,20})?"
    r"(?:(?:\r?\n[ \t]{1,20})?[bru]?\\?(?P<quote>\"\"\"|[\"'`])"
    r"(?P<quoted>(?>(?:(?!(?P=quote))[^\n]){4,4000}))(?P=quote)|(?P<bare>[^\s\"'`\\]{6,4000}+))"
)
_PLACEHOLDER_PARTS = (
    "changeme",
    "change_me",
    "change-me",
    "placeholder",
    "redacted",
    "replace",
    "dummy",
    "your_",
    "your-",
    "your ",
    "_here",
    "-here",
    "xxxx",
    "****",
    "...",
    "${",
    "{{",
    "%(",
)
_PLACEHOLDER_STARTS = (
    "<",
    "&lt;",
    "{",
    "%",
    "[",
    "example",
    "-$",
    "-}",
    "\\u",
    "http://",
    "https://",
    "urn:",
    "./",
    "~/",
)
_NOT_VALUES = (
    "password",
    "secret",
    "token",
    "example",
    "string",
    "required",
    "optional",
    "inherit",
    "include",
    "same-origin",
    "omit",
    "none",
    "null",
    "true",
    "false",
    "todo",
    "test",
)
_LOGINS = ("db", "mysql", "pg", "redis", "smtp", "mail", "ftp", "admin", "root", "user")
_PUBLIC = ("public", "pub", "hash", "sha", "digest", "id", "url", "name", "cache", "idempotency")
_DATA_FILES = (".env", ".yml", ".yaml", ".ini", ".cfg", ".conf", ".properties", "rc")


class _NamedValue(NamedTuple):
    """An assignment that may hold a secret, split into its parts.

    In `DB_PASS_EU = "x"`, `before` ends with `DB_`, `name` is `PASS` and `suffix` is `EU`.
    """

    before: str
    name: str
    suffix: str
    separator: str  # all that stands between the name and the value
    value: str
    is_quoted: bool

    @property
    def prefix(self) -> str:
        return self.before.lower().rstrip("_-")


def in_urls(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each password in a URL."""
    for match in re.finditer(_URL_PASSWORD, text):
        user, password = match.groups()
        if user != password and not is_placeholder(password):
            yield match.span(2)


def assigned(text: str, path: str | None) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each secret that is assigned to a name like `password`."""
    for match in _assignments(text):
        group = "quoted" if match["quoted"] else "bare"
        start = match.start(group)
        assignment = _NamedValue(
            before=text[max(0, match.start() - 40) : match.start()],
            name=match["name"],
            suffix=match["suffix"] or "",
            separator=text[match.end("name") : start],
            value=match[group].rstrip("\\"),
            is_quoted=group == "quoted",
        )
        if _is_secret(assignment, path):
            yield start, start + len(assignment.value)


def is_secret_for(name: str, value: str, path: str | None) -> bool:
    """Tell whether `value` would be a secret if it were assigned to `name`."""
    return any(assigned(f'{name}="""{value}"""', path))


def is_placeholder(value: str) -> bool:
    """Tell whether `value` stands in for a secret, or says where one is kept."""
    lower = value.lower().rstrip("\\")
    if lower in _NOT_VALUES or lower.startswith(_PLACEHOLDER_STARTS):
        return True
    if any(part in lower for part in _PLACEHOLDER_PARTS):
        return True
    if lower.startswith("$"):  # a variable, unless it is spelt like `$uperS3cret`
        return not re.fullmatch(r"\$[a-z]\w*[A-Z]\d+[a-z]\w*!?", value)
    return re.match(r"[~^]\d++\.", value) is not None  # the version of a package like jsonwebtoken


def looks_random(value: str) -> bool:
    """Tell whether `value` has a long run that mixes digits and letters, and is no digest."""
    if re.search(r"\bsha\d{1,3}[:-]", value):
        return False
    runs = re.findall(r"[A-Za-z0-9+/]{14,}+", value)
    return any(len(re.findall(r"\d[A-Za-z]", run)) >= 2 for run in runs)


def _assignments(text: str) -> Iterator[re.Match[str]]:
    """Yield the matches of `_ASSIGNMENT`, as `finditer` would.

    The pattern is tried only near the hints, since trying it everywhere is many times slower.
    """
    pattern = re.compile(_ASSIGNMENT, re.IGNORECASE | re.ASCII)
    position = 0
    for offset in sorted(_hint_offsets(text)):
        position = max(position, offset - _HINT_REACH)
        while position <= offset:
            match = pattern.match(text, position)
            if match:
                yield match
                position = match.end()
            else:
                position += 1


def _hint_offsets(text: str) -> Iterator[int]:
    # Unlike `str.lower`, this keeps every character in its place.
    lower = text.encode("ascii", "replace").lower()
    for hint in map(str.encode, NAME_HINTS):
        offset = lower.find(hint)
        while offset >= 0:
            yield offset
            offset = lower.find(hint, offset + 1)


def _is_secret(assignment: _NamedValue, path: str | None) -> bool:
    value = assignment.value
    name = assignment.name.lower()
    is_password = _names_a_password(assignment)
    shortest = 6 if is_password else 8
    if len(value) < shortest:
        return False
    if is_placeholder(value) or _is_test_result(assignment, path):
        return False
    if name == "key" or assignment.suffix:
        return _is_random_key(assignment)
    if assignment.prefix.endswith("existing"):  # as Helm charts name a secret kept elsewhere
        return False
    if is_template(path) and not looks_random(value):
        return False
    if not is_password:
        # `cache_key` and `first_pass` are ordinary names, so their value has to look random.
        is_vague = name in ("pass", "pwd", "_key", "__key")
        if is_vague and not looks_random(value):
            return False
        if _is_code(assignment, path):
            return False
    if assignment.is_quoted:
        return _is_quoted_secret(assignment, is_password)
    return _is_bare_secret(assignment, path)


def _names_a_password(assignment: _NamedValue) -> bool:
    name = assignment.name.lower()
    if name.startswith(("passw", "passp")) or assignment.name == "PASS":
        return True
    return name in ("pass", "pwd") and assignment.prefix.endswith(_LOGINS)


def _is_test_result(assignment: _NamedValue, path: str | None) -> bool:
    """Tell whether this is a test runner's `PASS: name` or `XPASS: name`.

    At the start of a line in a data file such as YAML, it is a key and its value instead.
    """
    if assignment.name + assignment.separator != "PASS: ":
        return False
    line = assignment.before.rpartition("\n")[2]
    if line.lower().endswith(("_", *_LOGINS)):
        return False
    if _is_data_file(path) and not line.strip():
        return False
    value = assignment.value
    if value.lower().startswith(("test", "fuzz", "benchmark")):
        return True
    return not _is_random_word(value)


def _is_random_key(assignment: _NamedValue) -> bool:
    """Tell whether a value is random enough to be a key, whatever it is called.

    Names like `stripeKey` and `TOKEN_SLACK` can mean many things, so the value has to decide.
    """
    value = assignment.value
    if assignment.prefix.endswith(_PUBLIC) or assignment.suffix.lower() in _PUBLIC:
        return False
    if value.islower() or value.isupper():
        return False
    if len(value) < 20:
        return False
    return _is_random_word(value)


def _is_random_word(value: str) -> bool:
    return value.isalnum() and looks_random(value)


def _is_code(assignment: _NamedValue, path: str | None) -> bool:
    """Tell whether a value is a dotted name or a piece of minified code, which no token is.

    This is not asked of passwords, since a person may choose anything as one.
    """
    value = assignment.value
    if assignment.is_quoted:
        return re.fullmatch(r"[a-z]++(?:\.[a-z][A-Za-z]*+)+", value) is not None
    if _is_data_file(path) or _is_prose(path):
        return False
    is_minified = re.search("[,;]", value) is not None
    return is_minified and not looks_random(value)


def _is_quoted_secret(assignment: _NamedValue, is_password: bool) -> bool:
    value = assignment.value
    if " " in value:  # a label, a message or code between two strings, unless it is a passphrase
        return is_password and _is_passphrase(value)
    if _has_digit(value):
        return True
    if value.startswith("/"):  # a path
        return False
    if _is_label(value) or _holds_a_name(assignment):
        return False
    if is_password:
        return True
    shortest = 12 if assignment.name == "SECRET" else 16
    return len(value) >= shortest


def _is_passphrase(value: str) -> bool:
    if re.match(r"[A-Za-z]+\d+[a-z]", value):
        return True
    if "pass" in value:  # a message about a password
        return False
    return value.replace(" ", "").isalpha() and value.islower()


def _is_label(value: str) -> bool:
    if not value[0].isupper():
        return False
    return value.endswith(("?", ":")) or not value.isascii()


def _holds_a_name(assignment: _NamedValue) -> bool:
    """Tell whether the value is itself a name, as in `API_KEY = "OPENAI_API_KEY"`."""
    left = (assignment.before + assignment.name).lower().replace("-", "_")
    if re.search(r"""\? *["']\w*$""", left):  # `shown ? "password" : "username"`
        return True
    return _is_constant(assignment.value) or assignment.value.lower().replace("-", "_") in left


def _is_bare_secret(assignment: _NamedValue, path: str | None) -> bool:
    """Tell whether a value without quotes is a secret.

    Such a value is a literal in env and YAML files, but an expression in code.
    """
    value = assignment.value
    if value.isdigit() and assignment.name.lower() == "token":
        return False
    if re.match(r"[\w.]++[(\[<]", value):  # a call, an index or a generic type
        return False
    if _is_data_file(path):
        return looks_random(value) or not value.startswith(("!", "*", "/"))
    if re.fullmatch(r"[A-Za-z_]\w*+(?:\.[A-Za-z_]\w{0,30}+)+[,;)]*+", value):  # an attribute
        return False
    if value.endswith((",", ";", ")")):
        return looks_random(value)
    if assignment.name.isupper() and re.fullmatch(r"[^ ]*=", assignment.separator):  # as in a shell
        return not _is_constant(value)
    return _is_prose(path) and _has_digit(value)


def _is_data_file(path: str | None) -> bool:
    name = _file_name(path)
    return name.endswith(_DATA_FILES) or name.startswith(".env")


def _is_prose(path: str | None) -> bool:
    name = _file_name(path)
    return "." not in name or name.endswith((".md", ".txt", ".sh"))


def _file_name(path: str | None) -> str:
    return (path or "").rpartition("/")[2].lower()


def _is_constant(value: str) -> bool:
    return value.isupper() and "_" in value


def _has_digit(value: str) -> bool:
    return any(character.isdigit() for character in value)
