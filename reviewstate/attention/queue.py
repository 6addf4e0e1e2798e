"""The queue of what needs the person, which `status`, the pages and notifications all read.

Each item is worked out from its cause, and so goes when that does. The modules that look at files
are imported only if the store has something for them, since a shell prompt may be waiting.
"""

from collections.abc import Iterator

from reviewstate.attention.agents import halted_agents, look_at_transcripts
from reviewstate.attention.item import LISTED_FOR, Item, command
from reviewstate.caller import require_person
from reviewstate.config.load import Config
from reviewstate.context import Context
from reviewstate.hosts import NAMES, load_host
from reviewstate.model.attention import Need
from reviewstate.model.records import USER
from reviewstate.store.database import Store
from reviewstate.store.repositories.presence import is_running
from reviewstate.store.repositories.sessions import Selection
from reviewstate.store.transaction import Transaction
from reviewstate.util import clock
from reviewstate.util.errors import Error
from reviewstate.util.strings import one_line

_BY_URGENCY = list(Need)


def needs_you(store: Store, config: Config, quick: bool = False) -> list[Item]:
    """List what needs the person in any project: by urgency, and then the longest wait first.

    `quick` leaves out weakened checks, for which nobody waits, and reads only the transcripts of
    agents that seem to have halted.
    """
    look_at_transcripts(store, config, of_all_busy=not quick)
    items = list(_from_files(store, config, quick))
    with store.read() as tx:
        items += [*halted_agents(tx, config), *_requests(tx), *_approvals(tx)]
        items = [item for item in items if not _is_put_aside(tx, item)]
    return sorted(items, key=lambda item: (_BY_URGENCY.index(item.kind), item.since))


def clear(context: Context, session: str, only: str | None = None) -> list[Item]:
    """Take a session's items off the queue, or the one with this `id`, and return them."""
    with context.open_store() as store:
        require_person(store, "clear what needs them", may_name_session=True)
        session_id = context.session_id(store, session)
        own = [item for item in needs_you(store, context.config()) if item.session.id == session_id]
        cleared = [item for item in own if only in (None, item.id)]
        with store.transaction() as tx:
            for item in cleared:
                tx.notices.is_new(session_id, topic("seen", item))
    return cleared


def topic(what: str, item: Item) -> str:
    """Name the notice that records that something was done about an item."""
    return f"{what} {item.id}"


def blind_spots(store: Store) -> list[str]:
    """Say in which ways the running agents could be waiting without the queue showing it."""
    with store.read() as tx:
        in_use = {presence.host for presence in tx.presence.all() if is_running(presence)}
    spots = []
    for host in [load_host(name) for name in NAMES if name in in_use]:
        if host.unreported_waits:
            spots.append(f"{host.name}: {host.unreported_waits}")
        try:
            connection = host.installer.diagnose()
        except (Error, OSError):
            connection = None
        if connection is None or connection.problem:
            spots.append(f"{host.name}: prompts and errors, until you run `reviewstate install`")
    return spots


def _from_files(store: Store, config: Config, quick: bool) -> Iterator[Item]:
    """Yield the items that depend on what is on disk."""
    with store.read() as tx:
        may_be_open = bool(tx.overview.blocked() or tx.turns.projects_with_open_edits())
        shared = tx.turns.of_shared_files(clock.now() - LISTED_FOR)
        running = {presence.id for presence in tx.presence.all()}
    if may_be_open:
        from reviewstate.attention.open_changes import open_change_items

        yield from open_change_items(store, config)
    has_worktrees = any(edit.root != edit.project for edit in shared)
    if has_worktrees or len(running & {edit.session for edit in shared}) > 1:
        from reviewstate.attention.conflicts import conflict_items

        yield from conflict_items(store, shared)
    if not quick:
        from reviewstate.attention.silenced import silenced_items

        yield from silenced_items(store)


def _requests(tx: Transaction) -> Iterator[Item]:
    for envelope in tx.mail.unanswered(USER):
        sender = tx.sessions.find(envelope.sender)
        if sender:
            text = one_line(envelope.body, 300)
            remedy = command("mail", "reply", envelope.id, "ANSWER")
            yield Item(sender, Need.REQUEST, envelope.ts, text, remedy, key=envelope.id)


def _approvals(tx: Transaction) -> Iterator[Item]:
    for session in tx.sessions.selected(Selection(state="awaiting-approval")):
        yield Item(
            session,
            Need.APPROVAL,
            since=session.updated_at,
            text=one_line(f"Its draft awaits your approval. {session.title}", 300),
            command=command("module", "approve", "--session", session.id),
            key=str(tx.chat.last_decision(session.id)),
        )


def _is_put_aside(tx: Transaction, item: Item) -> bool:
    session = item.session
    if session.state == "deleted":
        return True
    if session.archived_at and session.archived_at >= item.since:
        return item.kind is not Need.OPEN_CHANGE  # its files are still there
    return tx.notices.has_come_up(session.id, topic("seen", item))
