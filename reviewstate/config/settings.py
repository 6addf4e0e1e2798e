"""Every config key, declared once: its section, its type, what it accepts and its default."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal, NamedTuple, get_args

from reviewstate.util.errors import InputError, require_choice
from reviewstate.util.times import parse_duration, refuse_bare_minutes

Mode = Literal["soft", "enforced", "strict-ci"]
ReviewScope = Literal["significant", "all-code"]
ErrorResponse = Literal["allow", "block"]
ReviewerErrorResponse = Literal["allow", "self-review", "block"]
Permission = Literal["allow", "deny"]
SecretScan = Literal["warn", "block-external", "block-all"]
ReviewerFormat = Literal["verdict", "sarif", "lines", "exit-code"]
Scope = Literal["file", "change", "project"]

_SENSITIVE = [
    "auth",
    "authn",
    "authz",
    "oauth",
    "authentication",
    "authorization",
    "login",
    "security",
    "secret",
    "secrets",
    "credential",
    "credentials",
    "password",
    "passwords",
    "crypto",
    "payment",
    "payments",
    "billing",
    "stripe",
    "migration",
    "migrations",
    "migrate",
    "alembic",
    "deploy",
    "deployment",
    "deployments",
    "terraform",
    "helm",
    "k8s",
    "kubernetes",
    "*.tf",
    "dockerfile",
    "docker-compose*",
    "ci",
    "circleci",
    "jenkinsfile",
    ".github/workflows/*",
    "oauth2",
    "authenticate",
    "authorize",
    "*.tfvars",
    "compose.y*ml",
    "*pipelines.yml",
    "travis",
    "buildkite",
    ".github/actions/*",
    ".env*",
    ".reviewstate.toml",
]
_DOCUMENTATION = [
    "*.md",
    "*.markdown",
    "*.rst",
    "*.adoc",
    "docs/*.txt",
    "doc/*.txt",
    "readme",
    "readme.txt",
    "license",
    "license.txt",
    "copying",
    "notice",
    "authors",
    "changelog",
    "changelog.txt",
    "changes.txt",
    "notes.txt",
]
_READ_BY_TOOLS = [
    "agents*.md",
    "claude*.md",
    "gemini*.md",
    "qwen*.md",
    "skill.md",
    "*instructions.md",
    "*prompt.md",
    "*.agent.md",
    ".github/agents/*",
    ".claude/*",
    ".codex/*",
    ".gemini/*",
    ".pi/*",
    ".opencode/*",
    ".copilot/*",
    ".qwen/*",
    ".cursor/*",
    ".agents/*",
    "prompts/*",
    "skills/*",
    "templates/*",
    "fixtures/*",
    "testdata/*",
    "*requirements*.txt",
    "constraints*.txt",
    "cmakelists.txt",
    "robots.txt",
]
# Reviews must end before the host gives up on the stop hook and lets the stop through.
STOP_HOOK_SECONDS = 900
REVIEW_SECONDS = 840


class Rule(NamedTuple):
    """What a key accepts, and how two values for it are combined.

    `stricter` picks the stricter of two values. Without it, only the user's config may set the key.
    """

    check: Callable[[Any], object]
    stricter: Callable[[Any, Any], Any] | None = None
    # What the key counts as when its value cannot be read.
    strictest: Any = None


def choice(literal: object) -> Rule:
    """Accept the values of a `Literal` type."""
    return Rule(lambda value: require_choice("it", value, get_args(literal)))


def ladder(literal: object) -> Rule:
    """Accept the values of a `Literal` type, each stricter than the one before."""
    steps = get_args(literal)
    return Rule(
        check=choice(literal).check,
        stricter=lambda one, other: max(one, other, key=steps.index),
        strictest=steps[-1],
    )


def flag(value: Any) -> None:
    """Accept true or false."""
    if not isinstance(value, bool):
        raise InputError("it must be true or false" + _hint_about_quotes(value))


def count(value: Any) -> None:
    """Accept a positive whole number."""
    if type(value) is not int or not 1 <= value < 2**31:
        raise InputError("it must be a whole number, 1 or more" + _hint_about_quotes(value))


def text(value: Any) -> None:
    """Accept text that is not empty."""
    if value == "" or not _is_text(value):
        raise InputError("it must be text")


def texts(value: Any) -> None:
    """Accept a list of text."""
    if not isinstance(value, list) or not all(map(_is_text, value)):
        raise InputError('it must be a list of text, like ["a", "b"]')


def directories(value: Any) -> None:
    """Accept a list of paths that do not depend on the working directory."""
    texts(value)
    if not all(item.startswith(("/", "~")) for item in value):
        raise InputError("each directory must start with / or ~")


def inner_path(value: Any) -> None:
    """Accept a relative path that does not lead upward."""
    text(value)
    if value.startswith("/") or ".." in value.split("/"):
        raise InputError("it must be a path inside the module")


def duration(value: Any) -> None:
    """Accept a duration such as `30m`."""
    parse_duration(str(value))


def history_duration(value: Any) -> None:
    """Accept a duration for which history is kept, where `6m` would be a costly slip."""
    refuse_bare_minutes(str(value))
    duration(value)


def union(one: Sequence[str], other: Sequence[str]) -> list[str]:
    """Join two lists, without repeats."""
    return list(dict.fromkeys([*one, *other]))


def _hint_about_quotes(value: Any) -> str:
    if isinstance(value, str):
        return ", without quotes"
    return ""


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and "\0" not in value


Flag = Annotated[bool, Rule(flag)]
Texts = Annotated[Sequence[str], Rule(texts)]
Duration = Annotated[str, Rule(duration)]
HistoryDuration = Annotated[str, Rule(history_duration)]
# A number for which lower is stricter.
Threshold = Annotated[int, Rule(count, min, strictest=1)]
# A number for which higher is stricter.
Patience = Annotated[int, Rule(count, max)]
# Patterns to which any config file may add.
GrowingPaths = Annotated[Sequence[str], Rule(texts, union, strictest=["*"])]


class Section:
    """The values of one table. Its class declares the keys, with their rules and defaults."""

    def __init__(self, **values: Any) -> None:
        vars(self).update(values)


class PolicySection(Section):
    """`[policy]`: how strict the gate is."""

    mode: Annotated[Mode, ladder(Mode)] = "enforced"
    review_scope: Annotated[ReviewScope, ladder(ReviewScope)] = "all-code"
    allow_skip: Annotated[bool, Rule(flag, min, strictest=False)] = False
    on_reviewer_error: Annotated[ReviewerErrorResponse, ladder(ReviewerErrorResponse)] = "block"
    on_internal_error: Annotated[ErrorResponse, ladder(ErrorResponse)] = "block"
    on_block_cap: Annotated[ErrorResponse, ladder(ErrorResponse)] = "block"


class ReviewSection(Section):
    """`[review]`: who reviews, and which changes."""

    reviewers: Texts = ()
    block_cap: Patience = 4
    escalate_after_turns: Patience = 3
    significant_lines: Threshold = 80
    significant_files: Threshold = 5
    deep_lines: Threshold = 250
    deep_files: Threshold = 12
    sensitive_paths: GrowingPaths = _SENSITIVE
    doc_paths: Texts = _DOCUMENTATION
    code_paths: GrowingPaths = _READ_BY_TOOLS
    unsent_paths: Texts = ()


class PrivacySection(Section):
    """`[privacy]`: what may leave the machine, or be stored."""

    external_review: Annotated[Permission, ladder(Permission)] = "allow"
    secret_scan: Annotated[SecretScan, ladder(SecretScan)] = "block-external"
    allow_paths: Texts = ()
    redact_transcripts: Annotated[bool, Rule(flag, max, strictest=True)] = True
    mcp_all_projects: Flag = False


class RetentionSection(Section):
    """`[retention]`: how long records are kept."""

    sessions: HistoryDuration = "never"
    details: HistoryDuration = "90d"
    cache: Duration = "14d"
    mail: Duration = "30d"
    ledger: Duration = "30m"


class HooksSection(Section):
    """`[hooks]`: where the hooks do nothing."""

    exclude: Annotated[Sequence[str], Rule(directories)] = ()


class MailSection(Section):
    """`[mail]`: mail between sessions."""

    hop_limit: Annotated[int, Rule(count, min)] = 5
    wake: Flag = True


class NotifySection(Section):
    """`[notify]`: how the person learns that an agent needs them."""

    desktop: Flag = False
    command: Texts = ()
    stalled_after: Duration = "20m"

    @property
    def is_on(self) -> bool:
        """Whether there is any way to notify."""
        return self.desktop or bool(self.command)


class TurnsSection(Section):
    """`[turns]`: whether turns are recorded where the gate is off."""

    record: Flag = True


class CheckpointsSection(Section):
    """`[checkpoints]`: whether turns take checkpoints."""

    auto: Flag = False


class ModulesSection(Section):
    """`[modules]`: a draft's specification and set-up."""

    spec_path: Annotated[str, Rule(inner_path)] = "spec/module.yaml"
    setup: Texts = ()
    setup_timeout: Duration = "10m"


