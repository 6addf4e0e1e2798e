"""Every config key, declared once: its section, its type, its rule and its default."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, NamedTuple

from reviewstate.core.config import rules
from reviewstate.core.config.rules import Rule, choice, ladder

Mode = Literal["soft", "enforced", "strict-ci"]
ReviewScope = Literal["significant", "all-code"]
Response = Literal["allow", "block"]
ReviewerErrorResponse = Literal["allow", "self-review", "block"]
Permission = Literal["allow", "deny"]
SecretScan = Literal["warn", "block-external", "block-all"]
Format = Literal["verdict", "sarif", "lines", "exit-code"]
Scope = Literal["file", "change", "project"]

Flag = Annotated[bool, Rule(rules.flag)]
Texts = Annotated[Sequence[str], Rule(rules.texts)]
Duration = Annotated[str, Rule(rules.duration)]
HistoryDuration = Annotated[str, Rule(rules.history_duration)]
Threshold = Annotated[int, Rule(rules.count, min, strictest=1)]
Patience = Annotated[int, Rule(rules.count, max)]
GrowingPaths = Annotated[Sequence[str], Rule(rules.texts, rules.union, strictest=["*"])]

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
    *("agents*.md", "claude*.md", "gemini*.md", "qwen*.md", "skill.md"),
    *("*instructions.md", "*prompt.md", "*.agent.md", ".github/agents/*"),
    *(".claude/*", ".codex/*", ".gemini/*", ".pi/*", ".opencode/*", ".copilot/*", ".qwen/*"),
    *(".cursor/*", ".agents/*"),
    *("prompts/*", "skills/*", "templates/*", "fixtures/*", "testdata/*"),
    *("*requirements*.txt", "constraints*.txt", "cmakelists.txt", "robots.txt"),
]


class Section:
    """The values of one table. Its class declares the keys, with their rules and defaults."""

    def __init__(self, **values: Any) -> None:
        vars(self).update(values)


class PolicySection(Section):
    """`[policy]`: how strict the gate is."""

    mode: Annotated[Mode, ladder(Mode)] = "enforced"
    review_scope: Annotated[ReviewScope, ladder(ReviewScope)] = "all-code"
    allow_skip: Annotated[bool, Rule(rules.flag, min, strictest=False)] = False
    on_reviewer_error: Annotated[ReviewerErrorResponse, ladder(ReviewerErrorResponse)] = "block"
    on_internal_error: Annotated[Response, ladder(Response)] = "block"
    on_block_cap: Annotated[Response, ladder(Response)] = "block"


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
    redact_transcripts: Annotated[bool, Rule(rules.flag, max, strictest=True)] = True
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

    exclude: Annotated[Sequence[str], Rule(rules.directories)] = ()


class MailSection(Section):
    """`[mail]`: mail between sessions."""

    hop_limit: Annotated[int, Rule(rules.count, min)] = 5
    wake: Flag = True


class TurnsSection(Section):
    """`[turns]`: whether turns are recorded where the gate is off."""

    record: Flag = True


class CheckpointsSection(Section):
    """`[checkpoints]`: whether turns take checkpoints."""

    auto: Flag = False


class ModulesSection(Section):
    """`[modules]`: a draft's specification and set-up."""

    spec_path: Annotated[str, Rule(rules.inner_path)] = "spec/module.yaml"
    setup: Texts = ()
    setup_timeout: Duration = "10m"


class ReviewerSection(NamedTuple):
    """One `[reviewers.NAME]` table. What is None is left to the preset or the format."""

    command: Texts = ()
    format: Annotated[Format, choice(Format)] = "verdict"
    files: Texts = ()
    scope: Annotated[Scope | None, choice(Scope)] = None
    timeout: Duration = "5m"
    external: Annotated[bool | None, Rule(rules.flag)] = None
    incremental: Annotated[bool | None, Rule(rules.flag)] = None
    max_bytes: Annotated[int, Rule(rules.count)] = 400_000
    model: Annotated[str, Rule(rules.text)] = ""
    version: Annotated[str, Rule(rules.text)] = ""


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
    "turns": TurnsSection,
    "checkpoints": CheckpointsSection,
    "modules": ModulesSection,
}


def _rules_of(section: Any) -> dict[str, Rule]:
    return {name: hint.__metadata__[0] for name, hint in section.__annotations__.items()}


RULES = {
    f"{table}.{name}": rule
    for table, section in _SECTIONS.items()
    for name, rule in _rules_of(section).items()
}
DEFAULTS = {
    f"{table}.{name}": getattr(section, name)
    for table, section in _SECTIONS.items()
    for name in section.__annotations__
}
SOFT_DEFAULTS = {
    "policy.on_reviewer_error": "self-review",
    "policy.on_internal_error": "allow",
    "policy.on_block_cap": "allow",
}
# The tables of which the user may have any number, each under a name.
NAMED_TABLES = {"reviewers": _rules_of(ReviewerSection), "projects": _rules_of(ProjectSection)}
