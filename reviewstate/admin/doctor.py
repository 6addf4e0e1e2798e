"""Checking the whole installation. Nothing changes unless a fix is asked for."""

import contextlib
import os
from collections.abc import Iterator

from reviewstate.admin.doctor_store import Diagnosis, Status, check_store, ok
from reviewstate.admin.install import install
from reviewstate.admin.prune import Prune
from reviewstate.config import paths
from reviewstate.config.load import Config
from reviewstate.gate.trial import project_tree, try_out
from reviewstate.hosts import all_hosts
from reviewstate.hosts.base import Host
from reviewstate.hosts.install import Connection
from reviewstate.reviewers.spec import SELF, reviewer_named
from reviewstate.store import failures
from reviewstate.store.database import Store
from reviewstate.util import clock
from reviewstate.util.errors import Error, ToolError, describe
from reviewstate.util.run import environment, run
from reviewstate.util.strings import plural
from reviewstate.util.times import DAY

# One fix can uncover the next fault, as an upgrade does for the search index.
_FIX_ROUNDS = 2
_PRUNE_GRACE_DAYS = 14


def doctor(database: str, config: Config, fix: bool) -> list[Diagnosis]:
    """Run every check, after repairing what can be repaired if `fix` is set."""
    found = list(_diagnose(database, config))
    if not fix:
        return found
    # For each check that was repaired, what had been wrong.
    repaired: dict[str, str] = {}
    for _ in range(_FIX_ROUNDS):
        repairs = [(each, each.fix) for each in found if each.fix and each.check not in repaired]
        if not repairs:
            break
        for diagnosis, repair in repairs:
            repair()
            repaired[diagnosis.check] = diagnosis.detail
        found = list(_diagnose(database, config))
    return [_marked_if_fixed(diagnosis, repaired) for diagnosis in found]


def _marked_if_fixed(diagnosis: Diagnosis, repaired: dict[str, str]) -> Diagnosis:
    if diagnosis.check in repaired and diagnosis.status == "ok":
        return diagnosis._replace(status="fixed", detail=repaired[diagnosis.check])
    return diagnosis


def _diagnose(database: str, config: Config) -> Iterator[Diagnosis]:
    store = list(check_store(os.path.realpath(database)))
    yield from store
    if any(found.check == "schema" and found.status == "ok" for found in store):
        yield from _check_pruning(database, config)
    yield from _check_hosts(database, config)
    for problem in config.problems:
        yield Diagnosis(
            "config", "fault", problem, "Correct that file; `docs/config.md` lists the keys."
        )
    if not config.problems:
        yield ok("config", config.path)
    yield from _check_reviewers(config)
    yield _check_failures(database)


def _check_pruning(database: str, config: Config) -> Iterator[Diagnosis]:
    # What stops a prune, such as a bad config, is named by another check.
    with contextlib.suppress(Error), Store(database) as store:
        earlier_prune = Prune(
            store, config, older_than=None, include_unread=False, ago=_PRUNE_GRACE_DAYS * DAY
        )
        overdue = earlier_prune.predict()
        if not any(overdue.values()):
            yield ok("prune", "nothing is overdue")
            return
        records = plural(sum(overdue.values()), "record")
        detail = f"{records} expired over {_PRUNE_GRACE_DAYS} days ago"
        remedy = "Run `reviewstate prune`. `reviewstate install` says how to run it every night."
        yield Diagnosis("prune", "warning", detail, remedy)


def _check_hosts(database: str, config: Config) -> Iterator[Diagnosis]:
    hosts = [host for host in all_hosts() if os.path.isdir(host.home())]
    found = {host.name: _check_host(host, database, config) for host in hosts}
    # Leaving one host out is a choice; having none connected is a fault.
    status: Status = "warning" if any(found.values()) else "fault"
    for name, diagnosis in found.items():
        if diagnosis is None:
            remedy = f"Run `reviewstate install --host {name}`."
            yield Diagnosis(f"{name} hooks", status, "not installed", remedy)
        else:
            yield diagnosis
    if not hosts:
        yield Diagnosis("hooks", "warning", "no agent host was found", "Run `reviewstate install`.")


