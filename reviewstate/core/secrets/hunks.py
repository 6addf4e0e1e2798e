"""Taking secrets out of a diff, line for line."""

from collections.abc import Iterable

from reviewstate.core.files.patch import FileChange
from reviewstate.core.secrets.scan import find_secrets


def redact_hunks(change: FileChange, versions: Iterable[bytes]) -> FileChange:
    """Put markers for the secrets in a change's hunks.

    The file's `versions` are scanned whole, since a hunk may show only the middle of a key.
    """
    if not change.hunks:
        return change
    lines = _text(change.hunks).split("\n")
    for data in versions:
        lines = _without_secrets(lines, _text(data), change.path)
    # A version may have been too large to be given.
    for signs in (("+", " "), ("-", " ")):
        side = "\n".join(line[1:] for line in lines if line.startswith(signs))
        lines = _without_secrets(lines, side, None)
    return change._replace(hunks="\n".join(lines).encode(errors="surrogateescape"))


def _without_secrets(lines: list[str], text: str, path: str | None) -> list[str]:
    replacements = _redacted_lines(text.replace("\r\n", "\n"), path)
    redacted = []
    for line in lines:
        content = line[1:].removesuffix("\r")
        if content in replacements:
            line = line[0] + line[1:].replace(content, replacements[content], 1)
        redacted.append(line)
    return redacted


def _redacted_lines(text: str, path: str | None) -> dict[str, str]:
    """Map each line that holds any of a secret to what is shown for it."""
    parts = []
    position = 0
    for secret in find_secrets(text, path):
        parts.append(text[position : secret.start])
        secret_lines = text[secret.start : secret.end].split("\n")
        parts.append("\n".join(f"[redacted {secret.kind}]" for _ in secret_lines))
        position = secret.end
    redacted = "".join([*parts, text[position:]])
    pairs = zip(text.split("\n"), redacted.split("\n"), strict=True)
    return {old.removesuffix("\r"): new for old, new in pairs if old != new and old.strip()}


def _text(data: bytes) -> str:
    return data.decode(errors="surrogateescape")
