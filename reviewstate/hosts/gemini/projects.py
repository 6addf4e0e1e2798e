"""Where a Gemini session worked. Its transcript has only the SHA-256 of that directory's path."""

import contextlib
import functools
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from reviewstate.util import files, jsontext, limits
from reviewstate.util.errors import InputError
from reviewstate.util.hashing import digest
from reviewstate.util.strings import clean
from reviewstate.vcs.directory import GENERATED, Directory

_HASH = r'"projectHash":\s*"([0-9a-f]{64})"'
_MENTIONED_PATH = r'(?<![\w/.])/[^"\\\n]{1,400}'


def directory_of(transcript: str, excluded: Sequence[str]) -> str:
    """Return the directory of the session in this file, or "" if it cannot be told.

    It tries the directories that Gemini or the transcript names, and all that are excluded.
    """
    project = Path(transcript).parent.parent
    # Newer versions note it beside the transcripts.
    with contextlib.suppress(OSError, InputError):
        marker = files.read_bytes(str(project / ".project_root"), 4096)
        return clean(os.fsdecode(marker)).strip()
    with files.open_regular(transcript) as file:
        start = file.read(limits.MIB).decode(errors="replace")
    found = re.search(_HASH, start)
    wanted = found[1] if found else project.name
    named = [*_listed_in(project.parent.parent), *re.findall(_MENTIONED_PATH, start)]
    candidates = _by_hash(_with_parents(named))
    if wanted in candidates:
        return candidates[wanted]
    return _excluded_by_hash(tuple(excluded)).get(wanted, "")


@functools.cache
def _excluded_by_hash(excluded: tuple[str, ...]) -> dict[str, str]:
    """Map the hash of every directory in or below the excluded ones to its path."""
    found: dict[str, str] = {}
    for top in excluded:
        found |= _by_hash(_with_subdirectories(top))
    return found


def _listed_in(home: Path) -> Iterator[str]:
    """Yield the project directories that the files in Gemini's home list."""
    for name in ("trustedFolders.json", "projects.json"):
        with contextlib.suppress(OSError, InputError):
            listed = jsontext.parse_object(files.read_bytes(str(home / name)), name)
            yield from jsontext.as_object(listed.get("projects", listed))


def _with_parents(named: Iterable[str]) -> set[str]:
    found = set()
    for path in named:
        while path not in found:
            found.add(path)
            path = os.path.dirname(path)
    return found


def _with_subdirectories(top: str) -> Iterator[str]:
    given = os.path.normpath(os.path.expanduser(top))
    yield given
    real = os.path.realpath(given)
    # The hash depends on letter case, even where the disk ignores it.
    with contextlib.suppress(OSError):
        real = "/" + Directory("").spelling(real[1:])
    for directory, names, _ in os.walk(real):
        names[:] = [name for name in names if name not in GENERATED]
        yield directory


def _by_hash(directories: Iterable[str]) -> dict[str, str]:
    return {digest(path.encode(errors="replace")): clean(path) for path in directories}
