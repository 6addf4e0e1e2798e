"""Keeping the secrets out of what a stored tool call says that it wrote."""

import re

from reviewstate.model.calls import HIDDEN, FileWrite
from reviewstate.secrets.paths import may_hold_secrets
from reviewstate.secrets.scan import find_secrets


def hide_secrets(write: FileWrite) -> FileWrite:
    """Blank out each secret, keeping its length. Of a secret-bearing file, keep only the path."""
    if may_hold_secrets(write.path) or may_hold_secrets(write.moved_from):
        return FileWrite(write.path)
    replacements = tuple(
        each._replace(old=_hidden(each.old), new=_hidden(each.new), below=_hidden(each.below))
        for each in write.replacements
    )
    content = write.content and _hidden(write.content)
    return write._replace(content=content, replacements=replacements)


def _hidden(text: str) -> str:
    parts = []
    position = 0
    for secret in find_secrets(text):
        parts.append(text[position : secret.start])
        parts.append(re.sub(".", HIDDEN, text[secret.start : secret.end]))
        position = secret.end
    return "".join([*parts, text[position:]])
