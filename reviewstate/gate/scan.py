"""Secrets in a change, as findings that give the kind and the place and never the value."""

from collections.abc import Iterator, Sequence

from reviewstate.core import limits
from reviewstate.core.config.merged import Config
from reviewstate.core.files.patch import FileChange
from reviewstate.core.review.findings import Finding, fingerprint
from reviewstate.core.review.level import level_of, matches
from reviewstate.core.secrets.paths import is_secret_path
from reviewstate.core.secrets.scan import find_secrets


def level_for(changes: Sequence[FileChange], config: Config) -> str | None:
    """With `block-all`, a secret stops even a change that would need no review."""
    level = level_of(changes, config)
    if level is None and config.privacy.secret_scan == "block-all":
        blocked = any(found.blocks for found in secrets_in(changes, config.privacy.allow_paths))
        return "single" if blocked else None
    return level


def secrets_in(changes: Sequence[FileChange], allowed: Sequence[str]) -> list[Finding]:
    """A secret that the change adds blocks. One it removes or stands near only must not leave."""
    found = [f for change in changes if not matches(change.path, allowed) for f in _scan(change)]
    return sorted(found, key=lambda finding: not finding.blocks)[: limits.FINDINGS_PER_TURN]


def _scan(change: FileChange) -> Iterator[Finding]:
    if is_secret_path(change.path):
        yield _finding(change.path, "a file that holds secrets", "", None, change.new is not None)
    lines = list(change.lines())
    text = b"\n".join(line for _, _, line in lines).decode(errors="replace")
    index = position = 0
    for secret in find_secrets(text, change.path):
        index += text.count("\n", position, secret.start)
        position = secret.start
        sign, number, _ = lines[index]
        yield _finding(
            change.path, secret.kind, text[secret.start : secret.end], number, sign == b"+"
        )


def _finding(path: str, kind: str, value: str, line: int | None, added: bool) -> Finding:
    finding = Finding("secret", path, "", kind, line, line, "critical" if added else "advisory")
    # The value is in the fingerprint, so that dismissing one secret does not dismiss the next.
    return finding._replace(fingerprint=fingerprint(finding._replace(code=value)))
