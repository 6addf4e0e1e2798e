"""Connecting hosts. Every file is parsed before any is written, and only our entries change."""

import importlib.util
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from reviewstate.core.text.jsontext import Object, as_object, as_objects, as_text
from reviewstate.gate.reviewers import why_unusable
from reviewstate.hosts import NAMES, load_host
from reviewstate.hosts.base import Host
from reviewstate.mail.post import ASK_SECONDS
from reviewstate.store.db.database import Store
from reviewstate.system.config_files import load_config
from reviewstate.system.run import find_program
from reviewstate.upkeep.command_lines import SIGNATURE, Commands, compile_package
from reviewstate.upkeep.documents import Document

_SERVER = "reviewstate"


class Installation(NamedTuple):
    hosts: list[str]
    changed: list[str]
    steps: list[str]
    crontab: str | None


class _Documents(dict[str, Document]):
    def __missing__(self, path: str) -> Document:
        self[path] = Document(path)
        return self[path]

    def save(self, dry_run: bool) -> list[str]:
        changed = [document for document in self.values() if document.changed]
        for document in [] if dry_run else changed:
            document.save()
        return [document.path for document in changed]


def install(
    database: str, config_path: str, names: Sequence[str], reviewers: Sequence[str], dry_run: bool
) -> Installation:
    hosts = [load_host(name) for name in dict.fromkeys(names)] or _present_hosts()
    commands, documents = Commands(database, config_path), _Documents()
    has_mcp = importlib.util.find_spec("mcp") is not None
    for host in hosts:
        _set_hooks(documents[host.hooks_file()], wanted_hooks(host, commands))
        _set_server(documents[host.mcp_file()], host, commands.mcp() if has_mcp else None)
    steps = [host.after_install for host in hosts if host.after_install]
    if reviewers:
        steps += _check_reviewers(config_path, reviewers)
        documents[config_path].put("review", "reviewers", list(dict.fromkeys(reviewers)))
    elif not load_config(path=config_path).gate_is_on:
        steps.append("The review gate is off. To turn it on: reviewstate install --reviewer ruff")
    if not has_mcp:
        steps.append(
            "For Codex to send mail from its sandbox, add the [mcp] extra and install again."
        )
    if not dry_run:
        Store(database).close()
        compile_package()
    changed = documents.save(dry_run)
    return Installation([host.name for host in hosts], changed, steps, commands.crontab_line())


def uninstall(names: Sequence[str], dry_run: bool) -> Installation:
    hosts, documents = [load_host(name) for name in names or NAMES], _Documents()
    for host in hosts:
        _set_hooks(documents[host.hooks_file()], {})
        _set_server(documents[host.mcp_file()], host, None)
    steps = ["The database and the config are kept. Remove any crontab line for prune yourself."]
    return Installation([host.name for host in hosts], documents.save(dry_run), steps, None)


def wanted_hooks(host: Host, commands: Commands) -> dict[str, list[Object]]:
    """Our groups, by event."""
    wanted: dict[str, list[Object]] = {}
    for hook in host.hooks:
        group: Object = {"matcher": hook.matcher} if hook.matcher else {}
        wanted.setdefault(hook.event, []).append(group | {"hooks": [commands.handler(host, hook)]})
    return wanted


def installed_commands(host: Host) -> dict[str, list[str]]:
    """Our commands in the host's settings, by event."""
    found = {
        event: [
            h["command"] for group in as_objects(groups) for h in _handlers(group) if _is_ours(h)
        ]
        for event, groups in Document(host.hooks_file()).table("hooks").items()
    }
    return {event: commands for event, commands in found.items() if commands}


def _present_hosts() -> list[Host]:
    hosts = [load_host(name) for name in NAMES]
    return [
        host for host in hosts if os.path.isdir(host.home()) or find_program(host.name)
    ] or hosts


def _handlers(group: Any) -> list[Any]:
    handlers = as_object(group).get("hooks")
    return handlers if isinstance(handlers, list) else []


def _is_ours(handler: Any) -> bool:
    return SIGNATURE in as_text(as_object(handler).get("command"))


def _set_hooks(document: Document, wanted: dict[str, list[Object]]) -> None:
    for event in {**document.table("hooks"), **wanted}:
        groups = document.table("hooks").get(event, [])
        if not isinstance(groups, list):
            if event in wanted:
                raise document.refusal(f"its hooks.{event} is not a list")
            continue
        merged = _merged(groups, list(wanted.get(event, [])))
        if merged != groups:
            document.put("hooks", event, merged or None)


def _merged(groups: list[Any], ours: list[Object]) -> list[Any]:
    """Our groups keep their positions, because Codex's approval of a hook goes by position."""
    merged = []
    for group in groups:
        others = [handler for handler in _handlers(group) if not _is_ours(handler)]
        if len(others) == len(_handlers(group)):
            merged.append(group)
        elif others:
            merged.append(group | {"hooks": others})
        elif ours:
            merged.append(ours.pop(0))
    return merged + ours


def _set_server(document: Document, host: Host, argv: list[str] | None) -> None:
    table, entry = host.mcp_entry(argv or [""], ASK_SECONDS + 60)
    found = document.table(table).get(_SERVER)
    existing = as_object(found.unwrap() if hasattr(found, "unwrap") else found)
    if argv:  # what the user added to our entry, such as approvals, stays
        document.put(table, _SERVER, {**existing, **entry})
    elif "reviewstate" in str(existing.get("args")):
        document.put(table, _SERVER, None)


def _check_reviewers(config_path: str, names: Sequence[str]) -> list[str]:
    config = load_config(path=config_path)
    problems = {name: why_unusable(config, name) for name in names}
    return [f"Reviewer {name} cannot run yet: {why}." for name, why in problems.items() if why]
