"""Importing pi-session-mail's mailboxes: `<address>/{new,cur,sent}/*.json`."""

from pathlib import Path

from reviewstate.model.records import MAIL_KINDS, REPLY_STATUSES, USER, Envelope
from reviewstate.store.database import Store
from reviewstate.store.repositories.envelopes import quote_of
from reviewstate.store.repositories.sessions import blank_session
from reviewstate.store.transaction import Transaction
from reviewstate.transcripts.importing import ImportProgress
from reviewstate.util import clock, files, jsontext, limits
from reviewstate.util.errors import InputError, describe
from reviewstate.util.jsontext import as_count, as_text
from reviewstate.util.times import parse_time

_BATCH = 50


def import_pi_mail(store: Store, source: str, progress: ImportProgress) -> None:
    """Add the envelopes under `source` that the store lacks, and their sessions."""
    found: list[Path] = []
    for box in ("cur", "new", "sent"):
        found += Path(source).glob(f"*/{box}/*.json")
        found += Path(source).glob(f"{box}/*.json")
    if not found:
        raise InputError(f"{source} holds no mailbox like <address>/new/*.json")
    # Names start with the time of sending. The sort is stable, so the recipient's copy, which
    # knows whether it was read, comes before the sender's.
    found.sort(key=lambda path: path.name)
    for start in range(0, len(found), _BATCH):
        mail = []
        for path in found[start : start + _BATCH]:
            try:
                mail.append(_envelope(path))
            except (OSError, InputError) as error:
                progress.skip(str(path), 1, describe(error))
        with store.transaction() as tx:
            added = sum(_add(tx, envelope, progress) for envelope in mail)
        progress.add(added)


def _envelope(path: Path) -> Envelope:
    record = jsontext.parse_object(
        files.read_bytes(str(path), 8 * limits.MAIL_BODY), "the envelope"
    )
    mail_id = as_text(record.get("id"))
    sender = as_text(record.get("from"))
    to = as_text(record.get("to"))
    for key, value in (("id", mail_id), ("from", sender), ("to", to)):
        limits.check_identifier(f"the envelope's {key}", value)
    limits.check_text("the body", record.get("body"), limits.MAIL_BODY)
    sent_at = parse_time(record.get("ts"))
    if sent_at is None:
        raise InputError("the envelope's ts is not a time")
    given = record.get("in_reply_to")
    if not isinstance(given, list):
        given = [given]
    answers = [item for item in given if as_text(item)]
    kind = _kind(record.get("kind"), answers)
    status = ""
    if kind == "reply":
        status = record["status"] if record.get("status") in REPLY_STATUSES else "done"
    return Envelope(
        id=mail_id,
        sender=sender,
        to=to,
        kind=kind,
        hops=as_count(record.get("hops")) or 0,
        in_reply_to=answers,
        status=status,
        ts=sent_at,
        body=record["body"],
        urgent=kind != "reply",
        read_at=None if path.parent.name == "new" else sent_at,
    )


def _kind(given: object, answers: list[str]) -> str:
    if given in MAIL_KINDS:
        return str(given)
    if given:
        return "message"
    return "reply" if answers else "request"


def _add(tx: Transaction, mail: Envelope, progress: ImportProgress) -> bool:
    """Store an envelope and the sessions at both its ends, and tell whether it was new."""
    addresses = [address for address in (mail.sender, mail.to) if address != USER]
    for address in addresses:
        if not progress.admit(tx, blank_session(address, mail.ts)):
            return False
    questions = [found for found in map(tx.mail.find, mail.in_reply_to) if found]
    if questions:
        mail = mail._replace(quote=quote_of(questions))
    if not tx.mail.add(mail, imported_at=clock.now()):
        return False
    if mail.kind == "reply":
        tx.debts.link(mail)
    for address in addresses:
        tx.sessions.touch(address, mail.ts)
        tx.sessions.mark_imported(address)
    return True
