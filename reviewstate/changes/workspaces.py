"""Which workspaces a session's turns are recorded in."""

import os
from collections.abc import Iterable

from reviewstate.changes.activity import Activity
from reviewstate.changes.recorder import Recorder
from reviewstate.snapshot.take import is_bookkeeping
from reviewstate.system import paths
from reviewstate.system.config_files import is_excluded


def worked_in(recorder: Recorder, activity: Activity) -> list[str]:
    """List those with a mark, those that the agent edited in, and one that it went into."""
    roots = [root for root in recorder.marks if os.path.isdir(root)]
    if _has_gone_into(recorder, roots):
        roots.append(recorder.root)
    if not roots and not recorder.config.projects:  # the prompt's hook gave up
        return []
    for call in activity.edit_calls:
        root = paths.workspace_root(os.path.dirname(call.file))
        if paths.is_checkout(root) and not is_bookkeeping(os.path.relpath(call.file, root)):
            roots.append(root)
    return recorded(recorder, roots)


def recorded(recorder: Recorder, roots: Iterable[str]) -> list[str]:
    """Keep those of some workspaces that are to be recorded, each once."""
    return [root for root in dict.fromkeys(roots) if _is_recorded(recorder, root)]


def _has_gone_into(recorder: Recorder, marked: list[str]) -> bool:
    """Another worktree counts once the agent is in it; another repository, once it edits there."""
    if not marked:
        return recorder.config.gate_is_on
    project = paths.project_of(recorder.root)
    return any(
        paths.project_of(root) == project or paths.is_inside(recorder.root, root) for root in marked
    )


def _is_recorded(recorder: Recorder, root: str) -> bool:
    if not os.path.isdir(root) or is_excluded(recorder.config, root):
        return False
    config = recorder.config_in(root)
    if not paths.is_checkout(root):  # a `cd` to a plain directory is no move
        is_first = not any(map(os.path.isdir, recorder.marks))
        return config.gate_is_on and (root in recorder.marks or is_first)
    if root not in recorder.marks and any(_covers(outer, root) for outer in recorder.marks):
        return False
    return config.gate_is_on or config.records_turns


def _covers(outer: str, inner: str) -> bool:
    """A repository that is nested in another is part of that one's snapshot; a worktree is not."""
    if not paths.is_checkout(outer) or not paths.is_inside(inner, outer):
        return False
    return paths.project_of(outer) != paths.project_of(inner)
