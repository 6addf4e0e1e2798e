"""The config in force: defaults, the user's file, then the files that may only tighten."""

from collections.abc import Sequence
from typing import Any, Literal

from reviewstate.core.config import settings
from reviewstate.core.config.layer import Layer
from reviewstate.core.errors import InputError

# The keys that code asks about by name: whether they could be read, or which file set them.
Key = Literal[
    "hooks.exclude",
    "modules.spec_path",
    "policy.mode",
    "privacy.external_review",
    "retention.cache",
    "review.block_cap",
    "review.escalate_after_turns",
    "review.reviewers",
    "turns.record",
]


class Config:
    """Read settings from the sections. `values` and `sources` are for showing them."""

    def __init__(self, user: Layer, *tighteners: Layer) -> None:
        layers = (user, *tighteners)
        self.path = user.path
        self.problems = [problem for layer in layers for problem in layer.problems]
        self.broken = user.broken
        # Whether reviewers may run this project's own code.
        self.trusts_project = False
        self.values = settings.DEFAULTS | user.values
        self.sources = dict.fromkeys(self.values, "default") | dict.fromkeys(user.values, user.path)
        if "retention.sessions" in user.values and "retention.details" not in user.values:
            self.values["retention.details"] = user.values["retention.sessions"]
            self.sources["retention.details"] = f"{user.path}, as retention.sessions"
        # The mode comes first: other keys take their defaults from it, and tighten from there.
        for key in settings.RULES:
            if self.values["policy.mode"] == "soft" and key not in user.values:
                self.values[key] = settings.SOFT_DEFAULTS.get(key, self.values[key])
            for layer in layers:
                self._tighten(key, layer)

        self.policy = settings.PolicySection(**self._table("policy"))
        self.review = settings.ReviewSection(**self._table("review"))
        self.privacy = settings.PrivacySection(**self._table("privacy"))
        self.retention = settings.RetentionSection(**self._table("retention"))
        self.hooks = settings.HooksSection(**self._table("hooks"))
        self.mail = settings.MailSection(**self._table("mail"))
        self.turns = settings.TurnsSection(**self._table("turns"))
        self.checkpoints = settings.CheckpointsSection(**self._table("checkpoints"))
        self.modules = settings.ModulesSection(**self._table("modules"))

    @property
    def gate_is_on(self) -> bool:
        """Tell whether there are reviewers. A file too broken to name them counts as yes."""
        return bool(self.review.reviewers) or self.is_broken("review.reviewers")

    @property
    def records_turns(self) -> bool:
        """Tell whether the user wants turns recorded where the gate does not need them."""
        in_doubt = self.is_broken("turns.record") or self.is_broken("hooks.exclude")
        return self.turns.record and not in_doubt

    @property
    def projects(self) -> list[str]:
        """The paths of the projects that have their own reviewers, as the user spelled them."""
        keys = (key for key in (*self.values, *self.broken) if key.startswith("projects."))
        return [key.removeprefix("projects.").removesuffix(".reviewers") for key in keys]

    def in_project(self, spelled: str) -> "Config":
        """Return this config as it is in one of `projects`."""
        key = f"projects.{spelled}.reviewers"
        config = self.with_reviewers(self.values.get(key, ()))
        config.sources["review.reviewers"] = f'{self.path}, [projects."{spelled}"]'
        if key in self.broken:
            config.broken["review.reviewers"] = self.broken[key]
        return config

    def with_reviewers(self, names: Sequence[str]) -> "Config":
        """Return this config with other reviewers, which may run the project's own code."""
        import copy  # most hooks can do without

        config = copy.copy(self)
        config.trusts_project = True
        config.values = self.values | {"review.reviewers": names}
        config.review = settings.ReviewSection(**config._table("review"))
        config.sources = dict(self.sources)
        config.broken = {k: v for k, v in self.broken.items() if k != "review.reviewers"}
        return config

    def reviewer(self, name: str) -> settings.ReviewerSection:
        """Return the user's table for a reviewer, or refuse if it has a mistake."""
        table = f"reviewers.{name}"
        for key, problem in self.broken.items():
            if key.rpartition(".")[0] == table:
                raise InputError(problem)
        return settings.ReviewerSection(**self._table(table))

    def is_broken(self, key: Key) -> bool:
        """Tell whether the user wrote something for `key` that cannot be read."""
        return key in self.broken

    def require(self, key: Key) -> None:
        """Refuse to act on a default where the user wrote something else."""
        if key in self.broken:
            raise InputError(self.broken[key])

    def source_of(self, key: Key) -> str:
        """Return the file that set `key`, or "default"."""
        return self.sources[key]

    def _table(self, table: str) -> dict[str, Any]:
        found = {}
        for key, value in self.values.items():
            parent, _, name = key.rpartition(".")
            if parent == table:
                found[name] = value
        return found

    def _tighten(self, key: str, layer: Layer) -> None:
        rule = settings.RULES[key]
        if rule.stricter is None:
            return
        wanted = layer.values.get(key)
        if key in layer.broken:
            wanted = rule.strictest
        if wanted is None:
            return
        value = rule.stricter(self.values[key], wanted)
        if value != self.values[key]:
            self.values[key] = value
            self.sources[key] = layer.path
