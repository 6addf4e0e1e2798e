"""The config in force: the defaults, the user's file, then the files that may only tighten it."""

import copy
import os
from collections.abc import Sequence
from typing import Any, Literal

from reviewstate.config import paths, settings
from reviewstate.config.layer import Layer
from reviewstate.util import files, limits
from reviewstate.util.errors import InputError, ToolError
from reviewstate.util.strings import decode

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

PROJECT_FILE = ".reviewstate.toml"


class UntrustedError(ToolError):
    """The workspace controls the database, the config or HOME, and so could pass its own review."""


class Config:
    """The settings in force, with an attribute for each section, as in `config.mail.wake`.

    `values` and `sources` have the same by dotted key, for showing them.
    """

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
        self.notify = settings.NotifySection(**self._table("notify"))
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
        config = copy.copy(self)
        config.trusts_project = True
        config.values = self.values | {"review.reviewers": names}
        config.review = settings.ReviewSection(**config._table("review"))
        config.sources = dict(self.sources)
        config.broken = dict(self.broken)
        config.broken.pop("review.reviewers", None)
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
        """Take a layer's value for `key`, if it is stricter than the one in force."""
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


def load_config(root: str | None = None, path: str | None = None, *more_roots: str) -> Config:
    """Read the config in force in the workspace `root`, or outside any.

    The project files of `more_roots` tighten it too.
    """
    path = path or paths.config_path()
    roots = [each for each in (root, *more_roots) if each]
    project_layers = [_read(os.path.join(each, PROJECT_FILE)) for each in roots]
    policy_layer = _read(os.path.join(os.path.dirname(path), "policy.toml"))
    config = Config(_read(path, trusted=True), *project_layers, policy_layer)
    if not root:
        return config
    spelled = project_entry(config, root)
    if spelled:
        return config.in_project(spelled)
    return config


def project_entry(config: Config, root: str) -> str | None:
    """Find how the config spells the project of this workspace, if it names it."""
    if not config.projects:
        return None
    for directory in (root, paths.project_of(root)):
        for spelled in config.projects:
            named = os.path.expanduser(spelled)
            if paths.is_inside(named, directory) and paths.is_inside(directory, named):
                return spelled
    return None


def is_excluded(config: Config, directory: str) -> bool:
    """Tell whether the user has switched the hooks off for `directory`."""
    excluded = [os.path.expanduser(path) for path in config.hooks.exclude]
    return any(paths.is_inside(directory, path) for path in excluded)


def refuse_inside(root: str, database: str, config: str) -> None:
    """Raise if the workspace holds the database or the config, or passes for the home directory."""
    for what, path in (("database", database), ("config", config)):
        if is_supplied_by(root, path):
            raise UntrustedError(
                f"the {what} {path} is inside the workspace {root}, which could then pass itself. "
                "Move it out."
            )
    if paths.is_checkout(root) and paths.is_home(root) and root != paths.account_home():
        raise UntrustedError(
            f"HOME is set to the workspace {root}, whose new files would then go unreviewed. "
            "Set it to your own."
        )


def is_supplied_by(root: str, path: str) -> bool:
    """Tell whether a file of ours is in a workspace, other than the account's home directory."""
    if root == paths.account_home():
        return False
    return paths.is_inside(path, root) or paths.is_inside(os.path.dirname(path), root)


def _read(path: str, trusted: bool = False) -> Layer:
    if path == os.devnull:
        return Layer(path, "", trusted)
    try:
        return Layer(path, decode(files.read_bytes(path, limits.CONFIG_FILE)), trusted)
    except (FileNotFoundError, NotADirectoryError):
        return Layer(path, "", trusted)
    except OSError as error:
        return Layer(path, None, trusted, f"cannot be read: {error.strerror}")
    except InputError:
        return Layer(path, None, trusted, f"is over {limits.size_text(limits.CONFIG_FILE)}")
