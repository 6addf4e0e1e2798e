"""Waking an idle Codex session. Claude's waiter wakes its own, and Gemini has no way."""

import contextlib
from collections.abc import Iterable

from reviewstate.core.config.merged import Config
from reviewstate.core.errors import Error, ToolError
from reviewstate.core.mail.framing import NUDGE
from reviewstate.core.records import Envelope, Presence
from reviewstate.store.db.database import Store
from reviewstate.system import failures, process

_SECONDS = 5


def wake(store: Store, config: Config, mail: Iterable[Envelope]) -> None:
    """The mail is committed already, so a failure here is logged and only delays it."""
    for address in {envelope.to for envelope in mail if envelope.urgent and config.mail.wake}:
        try:
            _wake(store, address)
        except (Error, OSError) as error:
            failures.record(store.path, "wake", "", error)


def _wake(store: Store, address: str) -> None:
    with store.read() as tx:
        presence = tx.presence.running(address)
        if not (presence and presence.host == "codex" and presence.state == "idle"):
            return
        if not tx.inbox.has_urgent(address):
            return
    with store.transaction() as tx:
        if not tx.presence.set_nudged(address, True):
            return
    try:
        _queue(presence)
    except ToolError:
        with contextlib.suppress(Error), store.transaction() as tx:
            tx.presence.set_nudged(address, False)
        raise


def _queue(presence: Presence) -> None:
    from reviewstate.system.run import environment, find_program, require_program, run

    # An MCP server's PATH may lack the codex that the session itself was started from.
    started_as = process.arguments(process.pid_of(presence.process))[0]
    program = find_program("codex") or require_program(
        started_as if started_as.endswith("/codex") else "codex"
    )
    argv = [program, "queue", "--thread", presence.id, "--message", NUDGE]
    result = run(argv, "/", environment(CODEX_HOME=presence.home or ""), _SECONDS)
    if result.code:
        raise ToolError(f"codex queue failed ({result.complaint})")
