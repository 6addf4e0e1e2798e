"""The gate's commands."""

import contextlib
from collections.abc import Iterator, Sequence

from reviewstate.commands.context import Context
from reviewstate.commands.turns import recorder_of
from reviewstate.core.errors import Error, InputError
from reviewstate.core.review.state import LoggedReview
from reviewstate.gate import check as checking
from reviewstate.gate import waive as waiving
from reviewstate.gate.open_changes import OpenChange, open_changes, open_changes_anywhere
from reviewstate.gate.trust import refuse_inside
from reviewstate.hosts import all_hosts
from reviewstate.mail.caller import require_person
from reviewstate.system import paths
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
        return waiving.waive(recorder_of(context, store, session))


@contextlib.contextmanager
def show(context: Context, session: str | None) -> Iterator[list[OpenChange]]:
    """Yield this project's open changes, or one session's. Their diffs are read from the store."""
    project = paths.project_of(paths.require_cwd())
    with context.open_store() as store:
        session_id = session and context.session_id(store, session)
        if session_id:
            with store.read() as tx:
                project = next((e.project for e in tx.turns.open_edits(session_id)), project)
        changes = [change for change in open_changes(store, project) if not change.is_finished]
        yield [change for change in changes if session_id in (None, change.session)]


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


def _persons_project(context: Context, action: str) -> str:
    root = paths.workspace_root(paths.require_cwd())
    if not paths.is_checkout(root):
        raise InputError(f"{root} is not in a git repository: run this inside your project")
    refuse_inside(root, context.database(), context.config().path)
    with context.open_store() as store:
        require_person(store, action)
    return root
