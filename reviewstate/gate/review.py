"""The review of one change. A stop, `check` and `gate review` all come through here."""

from collections.abc import Sequence
from typing import NamedTuple

from reviewstate.config.load import Config
from reviewstate.gate.decide import ReviewResult
from reviewstate.gate.open_changes import open_findings
from reviewstate.model.files import Pair
from reviewstate.model.gate import Reason
from reviewstate.reviewers.job import ChangeAuthor, Job
from reviewstate.reviewers.outcome import Outcome
from reviewstate.reviewers.panel import Panel
from reviewstate.reviewers.secret_scan import level_for
from reviewstate.reviewers.tree import Tree
from reviewstate.store.database import Store
from reviewstate.turns.locate import readable
from reviewstate.turns.versions import Versions
from reviewstate.vcs.git import Git
from reviewstate.vcs.patch import identity


class Change(NamedTuple):
    """A change to review, and what is known of where it came from."""

    project: str
    # Its files before and after, and where their contents are.
    pairs: Sequence[Pair]
    versions: Versions
    # The whole workspace with the change made.
    tree: Tree
    # When work on it began.
    began: int
    # The git whose index `tree` is, if that is not the files on disk.
    staged: Git | None = None
    # The agent that is stopping, and so can be asked about the change.
    author: ChangeAuthor | None = None
    # The person has asked for this turn's review to be skipped.
    skip: bool = False
    # The identity of the change that waits for the person. That one is not reviewed again.
    handed_over: str | None = None


class Review(NamedTuple):
    """What came of a review."""

    outcome: Outcome
    # The identity of the change, unless it needed no review.
    identity: str | None = None
    # The reviewers, if they were asked.
    panel: Panel | None = None

    @property
    def result(self) -> ReviewResult:
        """What the gate's decision needs of it."""
        return ReviewResult(self.outcome, self.identity)


def review(
    store: Store,
    config: Config,
    change: Change,
    *,
    use_cache: bool = True,
    local_until: float | None = None,
) -> Review:
    """Compare a change's files, and take it through the reviewers if it needs that.

    With the deadline `local_until`, only local tools are run, and no model is asked.
    """
    changes, unread = readable(change.versions, change.pairs)
    level = level_for(changes, config)
    if level is None:
        if unread:
            return Review(Outcome(Reason.NOT_COVERED, unread=tuple(unread)))
        return Review(Outcome(Reason.NOT_NEEDED if changes else Reason.UNCHANGED))

    job = Job(
        tree=change.tree,
        project=change.project,
        changes=changes,
        identity=identity(changes),
        level=level,
        database=store.path,
        author=change.author,
        staged=change.staged,
        use_cache=use_cache,
        began=change.began,
        open_findings=open_findings(store, change.project),
        wants_proof=change.author is None and local_until is None,
    )
    if change.skip:
        return Review(Outcome(Reason.SKIPPED, unread=tuple(unread)), job.identity)
    panel = Panel(store, config, job, local_until)
    if job.identity == change.handed_over and not panel.has_passed():
        return Review(Outcome(Reason.UNREVIEWED, unread=tuple(unread)))

    outcome = panel.review()._replace(unread=tuple(unread))
    return Review(outcome, job.identity, panel)
