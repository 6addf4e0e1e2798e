"""`reviewstate hook`: exits 0 with valid output or none, whatever it is given."""

import contextlib
import os
import select
import sys
import time
from typing import TYPE_CHECKING

from reviewstate.util import jsontext, limits
from reviewstate.util.errors import InputError

if TYPE_CHECKING:
    from reviewstate.hooks.call import HookResponse


_WHAT = "the hook's input"
_SECONDS = 1.0
_PAUSE = 0.02


def run_hook(args: list[str]) -> int:
    """Handle the event on stdin. The exit code is 0, unless a waiting hook wakes its session."""
    with contextlib.suppress(BaseException):
        return _run(_options(args))
    return 0


def _run(options: dict[str, str]) -> int:
    from reviewstate.config import paths
    from reviewstate.hosts.base import REVIEWER_VARIABLE
    from reviewstate.store import failures

    if os.environ.get(REVIEWER_VARIABLE):
        return 0
    database = paths.database_path(options.get("--db"))
    try:
        return _dispatch(options, database, paths.config_path(options.get("--fallback-config")))
    except Exception as error:
        failures.record(database, "hook", "", error)
        return 0


def _dispatch(options: dict[str, str], database: str, config: str) -> int:
    from reviewstate.hosts import load_host

    host = load_host(options.get("--host", ""))
    event = host.events.parse(read_payload())
    if event is None:
        return 0
    from reviewstate.hooks.handle import handle, wait, wake_with_mail

    def write(response: "HookResponse") -> None:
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


def read_payload() -> jsontext.Object:
    """Read stdin until it ends, pauses after a whole object, or has kept us waiting too long."""
    data = bytearray()
    deadline = time.monotonic() + _SECONDS
    while True:
        # What has arrived is read even after the deadline, which a busy machine can use up.
        left = max(0, deadline - time.monotonic())
        if not _input_comes(within=min(left, _PAUSE)):
            if data.rstrip().endswith(b"}"):
                with contextlib.suppress(InputError):
                    return jsontext.parse_object(bytes(data), _WHAT)
            if not _input_comes(within=left):
                break
        chunk = os.read(0, limits.MIB)
        if not chunk:
            break
        data += chunk
        if len(data) > limits.HOOK_PAYLOAD:
            raise limits.too_large(_WHAT, limits.HOOK_PAYLOAD)
    return jsontext.parse_object(bytes(data), _WHAT)


def _input_comes(within: float) -> bool:
    readable, _, _ = select.select([0], [], [], within)
    return bool(readable)
