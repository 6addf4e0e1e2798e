"""Secrets in a change, as findings that give the kind and the place and never the value."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from reviewstate.config.load import Config
from reviewstate.findings.finding import Finding, fingerprint
from reviewstate.reviewers.policy import level_of, matches
from reviewstate.secrets.paths import is_secret_path
from reviewstate.secrets.scan import find_secrets
from reviewstate.util import limits
from reviewstate.util.strings import one_line
from reviewstate.vcs.patch import FileChange

if TYPE_CHECKING:
    from reviewstate.reviewers.tree import Tree

_KEY = "private key"
_NAMED_SECRETS = 5


def level_for(changes: Sequence[FileChange], config: Config) -> str | None:
    """Return a change's level. With `block-all`, a secret counts even where none is needed."""
    level = level_of(changes, config)
    if level is not None or config.privacy.secret_scan != "block-all":
        return level
    if any(found.blocks for found in secrets_in(changes, config.privacy.allow_paths)):
        return "single"
    return None


def secrets_in(
    changes: Sequence[FileChange], allowed: Sequence[str], tree: "Tree | None" = None
) -> list[Finding]:
    """Find a change's secrets. One that it adds blocks; the others only must not leave.

    With the `tree` that it led to, a hunk that shows only the middle of a key is found too.
    """
    found: list[Finding] = []
    for change in changes:
        if matches(change.path, allowed):
            continue
        in_hunks = list(_scan(change))
        found += in_hunks
        if tree and change.old and all(each.message != _KEY for each in in_hunks):
            found += _keys_around(change, tree.text(change.path))
    found.sort(key=lambda finding: not finding.blocks)
    return found[: limits.FINDINGS_PER_TURN]


def secrets_note(secrets: Sequence[Finding]) -> str:
    """Say in one sentence what was found and where."""
    places = [one_line(f"{found.message} at {found.place}") for found in secrets[:_NAMED_SECRETS]]
    if len(secrets) > len(places):
        places.append(f"and {len(secrets) - len(places)} more")
    return f"Possible secrets: {'; '.join(places)}."


def _scan(change: FileChange) -> Iterator[Finding]:
    if is_secret_path(change.path):
        kind = "a file that holds secrets"
        yield _finding(change.path, kind, value="", line=None, added=change.new is not None)
    lines = list(change.lines())
    text = b"\n".join(line for _, _, line in lines).decode(errors="replace")
    index = position = 0
    for secret in find_secrets(text, change.path):
        index += text.count("\n", position, secret.start)
        position = secret.start
        sign, number, _ = lines[index]
        value = text[secret.start : secret.end]
        yield _finding(change.path, secret.kind, value=value, line=number, added=sign == b"+")


def _keys_around(change: FileChange, text: str) -> Iterator[Finding]:
    if "PRIVATE KEY" not in text:
        return
    shown = [number for _, number, _ in change.lines()]
    for secret in find_secrets(text, change.path):
        first = text.count("\n", 0, secret.start) + 1
        value = text[secret.start : secret.end]
        last = first + value.count("\n")
        if secret.kind == _KEY and any(first <= number <= last for number in shown):
            yield _finding(change.path, _KEY, value=value, line=first, added=False)


def _finding(path: str, kind: str, *, value: str, line: int | None, added: bool) -> Finding:
    severity = "critical" if added else "advisory"
    finding = Finding("secret", path, message=kind, line=line, last_line=line, severity=severity)
    # The value is in the fingerprint, so that dismissing one secret does not dismiss the next.
    return finding._replace(fingerprint=fingerprint(finding._replace(code=value)))
