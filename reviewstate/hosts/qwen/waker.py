"""Qwen Code starts a turn when one of its children posts a message to its inbox socket."""

import json
import os
import socket
import tempfile
import uuid

from reviewstate.hosts.qwen import SOCKET_VARIABLE, TOKEN_VARIABLE
from reviewstate.hosts.waker import Waker
from reviewstate.util.errors import ToolError, describe
from reviewstate.util.jsontext import Object, as_text, parse_object
from reviewstate.util.strings import clean

_SECONDS = 20
_LONGEST_RECEIPT = 65536


class _QwenWaker(Waker):
    posts_mail = True

    def can_wait(self, agent: str) -> bool:
        return bool(os.environ.get(SOCKET_VARIABLE) and os.environ.get(TOKEN_VARIABLE))

    def post(self, session: str, text: str) -> None:
        try:
            status = _exchange(session, clean(text))
        except OSError as error:
            raise ToolError(f"cannot post to Qwen Code's inbox: {describe(error)}") from None
        # The user's settings may have it hold or refuse messages.
        if status != "delivered":
            raise ToolError(f"Qwen Code's inbox did not take the mail: {status}")


def _exchange(session: str, text: str) -> str:
    """Send the message, and return the status in the receipt, which comes on its own connection."""
    with tempfile.TemporaryDirectory() as directory, socket.socket(socket.AF_UNIX) as receipts:
        address = os.path.join(directory, "receipt")
        receipts.settimeout(_SECONDS)
        receipts.bind(address)
        receipts.listen()
        message = {
            "type": "user",
            "msgId": str(uuid.uuid4()),
            "from": address,
            "fromName": "reviewstate",
            "toSessionId": session,
            "message": {"role": "user", "content": text},
        }
        _send({"type": "auth", "token": os.environ[TOKEN_VARIABLE]}, message)
        connection, _ = receipts.accept()
        connection.settimeout(_SECONDS)
        with connection, connection.makefile("rb") as lines:
            receipt = parse_object(lines.readline(_LONGEST_RECEIPT), "the receipt")
    return as_text(receipt.get("status"))


def _send(*frames: Object) -> None:
    lines = [json.dumps({"msgV": 1, **frame}) + "\n" for frame in frames]
    with socket.socket(socket.AF_UNIX) as inbox:
        inbox.settimeout(_SECONDS)
        inbox.connect(os.environ[SOCKET_VARIABLE])
        inbox.sendall("".join(lines).encode())


WAKER: Waker = _QwenWaker()
