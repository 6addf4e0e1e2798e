"""The gate's commands."""

import contextlib
from collections.abc import Iterator, Sequence

from reviewstate.changes.abandoned import record_hand_overs
from reviewstate.commands.context import Context
from reviewstate.commands.turns import recorder_of
from reviewstate.core.errors import Error, InputError, ToolError
from reviewstate.core.review.findings import Finding
from reviewstate.core.review.state import LoggedReview
from reviewstate.gate import check as checking
from reviewstate.gate import waive as waiving
from reviewstate.gate.on_request import Reviewed, review_now
from reviewstate.gate.open_changes import (
    OpenChange,
    open_changes,
    open_changes_anywhere,
    open_changes_of,
)
from reviewstate.gate.trust import refuse_inside
from reviewstate.hosts import all_hosts
from reviewstate.mail.caller import require_person
from reviewstate.store.db.database import Store
from reviewstate.system import paths
from reviewstate.system.config_files import load_config
from reviewstate.upkeep import switch


def check(
    context: Context, request: checking.Request, reviewers: Sequence[str] = ()
) -> checking.Checked:
    """Review the change in the working directory's checkout."""
    root = paths.workspace_root(paths.require_cwd())
    config = context.config()
    if reviewers:
        config = config.with_reviewers(reviewers)
    if not config.is_broken("review.reviewers"):  # that one is about to be raised
        for problem in config.problems:
            context.warn(problem)
    checked = checking.check(context.database(), config, root, request)
    if checked.outcome.warning:
        context.warn(checked.outcome.warning)
    return checked


def waive(context: Context, session: str | None) -> LoggedReview:
    """Accept a session's change without a review. An agent may not."""
    with context.open_store() as store:
        require_person(store, "waive a review")
        recorder = recorder_of(context, store, session)
        failing = _failing_checks(store, recorder.session)
        review = waiving.waive(recorder)
    for finding in failing:
        context.warn(
            f"while {finding.rule} fails, it blocks the next change too. To allow that failure: "
            f"reviewstate ledger dismiss {finding.id} --reason TEXT"
        )
    return review


def review(context: Context, session: str | None) -> list[Reviewed]:
    """Review this project's open changes now, or one session's. An agent may not."""
    reviewed = []
    with context.open_store() as store:
        require_person(store, "have an open change reviewed")
        for change in _open_here(context, store, session):
            config = load_config(change.versions.root, context.chosen_config)
            reviewed.append(review_now(store, config, change))
            if warning := reviewed[-1].outcome.warning:
                context.warn(warning)
    return reviewed


@contextlib.contextmanager
def show(context: Context, session: str | None) -> Iterator[list[OpenChange]]:
    """Yield this project's open changes, or one session's. Their diffs are read from the store."""
    with context.open_store() as store:
        yield _open_here(context, store, session)


def awaited_reviewers(context: Context, project: str) -> list[str]:
    """Name the reviewers that have yet to check an open change whose findings are all gone."""
    with context.open_store() as store:
        changes = list(open_changes(store, project, with_git=False))
    waiting = [change for change in changes if not change.is_finished and not change.findings]
    return sorted({name for change in waiting for name in change.unchecked_by})


def sessions_with_open_changes(context: Context) -> list[str]:
    """Name the sessions that have an open change in any project."""
    with context.open_store() as store:
        changes = list(open_changes_anywhere(store, with_git=False))
    names = [change.name or change.session for change in changes if not change.is_finished]
    return list(dict.fromkeys(names))


def turn_on(
    context: Context, reviewers: Sequence[str], commands: Sequence[str], dry_run: bool
) -> switch.Switched:
    """Give this project its reviewers, and trust it to run its own code. An agent may not."""
    root = _persons_project(context, "turn the gate on")
    switched = switch.switch_on(context.config(), root, reviewers, commands, dry_run)
    for trial in switched.trials:
        if trial.status != "ok":
            context.warn(f"{trial.name}: {trial.detail}")
    for name in switched.left_out:
        context.warn(
            f"{name} has settings here, but is not installed, so it is left out. "
            "To add it, install it and run `reviewstate gate on` again"
        )
    return switched


def turn_off(context: Context, reviewers: Sequence[str] = ()) -> switch.Switched:
    """Take these reviewers off this project, or else all. An agent may not."""
    root = _persons_project(context, "turn the gate off")
    return switch.switch_off(context.config(), root, reviewers)


def has_hooks() -> bool:
    """Tell whether any host is connected, without which only `check` uses the gate."""
    for host in all_hosts():
        with contextlib.suppress(Error, OSError):
            if host.installer.diagnose():
                return True
    return False


def _open_here(context: Context, store: Store, session: str | None) -> list[OpenChange]:
    record_hand_overs(store, context.config().path)
    if not session:
        changes = open_changes(store, paths.project_of(paths.require_cwd()))
        return [change for change in changes if not change.is_finished]
    return open_changes_of(store, context.session_id(store, session))


def _failing_checks(store: Store, session: str) -> list[Finding]:
    """List the standing findings that are in no file, and so are never old."""
    try:
        changes = open_changes_of(store, session)
    except (ToolError, OSError):  # a change that cannot be read can still be waived
        return []
    return [each for change in changes for each in change.findings if not each.file]


def _persons_project(context: Context, action: str) -> str:
    root = paths.workspace_root(paths.require_cwd())
    if not paths.is_checkout(root):
        raise InputError(f"{root} is not in a git repository: run this inside your project")
    refuse_inside(root, context.database(), context.config().path)
    with context.open_store() as store:
        require_person(store, action)
    return root
