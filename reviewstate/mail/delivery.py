"""Handing mail to an agent, framed so that no body can pass for an instruction."""

import contextlib
import os
from collections.abc import Iterator
from typing import NamedTuple

from reviewstate.mail.presence import close_dead
from reviewstate.model.records import MESSAGE_PREFIX, USER, Envelope
from reviewstate.store.database import Store
from reviewstate.store.transaction import Transaction
from reviewstate.util.errors import Error
from reviewstate.util.strings import byte_length, cut, one_line

# How many envelopes are read at a time. It is more than could fit in any host's limit.
_CANDIDATES = 60

_SMALLEST_BUDGET = 2000

_HOW_TO_ANSWER = {
    "request": "Your final answer in this turn is sent as the reply. To answer sooner: {reply}.",
    "ask": "The sender is waiting. Answer with {reply}; otherwise your final answer is the reply.",
    "message": "No answer is expected.",
    "reply": "No answer is expected.",
}


class Delivery(NamedTuple):
    """Claimed mail, and the text that shows it to a model."""

    text: str
    mail: list[Envelope]


def take_framed(tx: Transaction, address: str, byte_budget: int) -> Delivery:
    """Claim as much mail as fits in `byte_budget` bytes, framed for a model."""
    close_dead(tx, tx.debts.debtors(address))
    mail = tx.inbox.available(address, _CANDIDATES)
    frames = framed(tx, mail, byte_budget)
    fitting = mail[: len(frames)]
    tx.inbox.claim(fitting)
    return Delivery("\n\n".join(frames), fitting)


def framed(tx: Transaction, mail: list[Envelope], byte_budget: int) -> list[str]:
    """Frame as much of this mail as fits in `byte_budget` bytes, one text for each."""
    named = []
    for envelope in mail:
        sender = tx.sessions.find(envelope.sender)
        named.append((envelope, sender.name if sender else None))
    return _frame_what_fits(named, os.urandom(6).hex(), byte_budget)


def take(store: Store, address: str, limit: int | None = None) -> list[Envelope]:
    """Claim the unread mail of this address."""
    with store.transaction() as tx:
        address = tx.mail.mailbox(address)
        close_dead(tx, tx.debts.debtors(address))
        mail = tx.inbox.available(address, limit)
        tx.inbox.claim(mail)
    return mail


def confirm(store: Store, mail: list[Envelope], counts_hop: bool = True) -> None:
    """Mark claimed mail as read. With `counts_hop`, urgent mail adds to the reader's hop count."""
    if mail:
        with store.transaction() as tx:
            tx.inbox.mark_read(mail, counts_hop)


@contextlib.contextmanager
def showing(store: Store, mail: list[Envelope], counts_hop: bool = True) -> Iterator[None]:
    """Write claimed mail out inside this block. If that fails, the mail comes again."""
    try:
        yield
    except BaseException:
        if mail:
            with contextlib.suppress(Error), store.transaction() as tx:
                tx.inbox.release(mail)
        raise
    confirm(store, mail, counts_hop)


def greeting(session_id: str, name: str | None) -> str:
    """Tell a session its own address, and how to reach the others."""
    return (
        f"{MESSAGE_PREFIX} This session's mail address is {one_line(name or session_id, 80)} "
        f"(id {one_line(session_id)}). `reviewstate who` lists the other running agents, and "
        "`reviewstate mail send|ask --to NAME TEXT` or the reviewstate tools write to them."
    )


def _frame_what_fits(
    mail: list[tuple[Envelope, str | None]], nonce: str, byte_budget: int
) -> list[str]:
    """Frame the first envelopes that fit. Only the first is ever cut; the rest can wait."""
    frames: list[str] = []
    for envelope, name in mail:
        if not frames:
            text = _frame(envelope, name, nonce, byte_budget)
        else:
            # Framed with a larger budget, so that one which is too long is seen to be, not cut.
            text = _frame(envelope, name, nonce, 2 * byte_budget + _SMALLEST_BUDGET)
            if byte_length(text) > byte_budget:
                break
        frames.append(text)
        byte_budget -= byte_length(text) + 2
    return frames


def _frame(envelope: Envelope, sender_name: str | None, nonce: str, byte_budget: int) -> str:
    """Put one mail between a header and a closing line, in at most `byte_budget` bytes.

    `nonce` is drawn after the body was written, so the body cannot fake the closing line.
    """
    opening = "\n".join(_header(envelope, sender_name, nonce))
    closing = f"{MESSAGE_PREFIX} End of mail {nonce}."
    marker = (
        f"\n[Cut here. The whole text: `reviewstate mail show {one_line(envelope.id)}`, "
        "or the reviewstate read tool with this id.]"
    )
    body = cut(envelope.body, byte_budget - byte_length(opening + closing) - 2, marker)
    return f"{opening}\n{body}\n{closing}"


def _header(envelope: Envelope, sender_name: str | None, nonce: str) -> list[str]:
    mail_id = one_line(envelope.id)
    kind = f"Kind: {envelope.kind}"
    if envelope.status:
        kind += f", status {envelope.status}"
    reply = f"the reviewstate reply tool or `reviewstate mail reply {mail_id} TEXT`"
    lines = [
        f"{MESSAGE_PREFIX} Mail {mail_id} from {_sender(envelope.sender, sender_name)}. {kind}.",
        _HOW_TO_ANSWER[envelope.kind].format(reply=reply),
    ]
    if envelope.quote:
        lines.append("It answers what you sent:")
        lines += [f"> {line}" for line in envelope.quote.splitlines()]
    lines.append(f"The text follows, up to the line with {nonce}.")
    return lines


def _sender(address: str, name: str | None) -> str:
    if address == USER:
        return "user (the person)"
    if name:
        return f"session {one_line(name, 80)} ({one_line(address)})"
    return f"session {one_line(address)}"