class ReviewerSection(NamedTuple):
    """One `[reviewers.NAME]` table. What is None is left to the preset or the format."""

    command: Texts = ()
    format: Annotated[ReviewerFormat, choice(ReviewerFormat)] = "verdict"
    files: Texts = ()
    scope: Annotated[Scope | None, choice(Scope)] = None
    timeout: Duration = "5m"
    external: Annotated[bool | None, Rule(flag)] = None
    incremental: Annotated[bool | None, Rule(flag)] = None
    max_bytes: Annotated[int, Rule(count)] = 400_000
    model: Annotated[str, Rule(text)] = ""
    version: Annotated[str, Rule(text)] = ""
    reports: Texts = ()
    must_pass: Annotated[bool, Rule(flag)] = False
    builds: Annotated[bool, Rule(flag)] = False


class ProjectSection(Section):
    """One `[projects."PATH"]` table."""

    reviewers: Texts = ()


_SECTIONS: dict[str, type[Section]] = {
    "policy": PolicySection,
    "review": ReviewSection,
    "privacy": PrivacySection,
    "retention": RetentionSection,
    "hooks": HooksSection,
    "mail": MailSection,
    "notify": NotifySection,
    "turns": TurnsSection,
    "checkpoints": CheckpointsSection,
    "modules": ModulesSection,
}


def _rules_of(section: Any) -> dict[str, Rule]:
    return {name: hint.__metadata__[0] for name, hint in section.__annotations__.items()}


def _declared_keys() -> tuple[dict[str, Rule], dict[str, Any]]:
    """Collect the rule and the default of every key of the sections, by dotted name."""
    rules = {}
    defaults = {}
    for table, section in _SECTIONS.items():
        for name, rule in _rules_of(section).items():
            rules[f"{table}.{name}"] = rule
            defaults[f"{table}.{name}"] = getattr(section, name)
    return rules, defaults


RULES, DEFAULTS = _declared_keys()


# The defaults that differ when `policy.mode` is "soft".
SOFT_DEFAULTS = {
    "policy.on_reviewer_error": "self-review",
    "policy.on_internal_error": "allow",
    "policy.on_block_cap": "allow",
}


# The tables of which the user may have any number, each under a name.
NAMED_TABLES = {"reviewers": _rules_of(ReviewerSection), "projects": _rules_of(ProjectSection)}
