"""`reviewstate hook`: exits 0 with valid output or none, whatever it is given."""

import contextlib
import os
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from reviewstate.turn.response import Response


def run_hook(args: list[str]) -> int:
    """Handle the event on stdin. The exit code is 0, unless a waiting hook wakes its session."""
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
    from reviewstate.hook.payload import read_payload
    from reviewstate.hosts import load_host

    host = load_host(options.get("--host", ""))
    event = host.events.parse(read_payload())
    if event is None:
        return 0
    from reviewstate.turn.handle import handle, wait, wake_with_mail

    def write(response: "Response") -> None:
        output = host.events.render(
            event, context=response.context, block=response.block, notice=response.notice
        )
        if output:
            sys.stdout.buffer.write(output)
            sys.stdout.buffer.flush()

    if "--wait" not in options:
        handle(host, event, database, config, write)
    elif wait(host, event, database, config):
        if not host.waker.posts_mail:
            return host.waker.end_wait()
        wake_with_mail(host, event, database, config)
    return 0


def _options(args: list[str]) -> dict[str, str]:
    options = {}
    words = iter(args)
    for word in words:
        name, equals, value = word.partition("=")
        if name in ("--db", "--host", "--fallback-config") and not equals:
            value = next(words, "")
        options[name] = value
    return options
