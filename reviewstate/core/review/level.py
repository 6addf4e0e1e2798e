"""How much review a change needs: none, `single` or `deep`."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from reviewstate.core.config.merged import Config
from reviewstate.core.files.patch import FileChange
from reviewstate.core.review.policy import policy_of


def matches(path: str, patterns: Sequence[str]) -> bool:
    """Whether a glob matches the path or any tail of it, in any letter case; `*` crosses `/`."""
    lower = path.lower()
    return any(_matches(lower, pattern.lower()) for pattern in patterns)


def _matches(path: str, pattern: str) -> bool:
    # Compiling a glob is slow, and most are ruled out by their plain parts.
    is_simple = "?" not in pattern and "[" not in pattern
    if is_simple and not all(part in path for part in pattern.split("*")):
        return False
    return fnmatchcase(path, pattern) or fnmatchcase(path, f"*/{pattern}")


def is_sensitive(path: str, patterns: Sequence[str]) -> bool:
    """Whether a glob or a word matches: `auth` finds `AuthService.ts`, but not `author.py`."""
    words = re.findall(r"[a-z0-9]+", f"{path} {re.sub(r'(?=[A-Z][a-z])', ' ', path)}".lower())
    return not {p.lower() for p in patterns}.isdisjoint(words) or matches(path, patterns)


def is_documentation(change: FileChange, config: Config) -> bool:
    """Whether a changed file is prose that no tool reads."""
    return (
        change.is_plain_text
        and matches(change.path, config.review.doc_paths)
        and not matches(change.path, config.review.code_paths)
    )


def level_of(changes: Sequence[FileChange], config: Config) -> str | None:
    """Return the level of review that a change needs, or None if it needs none."""
    code = [change for change in changes if not is_documentation(change, config)]
    if not code:
        return None
    lines = sum(change.changed_lines for change in code)

    review = config.review
    if lines >= review.deep_lines or len(code) >= review.deep_files:
        return "deep"
    if any(is_sensitive(change.path, review.sensitive_paths) for change in code):
        return "deep"
    if lines >= review.significant_lines or len(code) >= review.significant_files:
        return "single"
    if policy_of(config).reviews_all_code:
        return "single"
    return None
