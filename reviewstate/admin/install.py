"""`install` and `uninstall`: adding our hooks to each host's settings, and taking them out.

All of a host's files are parsed before any is written, so a malformed one changes nothing.
"""

import importlib.util
import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from reviewstate.admin import launchd
from reviewstate.admin.command_lines import compile_package, crontab_line, own_program
from reviewstate.config.load import load_config
from reviewstate.hosts import NAMES, all_hosts, load_host
from reviewstate.hosts.base import Host
from reviewstate.hosts.install import Installer, SettingsEdit, Setup
from reviewstate.mail.send import ASK_SECONDS
from reviewstate.reviewers.spec import why_unusable
from reviewstate.store.database import Store
from reviewstate.util import mounts
from reviewstate.util.documents import Document
from reviewstate.util.errors import InputError, describe
from reviewstate.util.run import find_program

_DEFAULT_HOSTS = ("claude", "codex", "gemini")
_NONE_WAS_FOUND = (
    f"No agent was found, so this is for {', '.join(_DEFAULT_HOSTS)}. "
    "Run it again once you have another, or name that with --host."
)


class Installation(NamedTuple):
    """What `install` or `uninstall` did, and what is left for the person to do."""

    hosts: list[str]
    changed: list[str]
    steps: list[str]
    crontab: str | None
    # Why each host that was left as it is could not be changed.
    skipped: dict[str, str]
    warnings: list[str]
    # Whether a launchd agent prunes every night.
    launchd: bool = False


def install(
    database: str,
    config_path: str,
    names: Sequence[str],
    reviewers: Sequence[str],
    dry_run: bool,
    with_launchd: bool = False,
) -> Installation:
    """Connect the named hosts, or else those that are found, and set the reviewers if given."""
    chosen = _chosen_hosts(names)
    hosts = chosen or [load_host(name) for name in _DEFAULT_HOSTS]
    setup = Setup(
        program=own_program(database),
        database=database,
        config=config_path,
        has_mcp=importlib.util.find_spec("mcp") is not None,
        mcp_seconds=ASK_SECONDS + 60,
    )
    by_host, skipped = _plan_edits(hosts, lambda installer: installer.install(setup))
    edits: list[SettingsEdit] = []
    steps = []
    if reviewers:
        steps += _check_reviewers(config_path, reviewers)
        config = Document(config_path)
        config.put("review", "reviewers", list(dict.fromkeys(reviewers)))
        edits.append(config)
    elif not load_config(path=config_path).gate_is_on:
        steps.append("To turn the review gate on, run this in a project: reviewstate gate on")
    if with_launchd:
        agent = launchd.agent_for(setup)
        if agent.changed:
            edits.append(agent)
            steps.append(agent.next_step)
    if not dry_run:
        Store(database).close()
        compile_package()
    changed = _save_hosts(by_host, skipped, dry_run) + _save(edits, dry_run)
    hosts = [host for host in hosts if host.name not in skipped]
    steps = [*(host.installer.next_step for host in hosts), *steps]
    if not chosen:
        steps.insert(0, _NONE_WAS_FOUND)
    if not setup.has_mcp:
        steps += [host.installer.without_mcp for host in hosts]
    return Installation(
        hosts=[host.name for host in hosts],
        changed=changed,
        steps=[step for step in steps if step],
        crontab=crontab_line(setup),
        skipped=skipped,
        warnings=_disk_warnings(database),
        launchd=with_launchd or launchd.is_set_up(setup),
    )


def uninstall(names: Sequence[str], dry_run: bool) -> Installation:
    """Disconnect the named hosts, or else all of them and the launchd agent."""
    hosts = [load_host(name) for name in dict.fromkeys(names or NAMES)]
    by_host, skipped = _plan_edits(hosts, lambda installer: installer.uninstall())
    changed = _save_hosts(by_host, skipped, dry_run)
    steps = ["The database and the config are kept. Remove any crontab line for prune yourself."]
    removal = launchd.AgentFile(None)
    if not names and removal.changed:
        changed += _save([removal], dry_run)
        steps.append(removal.next_step)
    return Installation(
        hosts=[host.name for host in hosts if host.name not in skipped],
        changed=changed,
        steps=steps,
        crontab=None,
        skipped=skipped,
        warnings=[],
    )


def _chosen_hosts(names: Sequence[str]) -> list[Host]:
    if names:
        return [load_host(name) for name in dict.fromkeys(names)]
    return [host for host in all_hosts() if os.path.isdir(host.home()) or find_program(host.name)]


def _plan_edits(
    hosts: list[Host], edits_of: Callable[[Installer], Sequence[SettingsEdit]]
) -> tuple[dict[str, Sequence[SettingsEdit]], dict[str, str]]:
    """Work out the edits to each host's settings, and why any host must be skipped."""
    edits = {}
    skipped = {}
    for host in hosts:
        try:
            edits[host.name] = edits_of(host.installer)
        except (InputError, OSError) as error:
            skipped[host.name] = describe(error)
    return edits, skipped


def _disk_warnings(database: str) -> list[str]:
    kind = mounts.file_system_of(os.path.realpath(database))
    if not mounts.is_unsafe_for_wal(kind):
        return []
    return [
        f"{database} is on {kind}, where SQLite can corrupt it. "
        "Set REVIEWSTATE_DB to a file on a local disk, and install again."
    ]


def _save_hosts(
    by_host: dict[str, Sequence[SettingsEdit]], skipped: dict[str, str], dry_run: bool
) -> list[str]:
    """Save each host's edits, and add those whose files cannot be written to `skipped`."""
    changed = []
    for name, edits in by_host.items():
        try:
            changed += _save(edits, dry_run)
        except OSError as error:
            skipped[name] = describe(error)
    return changed


def _save(edits: Sequence[SettingsEdit], dry_run: bool) -> list[str]:
    """Save the edits that change something, and return the paths of their files."""
    changed = {edit.path: edit for edit in edits if edit.changed}
    if not dry_run:
        for edit in changed.values():
            edit.save()
    return list(changed)


def _check_reviewers(config_path: str, names: Sequence[str]) -> list[str]:
    """Return a sentence for each of these reviewers that cannot run yet."""
    config = load_config(path=config_path)
    problems = {name: why_unusable(config, name) for name in names}
    return [f"Reviewer {name} cannot run yet: {why}." for name, why in problems.items() if why]
