"""Comments on lines. They travel as one mail request, so delivery and the answer exist already."""

import re
from typing import NamedTuple

from reviewstate.model.records import USER, Envelope
from reviewstate.store.transaction import Transaction
from reviewstate.util import jsontext
from reviewstate.util.errors import InputError
from reviewstate.util.jsontext import as_count, as_objects, as_text
from reviewstate.util.markdown import fenced
from reviewstate.util.strings import one_line

_OPENING = "Comments on your change. Deal with each one, and say in your answer what you did."
_HEADING = r"(?m)^### (.+):(\d{1,9})( \(removed\))?\n(`{3,})text\n(.*)\n\4\n"
_MOST_THREADS = 20


class Comment(NamedTuple):
    """What the person says about one line."""

    path: str
    # In the old file if the line was removed.
    line: int
    is_removed: bool
    code: str
    text: str


class Thread(NamedTuple):
    """Comments that were sent together, and the agent's answer once it has come."""

    request: Envelope
    remark: str
    comments: list[Comment]
    answer: Envelope | None


def write_request(drafts: str, remark: str) -> str:
    """Make a request's body of the browser's comments, which are JSON, and a general remark."""
    parts = [remark.replace("\r\n", "\n").strip()]
    for draft in as_objects(jsontext.parse(drafts or "[]", "the comments")):
        text = as_text(draft.get("text")).strip()
        place = f"{one_line(as_text(draft.get('path')), 4096)}:{as_count(draft.get('line')) or 0}"
        removed = " (removed)" if draft.get("removed") else ""
        code = fenced(as_text(draft.get("code")).replace("\n", " "))
        if text:
            parts.append(f"### {place}{removed}\n{code}\n{text}")
    if not any(parts):
        raise InputError("there is no comment to send: write one first")
    return "\n\n".join(filter(None, [_OPENING, *parts]))


def threads(tx: Transaction, session_id: str) -> list[Thread]:
    """List the latest comments that were sent to a session, oldest first."""
    mail = tx.mail.of_session(session_id)
    answers = {asked: envelope for envelope in mail for asked in envelope.in_reply_to}
    requests = [each for each in mail if each.sender == USER and each.body.startswith(_OPENING)]
    return [_thread(request, answers.get(request.id)) for request in requests[-_MOST_THREADS:]]


def _thread(request: Envelope, answer: Envelope | None) -> Thread:
    remark, *fields = re.split(_HEADING, request.body.removeprefix(_OPENING))
    comments = []
    for start in range(0, len(fields), 6):
        path, line, removed, _, code, text = fields[start : start + 6]
        comments.append(Comment(path, int(line), bool(removed), code, text.strip()))
    return Thread(request, remark.strip(), comments, answer)
