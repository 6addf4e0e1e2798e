"""Stored text cannot control a terminal."""

import contextlib
import fcntl
import json
import os
import pty
import struct
import subprocess
import termios

import pytest

import reviewstate
from reviewstate.model.transcripts import Tokens, Usage

NASTY = "zebra \x1b[2J\x1b]0;title\x07 \x9b1m \r \udcff 😀"


def in_terminal(box, *args):
    """What an 80-column terminal receives."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    env = box.env | {"TERM": "xterm", "NO_COLOR": "1"}
    with subprocess.Popen(
        [*box.program, *args], stdin=theirs, stdout=theirs, stderr=theirs, env=env, cwd=box.repo
    ):
        os.close(theirs)
        output = b""
        with contextlib.suppress(OSError):
            while chunk := os.read(ours, 65536):
                output += chunk
    os.close(ours)
    return output.decode().replace("\r\n", "\n").replace("\x1b[1m", "").replace("\x1b[0m", "")


@pytest.fixture
def session(box):
    """The arguments that name a session with nasty text in every field."""
    box.commit()
    agent = box.agent(session=NASTY.replace("\udcff", "\ud83d\0"))
    agent.start().prompt("zebra \ud83d \0")
    agent.stop(NASTY)
    session = ("--session", agent.id.replace("\ud83d\0", "\ufffd\ufffd"))
    box.run(
        "session",
        "update",
        session[1],
        *(f"--{key}={NASTY}" for key in ("name", "title", "brief", "role", "model")),
    )
    box.run("chat", "append", *session, "--role", NASTY, "-", stdin=b"zebra \xff\0", text=False)
    box.run("mail", "send", "--from", session[1], "--to", "user", NASTY)
    box.run("cache", "put", NASTY, "--data", json.dumps(NASTY + "\0"))
    box.run("session", "set", session[1], NASTY, json.dumps({NASTY: "\0"}))
    box.run(
        "ledger",
        "record",
        *session,
        stdin=json.dumps([dict.fromkeys(("rule", "file", "code", "message"), NASTY + "\0\ud83d")]),
    )
    box.run("checkpoint", "create", *session, "--label", NASTY)
    return session


def test_nasty_text_is_found(box, session):
    assert len(box.json("search", "zebra", "--exact")) == 5
    assert len(box.json("search", "zebra")) == 4


def test_nasty_text_is_shown_harmlessly_and_tables_fit(box, session):
    with reviewstate.open(box.db) as store, store.transaction() as tx:
        tx.usage.add(session[1], [Usage("one", 1, NASTY * 9, Tokens(5))])
    fitted = [
        ["usage", "--by", "model"],
        ["status"],
        ["who"],
        ["session", "list"],
        ["cache", "list"],
        ["ledger", "show", *session],
        ["checkpoint", "list", *session],
    ]
    flowing = [
        ["chat", "show", *session],
        ["session", "show", session[1]],
        ["session", "get", session[1]],
        ["mail", "read"],
        ["search", "zebra"],
        ["sql", "SELECT title FROM v_sessions"],
        ["session", "list", "--json"],
        ["export"],
    ]
    for command in fitted + flowing:
        shown = in_terminal(box, *command)
        assert "zebra" in shown, (command, shown)
        assert not set(shown) & set("\x1b\x07\x9b\r\0"), (command, shown)
        if command in fitted:
            assert max(map(len, shown.splitlines())) <= 80
    assert not box.db.with_name("state.db.log").exists()
