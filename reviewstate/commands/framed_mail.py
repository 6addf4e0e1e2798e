"""Mail as a model reads it: framed, so that no body can pass for an instruction."""

from reviewstate.commands.context import Context
from reviewstate.core import limits
from reviewstate.core.errors import InputError
from reviewstate.core.records import Envelope
from reviewstate.mail.delivery import Delivery, framed, take_framed

_READ_BYTES = 32 * limits.KIB


def claim_unread(context: Context, session: str) -> Delivery:
    """Claim as much unread mail as fits in one response. The caller confirms it once it is out."""
    with context.open_store() as store, store.transaction() as tx:
        return take_framed(tx, tx.mail.mailbox(session), _READ_BYTES)


def whole_envelope(context: Context, session: str, mail_id: str) -> str:
    """Return the full text of an envelope that the session sent or received."""
    with context.open_store() as store, store.transaction() as tx:
        address = tx.mail.mailbox(session)
        envelope = tx.mail.show(mail_id)
        if address not in (envelope.to, envelope.sender):
            raise InputError(f"envelope {mail_id} is not this session's")
        return framed(tx, [envelope], 2 * limits.MAIL_BODY)[0]


def frame(context: Context, envelope: Envelope) -> str:
    """Return an envelope's text, cut to fit in one response."""
    with context.open_store() as store, store.read() as tx:
        return framed(tx, [envelope], _READ_BYTES)[0]
