"""Layering config files: defaults, the user's, then the project's and the floor, which tighten."""

from collections.abc import Iterator

from reviewstate.core import tomltext
from reviewstate.core.errors import InputError
from reviewstate.core.hints import Any
from reviewstate.core.settings import REVIEWER_KEYS, SETTINGS, SOFT_DEFAULTS


class Layer:
    """The valid settings of one file, and what is wrong with the rest."""

    def __init__(self, path: str, text: str | None, trusted: bool, error: str = "") -> None:
        self.path, self.text, self.trusted = path, text, trusted
        self.values: dict[str, Any] = {}
        self.problems: list[str] = []
        # Keys that the file means to set but whose values cannot be known.
        self.broken: set[str] = set()
        if error:
            self._give_up(error)
        elif text:
            self._parse(text)

    def _parse(self, text: str) -> None:
        try:
            document = tomltext.parse(text)
        except (ValueError, RecursionError) as error:
            self._give_up(f"not valid TOML: {error}")
            return
        for key, value in _flatten(document):
            self._take(key, value)

    def _give_up(self, cause: str) -> None:
        self.problems.append(f"{self.path}: {cause}")
        self.broken = {k for k in SETTINGS if self.text is None or k.split(".")[1] in self.text}

    def _take(self, key: str, value: Any) -> None:
        is_reviewer = key.startswith("reviewers.") and key.count(".") > 1
        setting = SETTINGS.get(key)
        check = REVIEWER_KEYS.get(key.rpartition(".")[2]) if is_reviewer else None
        check = setting.check if setting else check
        if check is None:
            self._misspelt(key)
        elif not self.trusted and not (setting and setting.stricter):
            self._report(key, "is ignored: only the user's own config may set it")
        else:
            try:
                check(value)
                self.values[key] = value
            except InputError as error:
                self._report(key, f"is wrong: {error}")
                self.broken.add(key)

    def _misspelt(self, key: str) -> None:
        """A near miss, or a key in the wrong table, counts as the real key with a bad value."""
        from difflib import get_close_matches

        meant = get_close_matches(key[:80], SETTINGS, 1, 0.9) if len(self.problems) < 20 else []
        if not meant and not key.startswith("reviewers."):
            meant = [known for known in SETTINGS if known.endswith("." + key.rpartition(".")[2])]
        self.broken.update(meant)
        self._report(key, "is not a known key" + (f"; did you mean {meant[0]}?" if meant else ""))

    def _report(self, key: str, problem: str) -> None:
        if len(self.problems) < 20:
            self.problems.append(f"{self.path}{self._line_of(key)}: {key[:80]} {problem}")

    def _line_of(self, key: str) -> str:
        table, _, name = key.rpartition(".")
        current = ""
        for number, line in enumerate((self.text or "").split("\n"), 1):
            line = line.strip()
            if line.startswith("["):
                current = line.partition("]")[0].strip("[ ")
            elif (current, line.partition("=")[0].strip()) in ((table, name), ("", key)):
                return f", line {number}"
        return ""


def _flatten(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        if isinstance(value, dict) and prefix.count(".") < 2 and prefix + name not in SETTINGS:
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


class Config:
    def __init__(self, user: Layer, *tighteners: Layer) -> None:
        self.path = user.path
        self.values = {key: setting.default for key, setting in SETTINGS.items()} | user.values
        self.sources = dict.fromkeys(SETTINGS, "default") | dict.fromkeys(user.values, user.path)
        self.problems = [problem for layer in (user, *tighteners) for problem in layer.problems]
        self.broken = user.broken
        # The mode comes first: other keys take their defaults from it, and tighten from there.
        for key in SETTINGS:
            if self.values[key] is None:
                self.values[key] = SOFT_DEFAULTS[key] if self["policy.mode"] == "soft" else "block"
            for layer in (user, *tighteners):
                self._tighten(key, layer)

    def __getitem__(self, key: str) -> Any:
        return self.values[key]

    @property
    def gate_is_on(self) -> bool:
        """A file too broken to name its reviewers must not switch the gate off."""
        return bool(self["review.reviewers"]) or "review.reviewers" in self.broken

    def require(self, *keys: str) -> None:
        """Refuse to act on a default where the user wrote something else."""
        if self.broken.intersection(keys):
            raise InputError(self.problems[0])

    def _tighten(self, key: str, layer: Layer) -> None:
        setting = SETTINGS[key]
        wanted = setting.strictest if key in layer.broken else layer.values.get(key)
        if wanted is None or setting.stricter is None:
            return
        value = setting.stricter(self.values[key], wanted)
        if value != self.values[key]:
            self.values[key], self.sources[key] = value, layer.path
