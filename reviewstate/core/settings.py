"""Every config key: its default, what it accepts, and which direction is stricter."""

from collections.abc import Callable

from reviewstate.core.errors import InputError, require_choice
from reviewstate.core.hints import Any, NamedTuple
from reviewstate.core.times import parse_duration

Check = Callable[[Any], object]


class Setting(NamedTuple):
    default: Any
    check: Check
    # Picks the stricter of two values. Without it, only the user's own config may set the key.
    stricter: Callable[[Any, Any], Any] | None = None
    strictest: Any = None


def _flag(value: Any) -> None:
    if not isinstance(value, bool):
        raise InputError("it must be true or false")


def _count(value: Any) -> None:
    if type(value) is not int or not 1 <= value < 2**31:
        raise InputError("it must be a whole number, 1 or more")


def _text(value: Any) -> None:
    if not isinstance(value, str) or not value or "\0" in value:
        raise InputError("it must be text")


def _texts(value: Any) -> None:
    if not isinstance(value, list) or not all(isinstance(v, str) and "\0" not in v for v in value):
        raise InputError('it must be a list of text, like ["a", "b"]')


def _directories(value: Any) -> None:
    _texts(value)
    if not all(item.startswith(("/", "~")) for item in value):
        raise InputError("each directory must start with / or ~")


def _inner_path(value: Any) -> None:
    _text(value)
    if value.startswith("/") or ".." in value.split("/"):
        raise InputError("it must be a path inside the module")


def _duration(value: Any) -> None:
    parse_duration(str(value))


def _union(one: list[str], other: list[str]) -> list[str]:
    return list(dict.fromkeys(one + other))


def _ladder(default: str | None, *steps: str) -> Setting:
    return Setting(
        default,
        lambda value: require_choice("it", value, steps),
        lambda one, other: max(one, other, key=steps.index),
        steps[-1],
    )


_SENSITIVE = [
    *("auth", "authn", "authz", "oauth", "authentication", "authorization", "login", "security"),
    *("secret", "secrets", "credential", "credentials", "password", "passwords", "crypto"),
    *("payment", "payments", "billing", "stripe", "migration", "migrations", "migrate", "alembic"),
    *("deploy", "deployment", "deployments", "terraform", "helm", "k8s", "kubernetes", "*.tf"),
    *("dockerfile", "docker-compose*", "ci", "circleci", "jenkinsfile", ".github/workflows/*"),
    *("oauth2", "authenticate", "authorize", "*.tfvars", "compose.y*ml", "*pipelines.yml"),
    *("travis", "buildkite", ".github/actions/*", ".env*", ".reviewstate.toml"),
]
_DOCUMENTATION = [
    *("*.md", "*.markdown", "*.rst", "*.adoc", "docs/*.txt", "doc/*.txt", "readme", "readme.txt"),
    *("license", "license.txt", "copying", "notice", "authors", "changelog", "changelog.txt"),
    *("changes.txt", "notes.txt"),
]
_READ_BY_TOOLS = [
    *("agents*.md", "claude*.md", "gemini*.md", "skill.md", "*instructions.md", "*prompt.md"),
    *("*.agent.md", ".claude/*", ".codex/*", ".gemini/*", ".cursor/*", ".agents/*"),
    *("prompts/*", "skills/*", "templates/*", "fixtures/*", "testdata/*"),
    *("*requirements*.txt", "constraints*.txt", "cmakelists.txt", "robots.txt"),
]

SETTINGS = {
    "policy.mode": _ladder("enforced", "soft", "enforced", "strict-ci"),
    "policy.review_scope": _ladder("all-code", "significant", "all-code"),
    "policy.allow_skip": Setting(False, _flag, min, False),
    "policy.on_reviewer_error": _ladder(None, "allow", "self-review", "block"),
    "policy.on_internal_error": _ladder(None, "allow", "block"),
    "policy.on_block_cap": _ladder(None, "allow", "block"),
    "review.reviewers": Setting([], _texts),
    "review.block_cap": Setting(4, _count, max),
    "review.escalate_after_turns": Setting(3, _count, max),
    "review.significant_lines": Setting(80, _count, min, 1),
    "review.significant_files": Setting(5, _count, min, 1),
    "review.deep_lines": Setting(250, _count, min, 1),
    "review.deep_files": Setting(12, _count, min, 1),
    "review.sensitive_paths": Setting(_SENSITIVE, _texts, _union, ["*"]),
    "review.doc_paths": Setting(_DOCUMENTATION, _texts),
    "review.code_paths": Setting(_READ_BY_TOOLS, _texts, _union, ["*"]),
    "privacy.external_review": _ladder("allow", "allow", "deny"),
    "privacy.secret_scan": _ladder("block-external", "warn", "block-external", "block-all"),
    "privacy.allow_paths": Setting([], _texts),
    "privacy.redact_transcripts": Setting(True, _flag, max, True),
    "retention.sessions": Setting("90d", _duration),
    "retention.cache": Setting("14d", _duration),
    "retention.mail": Setting("30d", _duration),
    "retention.ledger": Setting("30m", _duration),
    "hooks.exclude": Setting([], _directories),
    "mail.hop_limit": Setting(5, _count, min),
    "mail.wake": Setting(True, _flag),
    "checkpoints.auto": Setting(False, _flag),
    "modules.spec_path": Setting("spec/module.yaml", _inner_path),
    "modules.setup": Setting([], _texts),
    "modules.setup_timeout": Setting("10m", _duration),
}

REVIEWER_KEYS: dict[str, Check] = {
    "command": _texts,
    "format": lambda value: require_choice("it", value, ("verdict", "sarif")),
    "timeout": _duration,
    "external": _flag,
    "model": _text,
    "version": _text,
}

# What the `on_*` keys are when nobody sets them; in the stricter modes they are all "block".
SOFT_DEFAULTS = {
    "policy.on_reviewer_error": "self-review",
    "policy.on_internal_error": "allow",
    "policy.on_block_cap": "allow",
}
