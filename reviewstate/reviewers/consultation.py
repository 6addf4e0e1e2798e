"""Getting one reviewer's answer: from the cache, or else by having it review."""

from typing import TYPE_CHECKING, NamedTuple

from reviewstate.config.load import Config
from reviewstate.reviewers.cache import Chain, ReviewCache
from reviewstate.reviewers.job import Job, ReviewerAnswer
from reviewstate.reviewers.spec import Reviewer
from reviewstate.store.database import Store
from reviewstate.util.errors import InputError, ToolError

if TYPE_CHECKING:
    from reviewstate.reviewers.local.review import LocalReview
    from reviewstate.reviewers.model.review import VerdictReview
    from reviewstate.reviewers.tests.review import SuiteReview

    AnyReview = LocalReview | SuiteReview | VerdictReview

# What can go wrong with a reviewer, as opposed to with us.
REVIEWER_ERRORS = (InputError, ToolError, OSError)


class ReviewerReply(NamedTuple):
    """A reviewer's answer, and whether it came without anything being run."""

    answer: ReviewerAnswer
    cached: bool


class Consultation:
    """One reviewer, asked about one job. `files` are the changed files that it takes."""

    def __init__(
        self,
        store: Store,
        config: Config,
        reviewer: Reviewer,
        job: Job,
        files: list[str],
        deadline: float,
    ) -> None:
        self.cache = ReviewCache(store, config)
        self.reviewer = reviewer
        self.job = job
        self.files = files
        self.deadline = deadline

    def has_passed(self) -> bool:
        """Tell whether the cache holds the reviewer's pass."""
        try:
            key = self.cache.key(self.reviewer, self.job, self._review().key)
        except REVIEWER_ERRORS:
            return False
        answer = self.cache.recall(key)
        return answer is not None and not answer.blocks

    def reply(self) -> ReviewerReply:
        """Get the answer. Of two processes that want the same one, the second waits for it."""
        reviewer, review = self.reviewer, self._review()
        key = self.cache.key(reviewer, self.job, review.key)
        chain = Chain(self.cache, reviewer, self.job, review.context_of)
        if answer := self._recall(review, key, chain):
            return ReviewerReply(answer, cached=not answer.has_run)
        with self.cache.exclusively(key, reviewer, self.deadline):
            if answer := self._recall(review, key, chain):
                return ReviewerReply(answer, cached=not answer.has_run)
            answer = review.run()
            self.cache.remember(key, answer, reviewer, self.job)
            chain.remember(key, answer)
        return ReviewerReply(answer, cached=reviewer.gives_verdict and not answer.sent)

    def _review(self) -> "AnyReview":
        """Load only the kind of review that is needed, since each is slow to import."""
        task = (self.cache, self.reviewer, self.job, self.files, self.deadline)
        if self.reviewer.gives_verdict:
            from reviewstate.reviewers.model.review import VerdictReview

            return VerdictReview(*task)
        if self.reviewer.is_project_check:
            from reviewstate.reviewers.tests.review import SuiteReview

            return SuiteReview(*task)
        from reviewstate.reviewers.local.review import LocalReview

        return LocalReview(*task)

    def _recall(self, review: "AnyReview", key: str, chain: Chain) -> ReviewerAnswer | None:
        if not self.job.use_cache:
            return None
        answer = self.cache.recall(key) or chain.recall(review.files)
        if answer is None:
            return None
        return review.adopt(answer)
