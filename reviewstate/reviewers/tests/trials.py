"""The runs that the review of one test command makes, none of them twice."""

from functools import cached_property

from reviewstate.reviewers.cache import ReviewCache
from reviewstate.reviewers.job import Job
from reviewstate.reviewers.local.keys import ToolKeys
from reviewstate.reviewers.spec import Reviewer
from reviewstate.reviewers.tests import execute
from reviewstate.reviewers.tests.isolation import built_since
from reviewstate.reviewers.tests.results import ChosenTests, SuiteRun
from reviewstate.reviewers.tree import Tree
from reviewstate.secrets.scan import redact
from reviewstate.util.errors import InputError, ToolError, describe
from reviewstate.util.hashing import digest_json
from reviewstate.util.strings import one_line


class SuiteTrials:
    """Runs one command on the versions of one job, and remembers what came of that."""

    def __init__(
        self, cache: ReviewCache, reviewer: Reviewer, job: Job, keys: ToolKeys, deadline: float
    ) -> None:
        self.cache = cache
        self.reviewer = reviewer
        self.job = job
        self.keys = keys
        self.deadline = deadline
        self.count = 0

    @cached_property
    def remembered_earlier(self) -> SuiteRun | None:
        """The whole run of the earlier tree, from when that was in the workspace."""
        return self.recall(self.keys.of_tree(self.keys.before))

    def with_change(self, selection: ChosenTests | None = None) -> SuiteRun:
        """Run the tests as they are, now."""
        self.count += 1
        return execute.run_as_it_is(self.reviewer, self.job.tree, self.deadline, selection)

    def without_change(self, selection: ChosenTests | None = None) -> SuiteRun:
        """Return the results of the earlier tree: these tests', or more."""
        return self.remembered_earlier or self.earlier_in_copy(selection)

    def earlier_in_copy(self, selection: ChosenTests | None) -> SuiteRun:
        """Run the earlier tree in a copy, without what may have been built from the change."""
        return self.in_copy(self.keys.before, selection, with_builds=False)

    def in_copy(
        self, tree: Tree, selection: ChosenTests | None, with_builds: bool, again: bool = False
    ) -> SuiteRun:
        """Run a version in a copy. If that cannot be done, the run's `doubt` says why."""
        left_out = [] if with_builds else self._built
        key = digest_json([self.keys.of_tree(tree), selection, left_out, again])
        if known := self.recall(key):
            return known
        self.count += 1
        try:
            run = execute.run_in_copy(self.reviewer, tree, self.deadline, selection, left_out)
        except (InputError, ToolError, OSError) as error:
            cause = one_line(redact(describe(error)), 300)
            return SuiteRun(1, "", {}, is_complete=False, doubt=cause, in_copy=True)
        self.remember(key, run)
        return run

    def recall(self, key: str) -> SuiteRun | None:
        """Return a stored run."""
        stored = self.cache.recall_scan(key) if self.job.use_cache else None
        return SuiteRun.from_text(stored["run"]) if stored else None

    def remember(self, key: str, run: SuiteRun) -> None:
        """Store a run, unless the files have changed under it."""
        self.cache.remember_scan(key, {"run": run.to_text()}, self.reviewer, self.job)

    @cached_property
    def _built(self) -> list[str]:
        return built_since(self.job.tree.workspace, self.job.began)