def _check_host(host: Host, database: str, config: Config) -> Diagnosis | None:
    """Check a host's hooks, or return None if they are not installed."""
    check = f"{host.name} hooks"
    try:
        connection = host.installer.diagnose()
    except (Error, OSError) as error:
        return Diagnosis(check, "fault", describe(error), "Then run `reviewstate install`.")
    if connection is None:
        return None
    if connection.switched_off:
        return Diagnosis(check, "fault", "all hooks are switched off", f"Edit {connection.path}.")
    problem = connection.problem
    for what, ours, used in (
        ("database", database, connection.databases),
        ("config", config.path, connection.configs),
    ):
        for other in used - {os.path.realpath(ours)}:
            # `--fix` leaves this alone: the hooks may be right, and ours only a copy.
            if os.path.exists(other):
                remedy = f"To use {ours} instead, run `reviewstate install --host {host.name}`."
                return Diagnosis(check, "fault", f"they use another {what}, {other}", remedy)
            problem = f"their {what} is gone"
    if problem is None:
        problem = _why_not_runnable(connection)
    if problem is None:
        return ok(check, connection.path)

    def reinstall() -> None:
        install(database, config.path, names=[host.name], reviewers=[], dry_run=False)

    remedy = f"Run `reviewstate install --host {host.name}`, or `reviewstate doctor --fix`."
    return Diagnosis(check, "fault", problem, remedy, reinstall)


def _why_not_runnable(connection: Connection) -> str | None:
    for program in connection.programs:
        try:
            result = run([*program, "--version"], "/", environment(), 30)
        except ToolError as error:
            return f"they cannot start: {error}"
        if result.code:
            return f"they cannot start ({result.complaint})"
    return None


def _check_reviewers(config: Config) -> Iterator[Diagnosis]:
    if not config.review.reviewers:
        yield ok("reviewers", "none, so the gate is off here")
    for name in config.review.reviewers:
        check = f"reviewer {name}"
        try:
            yield _check_reviewer(config, name)._replace(check=check)
        except (Error, OSError) as error:
            yield Diagnosis(
                check, "fault", describe(error), f"Install it, or correct {config.path}."
            )


def _check_reviewer(config: Config, name: str) -> Diagnosis:
    """Check a reviewer: by running it inside a project, and elsewhere by finding its program."""
    if name == SELF:
        return ok(name, "found")
    reviewer = reviewer_named(config, name)
    root = paths.workspace_root(paths.cwd() or "/")
    if not paths.is_checkout(root) and not config.trusts_project:
        reviewer.program()  # raises if it is not installed
        return ok(name, "found")
    if reviewer.lacks_trust:
        detail = "it is skipped here, because it runs a project's own code"
        return Diagnosis(name, "warning", detail, f"Run `reviewstate gate on {name}` to allow it.")
    trial = try_out(reviewer, project_tree(root))
    if trial.status == "broken":
        raise ToolError(trial.detail)
    if trial.status == "failing":
        return Diagnosis(name, "warning", trial.detail, "Fix that in the project.")
    return ok(name, trial.detail)


def _check_failures(database: str) -> Diagnosis:
    recent = failures.since(database, clock.now() - DAY)
    log = failures.log_path(database)
    if not recent:
        return ok("hook failures", "none in the last day")
    latest = f"the latest, in {recent[-1].during}: {recent[-1].error}"
    detail = f"{plural(len(recent), 'failure')} in the last day; {latest}"
    remedy = (
        f"Read {log}. If a session's last hook failed, `reviewstate import --from HOST` takes in "
        "what it missed. `reviewstate doctor --fix` then sets the log aside."
    )
    return Diagnosis(
        "hook failures", "fault", detail, remedy, lambda: os.replace(log, log + ".old")
    )
