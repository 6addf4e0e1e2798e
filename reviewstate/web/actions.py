"""What the person can do on the page. Each action calls the function behind its command.

An action returns the address to go on to, and `preview` shows first what it will do.
"""

from collections.abc import Callable

from reviewstate.attention import queue
from reviewstate.config.load import load_config
from reviewstate.context import Context
from reviewstate.findings.finding import from_log
from reviewstate.gate import commands
from reviewstate.gate.open_changes import open_changes_of
from reviewstate.mail import send
from reviewstate.model.gate import Reason
from reviewstate.model.records import USER
from reviewstate.records import ledger
from reviewstate.reports.html import diffs
from reviewstate.turns.diff import redact_hunks
from reviewstate.turns.undo import UndoRequest
from reviewstate.util.errors import InputError, RefusedError, require_choice
from reviewstate.util.jsontext import Object
from reviewstate.vcs.patch import data_of
from reviewstate.web.addresses import Parameters, address, number, required
from reviewstate.web.comments import write_request

# What the next screen says, by the `done` in its address.
NOTICES = {
    "cleared": "Taken off the queue.",
    "answered": "Your answer was sent.",
    "commented": "Your comments were sent.",
    "dismissed": "The finding is dismissed.",
    "waived": "The change is waived.",
    "closed": "The review has closed the change.",
    "still-open": "The change was reviewed, and stays open.",
    "undone": "Undone. The undo is a turn of its own, so it can be undone too.",
}


def preview(context: Context, parameters: Parameters) -> Object:
    """Say what an action would do, without doing it."""
    action = required(parameters, "action")
    require_choice("the action", action, tuple(_PREVIEWS))
    with context.open_store() as store, store.read() as tx:
        session = tx.sessions.living(required(parameters, "id"))
    values = {"action": action, "session": session, "turn": number(parameters, "turn")}
    return values | _PREVIEWS[action](context, session.id, parameters)


def _preview_open_change(context: Context, session_id: str, _: Parameters) -> Object:
    with context.open_store() as store:
        changes = open_changes_of(store, session_id)
        files = [path for change in changes for path in change.files]
    configs = [load_config(change.versions.root, context.chosen_config) for change in changes]
    return {
        "files": files,
        "findings": [finding for change in changes for finding in change.findings],
        "reviewers": sorted({name for config in configs for name in config.review.reviewers}),
        "last_edit": _last_open_edit(context, session_id),
    }


def _preview_dismissal(context: Context, session_id: str, parameters: Parameters) -> Object:
    with context.open_store() as store, store.read() as tx:
        reviews = tx.gates.reviews(session_id)
    for finding in (from_log(each) for review in reviews for each in review.findings):
        if finding.fingerprint == parameters.get("finding"):
            return {"finding": finding}
    raise InputError("no review of this session has had that finding")


def _preview_undo(context: Context, session_id: str, parameters: Parameters) -> Object:
    request = _undo_request(parameters)._replace(dry_run=True)
    undone = commands.undo(context, session_id, request)
    redacted = [
        redact_hunks(change, [data_of(change.old), data_of(change.new)])
        for change in undone.uncertain_changes
    ]
    uncertain = diffs.diff_of(diffs.LineBudget().fit(redacted))
    return {"request": request, "undone": undone, "uncertain": uncertain}


def _clear(context: Context, parameters: Parameters) -> str:
    queue.clear(context, required(parameters, "id"), required(parameters, "item"))
    return address("/", done="cleared")


def _reply(context: Context, parameters: Parameters) -> str:
    send.reply(context, [required(parameters, "mail")], body=_text(parameters), sender=USER)
    return address("/", done="answered")


def _answer(context: Context, parameters: Parameters) -> str:
    send.send(context, to=[required(parameters, "id")], body=_text(parameters), sender=USER)
    return address("/", done="answered")


def _comment(context: Context, parameters: Parameters) -> str:
    body = write_request(parameters.get("comments", ""), parameters.get("text", ""))
    send.send(context, to=[required(parameters, "id")], body=body, kind="request", sender=USER)
    return _back_to_change(parameters, "commented")


def _dismiss(context: Context, parameters: Parameters) -> str:
    finding, session = required(parameters, "finding"), required(parameters, "id")
    ledger.dismiss(context, finding, _text(parameters), session=session)
    return _back_to_change(parameters, "dismissed")


def _waive(context: Context, parameters: Parameters) -> str:
    session = required(parameters, "id")
    if parameters.get("last_edit", "") != _last_open_edit(context, session):
        raise RefusedError("the change has grown since you looked at it: look again")
    if commands.waive(context, session).reason != Reason.WAIVED:
        raise RefusedError("nothing was waived: this session has no open change")
    return _back_to_change(parameters, "waived")


def _review(context: Context, parameters: Parameters) -> str:
    reviewed = commands.review(context, required(parameters, "id"))
    for each in reviewed:
        if not each.is_closed and not each.outcome.blocking:
            cause = each.outcome.detail or "not every reviewer has checked it"
            raise RefusedError(f"the change stays open: {cause}")
    is_closed = all(each.is_closed for each in reviewed)
    return _back_to_change(parameters, "closed" if is_closed else "still-open")


def _undo(context: Context, parameters: Parameters) -> str:
    undone = commands.undo(context, required(parameters, "id"), _undo_request(parameters))
    if undone.is_refused or not undone.files:
        raise RefusedError("nothing was undone, since the files have changed: look again")
    return _back_to_change(parameters, "undone")


def _undo_request(parameters: Parameters) -> UndoRequest:
    """Take back the turn in the address, or with `since_turn` that one and all later ones."""
    since_turn = number(parameters, "since_turn")
    turn = since_turn or number(parameters, "turn")
    if turn is None:
        raise InputError("this address lacks its `turn`")
    return UndoRequest(turn, and_later=bool(since_turn), everything="all" in parameters)


def _last_open_edit(context: Context, session: str) -> str:
    with context.open_store() as store, store.read() as tx:
        edits = tx.turns.open_edits(tx.sessions.show(session).id)
    return edits[-1].id if edits else ""


def _text(parameters: Parameters) -> str:
    return parameters.get("text", "").replace("\r\n", "\n")


def _back_to_change(parameters: Parameters, done: str) -> str:
    return address("/change", id=parameters["id"], turn=number(parameters, "turn"), done=done)


_PREVIEWS: dict[str, Callable[[Context, str, Parameters], Object]] = {
    "dismiss": _preview_dismissal,
    "waive": _preview_open_change,
    "review": _preview_open_change,
    "undo": _preview_undo,
}
ACTIONS: dict[str, Callable[[Context, Parameters], str]] = {
    "clear": _clear,
    "reply": _reply,
    "answer": _answer,
    "comment": _comment,
    "dismiss": _dismiss,
    "waive": _waive,
    "review": _review,
    "undo": _undo,
}
