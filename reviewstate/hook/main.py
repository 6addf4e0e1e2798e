"""`reviewstate hook`: exits 0 with valid output or none, whatever it is given."""

import contextlib
import json
import os
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from reviewstate.turn.response import Response

# The one exit code that is not 0: it makes Claude Code start a turn in an idle session.
_WAKE = 2


def run_hook(args: list[str]) -> int:
    with contextlib.suppress(BaseException):
        return _run(_options(args))
    return 0


def _run(options: dict[str, str]) -> int:
    from reviewstate.hosts.base import REVIEWER_VARIABLE
    from reviewstate.system import failures, paths

    if os.environ.get(REVIEWER_VARIABLE):
        return 0
    database = paths.database_path(options.get("--db"))
    try:
        return _dispatch(options, database, paths.config_path(options.get("--fallback-config")))
    except Exception as error:
        failures.record(database, "hook", "", error)
        return 0


def _dispatch(options: dict[str, str], database: str, config: str) -> int:
    from reviewstate.core.mail.framing import NUDGE
    from reviewstate.hook.payload import read_payload
    from reviewstate.hosts import load_host

    host = load_host(options.get("--host", ""))
    event = host.event(read_payload())
    if event is None:
        return 0
    from reviewstate.turn.handle import handle, wait

    if "--wait" not in options:
        handle(host, event, database, config, lambda response: _write(event.name, response))
        return 0
    if not wait(host, event, database, config):
        return 0
    os.write(2, NUDGE.encode())
    return _WAKE


def _options(args: list[str]) -> dict[str, str]:
    options, words = {}, iter(args)
    for word in words:
        name, equals, value = word.partition("=")
        if name in ("--db", "--host", "--fallback-config") and not equals:
            value = next(words, "")
        options[name] = value
    return options


def _write(event: str, response: "Response") -> None:
    """Only these keys: Codex drops a block that comes with one it does not know."""
    from reviewstate.core.text.strings import clean, cut
    from reviewstate.hosts.base import OUTPUT_BYTES

    output: dict[str, object] = {}
    if response.block:
        output |= {"decision": "block", "reason": clean(cut(response.block, OUTPUT_BYTES))}
    elif response.context:
        context = {"hookEventName": event, "additionalContext": clean(response.context)}
        output["hookSpecificOutput"] = context
    if response.notice:
        output["systemMessage"] = clean(cut(response.notice, OUTPUT_BYTES))
    if output:
        sys.stdout.buffer.write(json.dumps(output, ensure_ascii=False).encode() + b"\n")
        sys.stdout.buffer.flush()
