"""Appending to a session's transcript."""

from collections.abc import Sequence

from reviewstate.context import Context
from reviewstate.model.records import Entry
from reviewstate.util.jsontext import Object


def append(
    context: Context,
    session: str | None,
    text: str,
    *,
    kind: str = "user",
    role: str | None = None,
    module: str | None = None,
    event: Object | None = None,
    handoff: Object | None = None,
    attachments: Sequence[str] = (),
) -> Entry:
    """Add an entry. One from the person also restarts the session's count of mail hops."""
    with context.open_store() as store:
        name = context.session(store, session)
        with store.transaction() as tx:
            entry = tx.chat.append(
                name,
                text,
                kind=kind,
                role=role,
                module=module,
                event=event,
                handoff=handoff,
                attachments=attachments,
            )
            hops = tx.presence.run(tx.sessions.show(name).id).hops
        if hops and kind == "user":
            # Finding the caller loads every host, which most entries can do without.
            from reviewstate.caller import reset_hops_for_person

            reset_hops_for_person(store, name)
    return entry
