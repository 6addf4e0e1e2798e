"""Telling, from a turn's calls and a file's times, that a change cannot be the agent's."""

import os
from collections.abc import Sequence

from reviewstate.model.files import GITLINK, Pair, Snapshot
from reviewstate.model.turns import Baseline
from reviewstate.turns.activity import Activity, EditCall
from reviewstate.util.times import SECOND
from reviewstate.vcs.directory import parents
from reviewstate.vcs.git import Git
from reviewstate.vcs.state import TICK_MS

# A call may begin a little before its host notes it, and some disks keep times to two seconds.
_BEFORE_A_CALL = 2 * SECOND
# An interrupted command takes a moment to end.
_AFTER_AN_INTERRUPT = SECOND // 4


class Excuses:
    """The reasons for which a change in one workspace, since its `start`, is someone else's."""

    def __init__(self, git: Git, activity: Activity, baseline: Baseline, start: Snapshot) -> None:
        self.git = git
        self.activity = activity
        self.baseline = baseline
        self.start = start

    def is_not_the_agents(self, pair: Pair) -> bool:
        """Tell whether nothing that the turn ran can have changed a file."""
        activity = self.activity
        if not activity.is_complete or f"{self.git.root}/{pair.path}" in activity.edited:
            return False
        if not activity.ran_anything:
            return True
        if GITLINK in (pair.old.mode, pair.new.mode):
            return False
        first_call = min(activity.unconfined_at)
        # A file that is older than the baseline has only stopped being ignored.
        since = min(first_call, self.baseline.at) - TICK_MS
        if not activity.names(pair.path):
            if self.rest_is_the_persons(pair.path):
                return True
            since = max(since, first_call - _BEFORE_A_CALL)
        return self._is_older(pair.path, since)

    def is_a_neighbours(self, path: str, calls: Sequence[EditCall]) -> bool:
        """Tell whether a file is as another session's call left it, which cannot be replayed."""
        if f"{self.git.root}/{path}" in self.activity.edited or self.activity.names(path):
            return False
        ends = [call.at for call in calls if call.has_succeeded and not call.write.is_known]
        found = self._stat(path) if ends else None
        return bool(found and _changed_at(found) <= max(ends))

    def rest_is_the_persons(self, path: str) -> bool:
        """Tell whether a file was saved after the person had interrupted the turn."""
        activity = self.activity
        if activity.interrupted_at is None or not activity.is_complete:
            return False
        if activity.names(path) or activity.may_have_left_running:
            return False
        # In a file that it edited, the agent's shell is as likely to have been at work.
        if activity.ran_anything and f"{self.git.root}/{path}" in activity.edited:
            return False
        found = self._stat(path)
        return bool(found and _changed_at(found) > activity.interrupted_at + _AFTER_AN_INTERRUPT)

    def _is_older(self, path: str, moment: int) -> bool:
        """Tell whether a file last changed before a moment, and was not moved here since."""
        folders = parents(path)
        # The time of a file that is gone is that of the nearest folder that is left.
        nearest = next(filter(None, map(self._stat, [path, *folders[::-1], ""])), None)
        if nearest is None or _changed_at(nearest) >= moment:
            return False
        for folder in folders:
            found = self._stat(folder)
            if found is None or _changed_at(found) < moment:
                continue
            # A new entry changes both times of a folder, and a move only one.
            if found.st_ctime_ns != found.st_mtime_ns or self._is_new(folder):
                return False
        return True

    def _is_new(self, folder: str) -> bool:
        if any(path.startswith(f"{folder}/") for path in self.start.files):
            return False
        return not self.git.tree(self.start.commit, [folder])

    def _stat(self, path: str) -> os.stat_result | None:
        try:
            return os.lstat(f"{self.git.root}/{path}")
        except OSError:
            return None


def _changed_at(found: os.stat_result) -> int:
    return found.st_ctime_ns // 10**6
