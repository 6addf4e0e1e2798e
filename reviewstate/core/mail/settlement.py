"""Which replies a finished run owes, and what they say."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

_NOTES = {
    "unseen": "This was taken from the mailbox but never shown to the agent. Send it again.",
    "took_over": "The run that read this was stopped, and a later run took over. Its answer:",
    "stopped": "The run was stopped before it finished.",
    "errored": "The run ended with an error.",
}
_NOTE_FOR_END = {"done": None, "stopped": "stopped", "failed": "errored"}
_NO_ANSWER = "(The run ended with no answer.)"


class Reply(NamedTuple):
    """A reply to some of one sender's mail. `note` and `text` name the parts of its body."""

    to: str
    ids: list[str]
    status: str
    note: str | None
    text: str | None


class Settlement(NamedTuple):
    """The replies to send now, and the ids of the requests that a later run must answer."""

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
    """Decide what a run that has ended replies, and what it holds over.

    `requests` and `asks` map each sender to the ids that the run took and has not answered.
    """
    text = None
    if answer:
        text = "answer"
    elif end == "done":
        text = "no_answer"
    note = _NOTE_FOR_END[end]
    shown = {*seen, *held}
    replies, holding = [], []
    for sender, ids in requests.items():
        earlier = [i for i in ids if i in held]
        fresh = [i for i in ids if i not in held]
        read = [i for i in fresh if i in shown]
        if end == "stopped":
            holding += [i for i in ids if i in shown]
        else:
            replies.append(Reply(sender, read, end, note, text))
        if end == "done":
            replies.append(Reply(sender, earlier, end, "took_over", text))
        elif end == "failed":
            holding += earlier
        replies.append(_unseen(sender, [i for i in fresh if i not in shown]))
    for sender, ids in asks.items():
        replies.append(Reply(sender, [i for i in ids if i in seen], end, note, text))
        replies.append(_unseen(sender, [i for i in ids if i not in seen]))
    return Settlement([reply for reply in replies if reply.ids], holding)


def _unseen(sender: str, ids: list[str]) -> Reply:
    return Reply(sender, ids, "failed", "unseen", None)


def reply_body(reply: Reply, answer: str | None, error: str | None) -> str:
    """Write the text of a reply, from the run's final answer and its error."""
    paragraphs = []
    if reply.note == "errored" and error:
        paragraphs.append(f"{_NOTES['errored']} {error}")
    elif reply.note:
        paragraphs.append(_NOTES[reply.note])
    if reply.text == "no_answer":
        paragraphs.append(_NO_ANSWER)
    elif reply.text == "answer" and answer:
        paragraphs.append(answer)
    return "\n\n".join(paragraphs)
