"""Connecting hosts. Every file is parsed before any is written."""

import importlib.util
import os
from collections.abc import Sequence
from typing import NamedTuple

from reviewstate.hosts import NAMES, all_hosts, load_host
from reviewstate.hosts.base import Host
from reviewstate.hosts.install import Edit, Setup
from reviewstate.mail.post import ASK_SECONDS
from reviewstate.reviewers.spec import why_unusable
from reviewstate.store.db.database import Store
from reviewstate.system.config_files import load_config
from reviewstate.system.documents import Document
from reviewstate.system.run import find_program
from reviewstate.upkeep.command_lines import compile_package, crontab_line, own_program

_WHEN_NONE_IS_FOUND = ("claude", "codex", "gemini")


class Installation(NamedTuple):
    """What `install` or `uninstall` did, and what is left for the person to do."""

    hosts: list[str]
    changed: list[str]
    steps: list[str]
    crontab: str | None


def install(
    database: str, config_path: str, names: Sequence[str], reviewers: Sequence[str], dry_run: bool
) -> Installation:
    """Connect the named hosts, or else those that are found, and set the reviewers if given."""
    hosts = _chosen_hosts(names)
    setup = Setup(
        program=own_program(database),
        database=database,
        config=config_path,
        has_mcp=importlib.util.find_spec("mcp") is not None,
        mcp_seconds=ASK_SECONDS + 60,
    )
    edits = [edit for host in hosts for edit in host.installer.install(setup)]
    steps = [host.installer.next_step for host in hosts]
    if reviewers:
        steps += _check_reviewers(config_path, reviewers)
        config = Document(config_path)
        config.put("review", "reviewers", list(dict.fromkeys(reviewers)))
        edits.append(config)
    elif not load_config(path=config_path).gate_is_on:
        steps.append("To turn the review gate on, run this in a project: reviewstate gate on")
    if not setup.has_mcp:
        steps += [host.installer.without_mcp for host in all_hosts()]
    if not dry_run:
        Store(database).close()
        compile_package()
    return Installation(
        hosts=[host.name for host in hosts],
        changed=_save(edits, dry_run),
        steps=[step for step in steps if step],
        crontab=crontab_line(setup),
    )


def uninstall(names: Sequence[str], dry_run: bool) -> Installation:
    """Disconnect the named hosts, or else all."""
    hosts = [load_host(name) for name in names or NAMES]
    edits = [edit for host in hosts for edit in host.installer.uninstall()]
    return Installation(
        hosts=[host.name for host in hosts],
        changed=_save(edits, dry_run),
        steps=["The database and the config are kept. Remove any crontab line for prune yourself."],
        crontab=None,
    )


def _chosen_hosts(names: Sequence[str]) -> list[Host]:
    if names:
        return [load_host(name) for name in dict.fromkeys(names)]
    found = [host for host in all_hosts() if os.path.isdir(host.home()) or find_program(host.name)]
    return found or [load_host(name) for name in _WHEN_NONE_IS_FOUND]


def _save(edits: Sequence[Edit], dry_run: bool) -> list[str]:
    changed = {edit.path: edit for edit in edits if edit.changed}
    if not dry_run:
        for edit in changed.values():
            edit.save()
    return list(changed)


def _check_reviewers(config_path: str, names: Sequence[str]) -> list[str]:
    config = load_config(path=config_path)
    problems = {name: why_unusable(config, name) for name in names}
    return [f"Reviewer {name} cannot run yet: {why}." for name, why in problems.items() if why]
