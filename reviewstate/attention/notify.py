"""Notifying the person of each item once.

Whatever stores an item starts this module as a process of its own, so that no agent waits for a
notifier. `status --watch` and the page call it for deaths and silences, which nothing stores.
"""

import html
import json
import sys
import time
from collections.abc import Sequence

from reviewstate.attention.item import Item
from reviewstate.attention.queue import needs_you, topic
from reviewstate.config.load import Config, load_config
from reviewstate.model.attention import Need
from reviewstate.secrets.scan import redact
from reviewstate.store import failures
from reviewstate.store.database import Store
from reviewstate.util import clock
from reviewstate.util.errors import ToolError
from reviewstate.util.run import environment, require_program, run
from reviewstate.util.times import SECOND

_NOTIFIER_SECONDS = 30
# Another hook or a rule may answer a prompt at once, and then nobody is needed.
_PROMPT_GRACE = SECOND
# The texts are arguments of the script, and never a part of it.
_APPLESCRIPT = (
    "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"
)


def unannounced(store: Store, items: Sequence[Item]) -> list[Item]:
    """Pick the items that the person is still to be notified of."""
    waiting = [item for item in items if item.kind is not Need.SILENCED]
    with store.read() as tx:
        return [
            item
            for item in waiting
            if not tx.notices.has_come_up(item.session.id, topic("notified", item))
        ]


def notify_of_new_items(store: Store, config: Config) -> None:
    """Notify of all that is new. A notifier that fails is logged, and not tried again."""
    items = unannounced(store, needs_you(store, config))
    prompted_at = max((item.since for item in items if item.kind is Need.PERMISSION), default=0)
    if clock.now() - prompted_at < _PROMPT_GRACE:
        time.sleep(_PROMPT_GRACE / SECOND)
        items = unannounced(store, needs_you(store, config))
    for item in items:
        with store.transaction() as tx:
            is_ours = tx.notices.is_new(item.session.id, topic("notified", item))
        if is_ours:
            _notify(store, config, item._replace(text=redact(item.text)))


def _notify(store: Store, config: Config, item: Item) -> None:
    notifiers: list[tuple[Sequence[str], str]] = []
    if config.notify.desktop:
        notifiers.append((_desktop_command(item), ""))
    if config.notify.command:
        notifiers.append((config.notify.command, json.dumps(item.to_json()) + "\n"))
    for (program, *arguments), stdin in notifiers:
        try:
            argv = [require_program(program), *arguments]
            result = run(argv, "/", environment(), _NOTIFIER_SECONDS, stdin.encode())
            if result.code:
                raise ToolError(f"{program} failed: {result.complaint}")
        except ToolError as error:
            failures.record(store.path, "notification", "", error)


def _desktop_command(item: Item) -> list[str]:
    title = f"reviewstate: {item.name} ({item.kind})"
    if sys.platform == "darwin":
        return ["osascript", "-e", _APPLESCRIPT, title, item.text]
    # notify-send reads backslash escapes in the body, and desktops read markup in it.
    body = html.escape(item.text, quote=False).replace("\\", "\\\\")
    return ["notify-send", "--app-name=reviewstate", "--", title, body]


def _main(database: str, config_path: str) -> None:
    try:
        with Store(database) as store:
            notify_of_new_items(store, load_config(path=config_path))
    except Exception as error:
        failures.record(database, "notification", "", error)


if __name__ == "__main__":
    _main(*sys.argv[1:])
