"""How mail is shown to a model. The wording stays neutral: warnings make models refuse all mail."""

from reviewstate.core.records import USER, Envelope
from reviewstate.core.text.strings import MARK, byte_length, cut, one_line

NUDGE = f"{MARK} Mail has arrived for this session."
_SMALLEST_ROOM = 2000

_HOW_TO_ANSWER = {
    "request": "Your final answer in this turn is sent as the reply. To answer sooner: {reply}.",
    "ask": "The sender is waiting. Answer with {reply}; otherwise your final answer is the reply.",
    "message": "No answer is expected.",
    "reply": "No answer is expected.",
}


def frame(envelope: Envelope, sender_name: str | None, nonce: str, room: int) -> str:
    """Put one mail between a header and a closing line, in at most `room` bytes.

    `nonce` is drawn after the body was written, so the body cannot fake the closing line.
    """
    opening = "\n".join(_header(envelope, sender_name, nonce))
    closing = f"{MARK} End of mail {nonce}."
    marker = (
        f"\n[Cut here. The whole text: `reviewstate mail show {one_line(envelope.id)}`, "
        "or the reviewstate read tool with this id.]"
    )
    body = cut(envelope.body, room - byte_length(opening + closing) - 2, marker)
    return f"{opening}\n{body}\n{closing}"


def pack(mail: list[tuple[Envelope, str | None]], nonce: str, room: int) -> list[str]:
    """Frame the first envelopes that fit. Only the first is ever cut; the rest can wait."""
    frames: list[str] = []
    for envelope, name in mail:
        if not frames:
            text = frame(envelope, name, nonce, room)
        else:
            # With ample room, so that one which is too long is not cut to fit.
            text = frame(envelope, name, nonce, 2 * room + _SMALLEST_ROOM)
            if byte_length(text) > room:
                break
        frames.append(text)
        room -= byte_length(text) + 2
    return frames


def greeting(session_id: str, name: str | None) -> str:
    """Tell a session its own address, and how to reach the others."""
    return (
        f"{MARK} This session's mail address is {one_line(name or session_id, 80)} "
        f"(id {one_line(session_id)}). `reviewstate who` lists the other running agents, and "
        "`reviewstate mail send|ask --to NAME TEXT` or the reviewstate tools write to them."
    )


def _header(envelope: Envelope, sender_name: str | None, nonce: str) -> list[str]:
    mail_id = one_line(envelope.id)
    kind = f"Kind: {envelope.kind}"
    if envelope.status:
        kind += f", status {envelope.status}"
    reply = f"the reviewstate reply tool or `reviewstate mail reply {mail_id} TEXT`"
    lines = [
        f"{MARK} Mail {mail_id} from {_sender(envelope.sender, sender_name)}. {kind}.",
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
