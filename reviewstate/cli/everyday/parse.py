"""Parsing an everyday command's arguments by the generated table, without Typer.

Whatever this cannot parse, such as `--help` or a mistake, is left to Typer to explain.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from reviewstate.cli.everyday.table import COMMANDS


class Parameter(NamedTuple):
    """An option or an argument, as the table records its Typer declaration."""

    name: str
    # Such as ("--from", "--session"). Empty for a positional argument.
    flags: tuple[str, ...]
    # "text", "texts", "number" or "switch".
    kind: str
    default: object
    required: bool
    minimum: int | None
    maximum: int | None


class ParsedCommand(NamedTuple):
    """A function in this package, and what to call it with."""

    module: str
    function: str
    takes_context: bool
    values: dict[str, Any]


def parse(words: list[str]) -> ParsedCommand | None:
    """Read the words after the root's options, or return None to leave them to Typer."""
    for path, (module, function, takes_context, rows) in COMMANDS.items():
        if tuple(words[: len(path)]) != path:
            continue
        try:
            values = _values([Parameter(*row) for row in rows], words[len(path) :])
        except ValueError:
            return None
        return ParsedCommand(module, function, takes_context, values)
    return None


def _values(parameters: list[Parameter], words: list[str]) -> dict[str, Any]:
    """Return each parameter's value by its name. Raises ValueError if the words do not fit."""
    given, positional = _split(parameters, iter(words))
    for parameter in parameters:
        if not parameter.flags:
            count = len(positional) if parameter.kind == "texts" else 1
            given[parameter.name] = positional[:count]
            del positional[:count]
    if positional:
        raise ValueError("too many arguments")
    return {each.name: _value(each, given.get(each.name, [])) for each in parameters}


def _split(
    parameters: list[Parameter], words: Iterator[str]
) -> tuple[dict[str, list[str]], list[str]]:
    """Return the texts that each option was given, and the other words."""
    options = {flag: parameter for parameter in parameters for flag in parameter.flags}
    given: dict[str, list[str]] = {}
    positional: list[str] = []
    for word in words:
        if word == "--":
            positional += words
        elif word == "-" or not word.startswith("-"):
            positional.append(word)
        else:
            flag, equals, attached = word.partition("=")
            if flag not in options:
                raise ValueError("an unknown option")
            text = _text_of(options[flag], attached if equals else None, words)
            given.setdefault(options[flag].name, []).append(text)
    return given, positional


def _text_of(option: Parameter, attached: str | None, words: Iterator[str]) -> str:
    """Return an option's value: what is `attached` to it by `=`, else the next word."""
    if option.kind == "switch":
        if attached is not None:
            raise ValueError("a switch with a value")
        return ""
    if attached is not None:
        return attached
    text = next(words, None)
    if text is None:
        raise ValueError("an option without its value")
    return text


def _value(parameter: Parameter, texts: list[str]) -> object:
    if not texts:
        if parameter.required:
            raise ValueError("something is missing")
        return parameter.default
    match parameter.kind:
        case "switch":
            return True
        case "texts":
            return texts
        case "number":
            return _number(parameter, texts[-1])
    return texts[-1]


def _number(parameter: Parameter, text: str) -> int:
    number = int(text)
    if parameter.minimum is not None and number < parameter.minimum:
        raise ValueError("too small")
    if parameter.maximum is not None and number > parameter.maximum:
        raise ValueError("too large")
    return number
