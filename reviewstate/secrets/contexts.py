"""Finding secrets by what surrounds them: a command's option, an HTTP header and the like."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from reviewstate.secrets import passwords


class SecretContext(NamedTuple):
    """One place for a secret. Its pattern is tried only on text that holds a hint, in any case.

    The group `value` is the secret, if `accepts` agrees. Where the pattern also has a group `name`,
    the value is judged as if it were assigned to that name.
    """

    kind: str
    hints: tuple[str, ...]
    pattern: str
    accepts: Callable[[str], bool]


def _anything(value: str) -> bool:
    return True


def _is_not_words(value: str) -> bool:
    """Tell whether a value is more than prose, an identifier or a path, which may match too."""
    if re.fullmatch(r"[A-Z\W_]++", value):
        return False
    return not re.fullmatch(r"(?:[A-Z]?[a-z]{2,15}+(?![a-z])|[\W_])+", value)


def _is_opaque(value: str) -> bool:
    """Tell whether a value looks like a key, and not even like an identifier with digits.

    This stricter test is for places where the value may be an expression in code.
    """
    if passwords.looks_random(value):
        return True
    if len(value) < 16 or value.isalpha():
        return False
    return value.isalnum() and _is_not_words(re.sub(r"\d", "_", value))


def _command(names: str) -> str:
    """Make a pattern for a command and its arguments, continued lines too, up to an option."""
    return rf"(?:{names}) (?:(?!&&|(?:{names}) )[^\n|]|(?<=\\)\n){{0,1000}}?(?<=\s)"


_QUOTED = r"(?:(?!(?P=quote))[^\n]){6,4000}"
_BARE = r"(?!-)[^\s\"'`\\]{6,4000}+"
_OPEN = r"(?P<quote>\\?[\"'])?"
_VALUE = rf"(?P<value>(?(quote){_QUOTED}|{_BARE}))"
_ARGUMENT = _OPEN + _VALUE

_OPTION_HINTS = ("-token", "-pass", "-secret", "-key", "-apikey")
_OPTION = r"--(?!no-|ask-)(?P<name>[a-z-]{0,30}?(?:token|pass(?:word|wd|phrase)?|secret|key))"
_CURL_USER = _command("curl") + r"(?:-[A-Za-z]{0,5}[uU] ?|--(?:proxy-)?user[ =])" + _OPEN
_MYSQL = _command("mysql(?:dump|admin|import|check|show|sh)?|mariadb(?:-dump|-admin)?")
_HEADER = r"(?i:authorization)(?:\\?[\"']\]?[ ]?[,:=]|[ ]?[:=])>?[ \t]{0,20}+(?:[bf]?\\?[\"'`])?"
_CREDENTIAL = r"(?P<value>(?:[\w-]{1,64}+[:|])?[\w.~+/-]{8,}+=*+)(?![\w(\[])"
_GAP = r"(?:\s|\\n){1,40}"
_FIELD = r"[^\s\\]{1,200}+"

CONTEXTS = (
    SecretContext(
        "password or key",
        _OPTION_HINTS,
        _OPTION + r"(?:[ =]|[\"'], ?(?=[\"']))" + _ARGUMENT,
        _is_not_words,
    ),
    # After `--password`, even plain words count, unless a sentence goes on after them.
    SecretContext(
        "password or key",
        ("--password",),
        rf"--(?P<name>password)[ =](?!option|flag|argument){_ARGUMENT}(?(quote)|(?m:(?= -| \\|$)))",
        _anything,
    ),
    SecretContext("password", ("curl ",), _CURL_USER + r"[^\s:\"']{0,200}+:" + _VALUE, _anything),
    # Some services take the key as the user, with no password.
    SecretContext(
        "password or key",
        ("curl ",),
        _CURL_USER + r"(?P<value>[\w-]{16,200}+):(?![^\s\"'])",
        _is_opaque,
    ),
    SecretContext(
        "password", ("mysql", "mariadb"), _MYSQL + r"-p(?!\d++:\d)" + _ARGUMENT, _anything
    ),
    SecretContext(
        "authorization header",
        ("authorization",),
        _HEADER + r"[A-Za-z][\w-]{1,30}+[ ]{1,4}+(?![A-Za-z_]{1,30}+=[^=\s])" + _CREDENTIAL,
        _is_not_words,
    ),
    SecretContext(
        "authorization header",
        ("authorization",),
        _HEADER + _CREDENTIAL + r"(?! [A-Z][a-z]{1,20}+=)",
        _is_opaque,
    ),
    SecretContext(
        "authorization header",
        ("authorization",),
        _HEADER + r"[^\n]{0,500}?(?i:response|signature)=\\?\"?(?P<value>[\w+/%-]{20,}+=*+)",
        _is_not_words,
    ),
    SecretContext(
        "password or key",
        ("env ",),
        r"ENV[ \t]{1,20}+(?P<name>\w{1,80}+)[ \t]{1,20}+" + _ARGUMENT,
        _anything,
    ),
    SecretContext(
        "password or key",
        ("environ.", "getenv(", "env.fetch("),
        r"(?:environ\.(?:get|setdefault)|getenv|ENV\.fetch)\(\s{0,40}+[\"'](?P<name>\w{1,80}+)[\"']"
        r",\s{0,40}+(?:default ?= ?)?(?=[\"'])" + _ARGUMENT,
        _anything,
    ),
    SecretContext(
        "password or key",
        ("password>", "passphrase>", "secret>", "token>", "key>"),
        r"<(?P<name>[\w:.-]{3,60}+)(?: [^<>\n]{0,200}+)?>\s{0,40}+(?:<!\[CDATA\[)?"
        r"(?P<value>[^\s<\]]{6,4000}+)(?:\]\]>)?\s{0,40}+</(?P=name)>",
        _anything,
    ),
    SecretContext(
        "netrc password",
        ("machine", "login"),
        rf"(?:(?:machine{_GAP}{_FIELD}|default){_GAP}login{_GAP}{_FIELD}"
        rf"|machine{_GAP}[\w-]{{1,63}}+\.{_FIELD})"
        rf"(?:{_GAP}account{_GAP}{_FIELD})?{_GAP}password{_GAP}{_ARGUMENT}",
        _anything,
    ),
    SecretContext(
        "npm credential",
        ("_auth", "_password"),
        r"_(?<![\w.]_)(?:authToken|auth|password) ?= ?\"?"
        r"(?P<value>[\w+/-]{8,}+=*+)(?![^\s\"'\\])",
        _is_not_words,
    ),
)
_HINTS = {hint for context in CONTEXTS for hint in context.hints}


def find_in_contexts(text: str, lower: str, path: str | None) -> Iterator[tuple[str, int, int]]:
    """Yield the kind, start and end of each secret in `text`, whose lower case is `lower`."""
    present = {hint for hint in _HINTS if hint in lower}
    if not present:
        return
    for kind, hints, pattern, accepts in CONTEXTS:
        if present.isdisjoint(hints):
            continue
        for match in re.finditer(pattern, text, re.ASCII):
            if accepts(match["value"]) and _is_secret(match, path):
                yield kind, match.start("value"), match.end("value")


def _is_secret(match: re.Match[str], path: str | None) -> bool:
    if "name" in match.re.groupindex:
        return passwords.is_secret_for(match["name"], match["value"], path)
    return not passwords.is_placeholder(match["value"])
