"""Checking the whole installation. Nothing changes unless a fix is asked for."""

import contextlib
import os
import shlex
from collections.abc import Iterator

from reviewstate.core.config.merged import Config
from reviewstate.core.errors import Error, InputError, ToolError, describe
from reviewstate.core.text.strings import plural
from reviewstate.core.times import DAY
from reviewstate.gate.reviewers import why_unusable
from reviewstate.hosts import NAMES, load_host
from reviewstate.hosts.base import Host
from reviewstate.system import clock, failures
from reviewstate.system.run import environment, run
from reviewstate.upkeep.diagnosis import Diagnosis, fixable, ok
from reviewstate.upkeep.doctor_store import check_store
from reviewstate.upkeep.documents import Document
from reviewstate.upkeep.install import install, installed_commands

# One fix can uncover the next fault, as an upgrade does for the search index.
_FIX_ROUNDS = 2


def doctor(database: str, config: Config, fix: bool) -> list[Diagnosis]:
    found = list(_diagnose(database, config))
    fixed: dict[str, str] = {}
    for _ in range(_FIX_ROUNDS if fix else 0):
        repairs = [(d, d.fix) for d in found if d.fix and d.check not in fixed]
        for diagnosis, repair in repairs:
            repair()
            fixed[diagnosis.check] = diagnosis.detail
        found = list(_diagnose(database, config)) if repairs else found
    return [
        d._replace(status="fixed", detail=fixed[d.check])
        if d.check in fixed and d.status == "ok"
        else d
        for d in found
    ]


def _diagnose(database: str, config: Config) -> Iterator[Diagnosis]:
    yield from check_store(os.path.realpath(database))
    yield from _hosts(database, config)
    for problem in config.problems:
        yield Diagnosis(
            "config", "fault", problem, "Correct that file; `docs/config.md` lists the keys."
        )
    if not config.problems:
        yield ok("config", config.path)
    yield from _reviewers(config)
    yield _failures(database)


def _hosts(database: str, config: Config) -> Iterator[Diagnosis]:
    hosts = [host for host in map(load_host, NAMES) if os.path.isdir(host.home())]
    found = {host.name: _host(host, database, config) for host in hosts}
    for name, diagnosis in found.items():
        # Leaving one host out is a choice; having none connected is a fault.
        status = "warning" if any(found.values()) else "fault"
        remedy = f"Run `reviewstate install --host {name}`."
        yield diagnosis or Diagnosis(f"{name} hooks", status, "not installed", remedy)
    if not hosts:
        yield Diagnosis("hooks", "warning", "no agent host was found", "Run `reviewstate install`.")


def _host(host: Host, database: str, config: Config) -> Diagnosis | None:
    check = f"{host.name} hooks"
    try:
        commands = installed_commands(host)
        settings = Document(host.hooks_file())
        if not commands:
            return None
        if (
            settings.data.get("disableAllHooks")
            or settings.table("hooksConfig").get("enabled") is False
        ):
            return Diagnosis(check, "fault", "all hooks are switched off", f"Edit {settings.path}.")
    except (Error, OSError) as error:
        return Diagnosis(check, "fault", describe(error), "Then run `reviewstate install`.")
    gone = None
    for what, flag, path in (
        ("database", "--db", database),
        ("config", "--fallback-config", config.path),
    ):
        others = _paths_after(flag, commands) - {os.path.realpath(path)}
        if other := next(filter(os.path.exists, others), None):  # perhaps ours is only a copy
            remedy = f"To use {path} instead, run `reviewstate install --host {host.name}`."
            return Diagnosis(check, "fault", f"they use another {what}, {other}", remedy)
        gone = f"their {what} is gone" if others else gone
    if problem := gone or _hook_problem(host, commands):
        return fixable(
            check, problem, lambda: install(database, config.path, [host.name], [], False)
        )
    return ok(check, host.hooks_file())


def _paths_after(flag: str, commands: dict[str, list[str]]) -> set[str]:
    used = set()
    for command in (command for found in commands.values() for command in found):
        with contextlib.suppress(ValueError, IndexError):
            words = shlex.split(command)
            used.add(os.path.realpath(words[words.index(flag) + 1]))
    return used


def _hook_problem(host: Host, commands: dict[str, list[str]]) -> str | None:
    events = [hook.event for hook in host.hooks]
    missing = [
        event
        for event in dict.fromkeys(events)
        if len(commands.get(event, [])) < events.count(event)
    ]
    if missing:
        return f"missing for {', '.join(missing)}"
    try:
        lines = [shlex.split(command) for found in commands.values() for command in found]
        programs = {tuple(w[w.index("-E") - 1 : w.index("hook", w.index("-m"))]) for w in lines}
    except (ValueError, IndexError):
        return "a command is not as `install` wrote it"
    return next(filter(None, map(_why_not_runnable, programs)), None)


def _why_not_runnable(program: tuple[str, ...]) -> str | None:
    try:
        result = run([*program, "--version"], "/", environment(), 30)
    except ToolError as error:
        return f"they cannot start: {error}"
    return f"they cannot start ({result.complaint})" if result.code else None


def _reviewers(config: Config) -> Iterator[Diagnosis]:
    if not config.review.reviewers:
        yield ok("reviewers", "none, so the gate is off")
    for name in config.review.reviewers:
        try:
            problem = why_unusable(config, name)
        except InputError as error:
            problem = str(error)
        remedy = f"Install it, or correct {config.path}."
        yield (
            Diagnosis(f"reviewer {name}", "fault", problem, remedy)
            if problem
            else ok(f"reviewer {name}", "found")
        )


def _failures(database: str) -> Diagnosis:
    recent, log = failures.since(database, clock.now() - DAY), failures.log_path(database)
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
