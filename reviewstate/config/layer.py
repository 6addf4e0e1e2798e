"""One config file: its valid settings, and what is wrong with the rest."""

import re
from collections.abc import Iterator
from typing import Any

from reviewstate.config.settings import NAMED_TABLES, RULES, Rule
from reviewstate.util.errors import InputError

_MOST_PROBLEMS = 20


class Layer:
    """The settings of one config file.

    `text` is None if the file cannot be read, and `error` then says why. Only the user's own file
    is `trusted`; any other may only make settings stricter.
    """

    def __init__(self, path: str, text: str | None, trusted: bool, error: str = "") -> None:
        self.path = path
        self.text = text
        self.trusted = trusted
        self.values: dict[str, Any] = {}
        self.problems: list[str] = []
        # Keys that the file means to set but whose values cannot be known, each with its problem.
        self.broken: dict[str, str] = {}
        if error:
            self._give_up(error)
        elif text:
            self._parse(text)

    def _parse(self, text: str) -> None:
        import tomllib  # here for start-up time: a hook with no config file does not need it

        try:
            document = tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            self._give_up(f"not valid TOML: {error}{_pasted_character(text, error)}")
            return
        for key, value in _flatten(document):
            self._take(key, value)

    def _give_up(self, cause: str) -> None:
        """Record that the file is unusable, and count each key that it may set as broken."""
        problem = f"{self.path}: {cause}"
        self.problems.append(problem)
        for key in RULES:
            if self.text is None or key.partition(".")[2] in self.text:
                self.broken[key] = problem

    def _take(self, key: str, value: Any) -> None:
        rule = _rule_for(key)
        if rule is None:
            self._take_unknown(key)
            return
        if not self.trusted and rule.stricter is None:
            self._report(key, "is ignored: only the user's own config may set it")
            return
        if key.startswith("projects.") and not key.startswith(("projects./", "projects.~")):
            self._report(key, "is ignored: a project's path must start with / or ~")
            return
        try:
            rule.check(value)
        except InputError as error:
            self.broken[key] = self._report(key, f"is wrong: {error}")
        else:
            self.values[key] = value

    def _take_unknown(self, key: str) -> None:
        """Report an unknown key.

        A near miss, or a key in the wrong table, counts as the real key with a bad value.
        """
        meant = self._keys_like(key)
        if key.startswith(("projects./", "projects.~")):
            meant = [f"{key.rpartition('.')[0]}.reviewers"]
        complaint = "is not a known key"
        if meant:
            complaint += f"; did you mean {meant[0]}?"
        problem = self._report(key, complaint)
        for known in meant:
            self.broken[known] = problem

    def _keys_like(self, key: str) -> list[str]:
        from difflib import get_close_matches  # here for start-up time: a mistake is rare

        if len(self.problems) < _MOST_PROBLEMS:
            close = get_close_matches(key[:80], RULES, n=1, cutoff=0.9)
            if close:
                return close
        if any(key.startswith(f"{table}.") for table in NAMED_TABLES):
            return []
        ending = "." + key.rpartition(".")[2]
        return [known for known in RULES if known.endswith(ending)]

    def _report(self, key: str, complaint: str) -> str:
        """Word a problem, add it to `problems` unless that is full, and return it."""
        if len(self.problems) >= _MOST_PROBLEMS:
            return f"{self.path}: {key[:80]} {complaint}"
        self.problems.append(f"{self._place_of(key)}: {key[:80]} {complaint}")
        return self.problems[-1]

    def _place_of(self, key: str) -> str:
        """Name the file, and the line that sets `key` if that can be found."""
        table, _, name = key.rpartition(".")
        current = ""
        for number, line in enumerate((self.text or "").split("\n"), 1):
            line = line.strip()
            if line.startswith("["):
                current = line.partition("]")[0].strip("[ ").replace('"', "")
                continue
            assigned = line.partition("=")[0].strip()
            is_in_its_table = current == table and assigned == name
            is_dotted_key = current == "" and assigned == key
            if is_in_its_table or is_dotted_key:
                return f"{self.path}, line {number}"
        return self.path


def _pasted_character(text: str, error: Exception) -> str:
    """Name the character at the place of an error, if it is one that pasting leaves behind."""
    import unicodedata  # here for start-up time: a mistake is rare

    place = re.search(r"at line (\d+), column (\d+)\)$", str(error))
    if place is None:
        return ""
    line = text.split("\n")[int(place[1]) - 1]
    rest = line[int(place[2]) - 1 :]
    if rest.startswith("```"):
        return "; remove the code fence"
    if rest[:1].isascii():
        return ""
    return f"; there is a U+{ord(rest[0]):04X} {unicodedata.name(rest[0], 'character')} there"


def _rule_for(key: str) -> Rule | None:
    parts = key.split(".")
    if parts[0] in NAMED_TABLES and len(parts) > 2:
        return NAMED_TABLES[parts[0]].get(parts[-1])
    return RULES.get(key)


def _flatten(table: dict[str, Any], prefix: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Yield each value of a TOML document with its dotted key."""
    for name, value in table.items():
        key = prefix + name
        may_be_table = depth < 2 and key not in RULES
        if may_be_table and isinstance(value, dict):
            yield from _flatten(value, f"{key}.", depth + 1)
        else:
            yield key, value
