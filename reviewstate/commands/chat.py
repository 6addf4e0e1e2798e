"""Appending to and reading a session's transcript."""

from collections.abc import Generator, Iterable, Sequence

from reviewstate.commands.context import Context
from reviewstate.core.records import Entry
from reviewstate.core.text.jsontext import Object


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
            from reviewstate.mail.caller import reset_hops_for_person

            reset_hops_for_person(store, name)
    return entry


def entries(
    context: Context, session: str | None, *, after: int = 0, follow: bool = False
) -> Generator[Entry, None, None]:
    """Yield the entries after a sequence number, and with `follow` those still to come."""
    from reviewstate.history import transcript

    with context.open_store() as store:
        session_id = context.session_id(store, session)
        if follow:
            yield from transcript.follow(store, session_id, after)
        else:
            yield from transcript.entries(store, session_id, after)


def with_asides(
    context: Context, session: str | None, entries: Iterable[Entry], *, after: int, to_the_end: bool
) -> Generator[Entry, None, None]:
    """Yield the entries with the gate's decisions and the mail that was read among them."""
    from reviewstate.history import asides

    with context.open_store() as store:
        session_id = context.session_id(store, session)
        yield from asides.with_asides(store, session_id, entries, after, to_the_end)
