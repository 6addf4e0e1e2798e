"""The gate's commands."""

from reviewstate.commands.context import Context
from reviewstate.core.review.state import LoggedReview
from reviewstate.gate import baseline
from reviewstate.gate import check as checking
from reviewstate.mail.caller import require_person
from reviewstate.system import paths


def check(context: Context, *, base: str | None, staged: bool) -> checking.Checked:
    """Review the change in the working directory's checkout."""
    root = paths.workspace_root(paths.require_cwd())
    config = context.config()
    if not config.is_broken("review.reviewers"):  # that one is about to be raised
        for problem in config.problems:
            context.warn(problem)
    checked = checking.check(context.database(), config, root, base, staged)
    if checked.outcome.warning:
        context.warn(checked.outcome.warning)
    return checked


def waive(context: Context, session: str | None) -> LoggedReview:
    """Accept a session's change without a review. An agent may not."""
    with context.open_store() as store:
        require_person(store, "waive a review")
        return baseline.waive(store, context.config(), context.session(store, session))
