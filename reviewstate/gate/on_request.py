"""`gate review`: the person has an open change reviewed by all who can do so without its agent."""

from typing import NamedTuple

from reviewstate.core.config.merged import Config
from reviewstate.core.review.outcome import Outcome
from reviewstate.core.review.state import Reason
from reviewstate.core.text.jsontext import Object
from reviewstate.core.text.strings import list_names, one_line
from reviewstate.gate.again import record, review_again
from reviewstate.gate.check import Checked, require_reviewers
from reviewstate.gate.doubts import also_at_work
from reviewstate.gate.open_changes import OpenChange, open_changes
from reviewstate.gate.trust import refuse_inside
from reviewstate.reviewers.tree import on_disk
from reviewstate.snapshot.take import take_for_review
from reviewstate.store.db.database import Store
from reviewstate.system import clock


class Reviewed(NamedTuple):
    """The result of reviewing one open change."""

    session: str
    name: str | None
    outcome: Outcome

    @property
    def is_closed(self) -> bool:
        """Whether nothing more is owed for the change."""
        return self.outcome.owes_nothing

    def to_json(self) -> Object:
        """Return the result as the command prints it."""
        result = Checked(self.outcome).to_json()
        del result["action"]
        return {"session": self.session, "closed": self.is_closed, **result}


def review_now(store: Store, config: Config, change: OpenChange) -> Reviewed:
    """Review a change in its own workspace, whose settings `config` has, and log the result."""
    if not change.is_on_disk:
        places = list_names([place for place in change.places if place])
        outcome = Outcome(Reason.UNREVIEWED, detail=f"some of it is only on {places}")
        return Reviewed(change.session, change.name, outcome)
    started = clock.now()
    root = change.versions.root
    refuse_inside(root, store.path, config.path)
    require_reviewers(config)
    tree = on_disk(root, take_for_review(root, {}, filtered=False))
    result = review_again(store, config, change, tree)
    if suspects := _other_causes(store, change, result.outcome):
        detail = f"{result.outcome.reviewer} fails, perhaps for the work of {list_names(suspects)}"
        return Reviewed(change.session, change.name, Outcome(Reason.UNREVIEWED, detail=detail))
    record(store, change, result, started)
    return Reviewed(change.session, change.name, result.outcome)


def _other_causes(store: Store, change: OpenChange, outcome: Outcome) -> list[str]:
    """Name the sessions that may be why a check of the whole project has failed."""
    failures = {finding.fingerprint for finding in outcome.blocking if not finding.file}
    failures -= {finding.fingerprint for finding in change.findings}
    if not failures:
        return []
    rejected = [
        one_line(other.name or other.session)
        for other in open_changes(store, change.project, with_git=False)
        if any(finding.fingerprint in failures for finding in other.findings)
    ]
    return rejected or also_at_work(store, change.edits[0])
