"""Which replies a finished run owes, and what they say."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

_NOTES = {
    "unseen": "This was taken from the mailbox but never shown to the agent. Send it again.",
    "took_over": "The run that read this was stopped, and a later run took over. Its answer:",
    "stopped": "The run was stopped before it finished.",
    "errored": "The run ended with an error.",
}
_NO_ANSWER = "(The run ended with no answer.)"


class Reply(NamedTuple):
    to: str
    ids: list[str]
    status: str
    note: str | None
    text: str | None


class Settlement(NamedTuple):
    replies: list[Reply]
    held: list[str]


def settle(
    requests: Mapping[str, Sequence[str]],
    asks: Mapping[str, Sequence[str]],
    seen: Collection[str],
    held: Collection[str],
    end: str,
    answer: str | None,
) -> Settlement:
    """`requests` and `asks` map each sender to the ids that the run took and has not answered."""
    text = "answer" if answer else "no_answer" if end == "done" else None
    note = {"done": None, "stopped": "stopped", "failed": "errored"}[end]
    replies, holding = [], []
    for sender, ids in requests.items():
        earlier = [i for i in ids if i in held]
        read = [i for i in ids if i in seen and i not in held]
        if end == "stopped":
            holding += [i for i in ids if i in seen or i in held]
        else:
            replies.append(Reply(sender, read, end, note, text))
        if end == "done":
            replies.append(Reply(sender, earlier, end, "took_over", text))
        elif end == "failed":
            holding += earlier
        replies.append(_unseen(sender, [i for i in ids if i not in seen and i not in held]))
    for sender, ids in asks.items():
        replies.append(Reply(sender, [i for i in ids if i in seen], end, note, text))
        replies.append(_unseen(sender, [i for i in ids if i not in seen]))
    return Settlement([reply for reply in replies if reply.ids], holding)


def _unseen(sender: str, ids: list[str]) -> Reply:
    return Reply(sender, ids, "failed", "unseen", None)


def reply_body(reply: Reply, answer: str | None, error: str | None) -> str:
    opening = _NOTES[reply.note] if reply.note else ""
    if reply.note == "errored" and error:
        opening = f"{opening} {error}"
    text = {"answer": answer, "no_answer": _NO_ANSWER, None: None}[reply.text]
    return "\n\n".join(part for part in (opening, text) if part)
