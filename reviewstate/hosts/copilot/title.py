"""A session's name, which Copilot keeps in a file beside the transcript."""

import json
import os
import re

from reviewstate.core import limits
from reviewstate.core.errors import InputError
from reviewstate.core.titles import LONGEST_TITLE, Rank, Title
from reviewstate.system import files


def titles_beside(transcript: str) -> list[Title]:
    """Return the session's name, if it has one that fits on a line."""
    path = os.path.join(os.path.dirname(transcript), "workspace.yaml")
    try:
        text = files.read_bytes(path, limits.MIB).decode()
        name = _name_in(text)
    except (OSError, InputError, ValueError):
        return []
    if re.search(r"(?m)^user_named: true$", text):
        return [Title(name, Rank.RENAMED)]
    # A long one is the first prompt, which may be cut where a secret is no longer recognised.
    if len(name) < LONGEST_TITLE:
        return [Title(name, Rank.HOST)]
    return []


def _name_in(text: str) -> str:
    found = re.search(r"(?m)^name: ([^|>].*)$(?!\n )", text)
    if found is None:
        raise ValueError("no name, or one of several lines")
    name = found[1]
    if name.startswith("'"):
        return name[1:-1].replace("''", "'")
    if name.startswith('"'):
        return str(json.loads(name))
    return name
