"""What a change to a file is attributed by."""

from collections.abc import Sequence
from typing import NamedTuple

from reviewstate.changes.activity import EditCall
from reviewstate.changes.commits import Delta
from reviewstate.core.files.snapshot import File


class Clues(NamedTuple):
    """All that is known of who may have changed one file."""

    own_calls: Sequence[EditCall] = ()
    other_calls: Sequence[EditCall] = ()
    own_commits: Sequence[Delta] = ()
    # Others' work that is known to have come: by git's moves, or by another session's edits.
    arrivals: Sequence[Delta] = ()
    neighbours: Sequence[Delta] = ()
    # Others' work that may have been picked, squashed or popped.
    borrowed: Sequence[Delta] = ()
    # The versions that are in conflict: the base, ours and theirs.
    conflict: Sequence[File] = ()
    # A shell command of this session named the file.
    is_named: bool = False
    # This session may have made the commits itself.
    used_git: bool = False
