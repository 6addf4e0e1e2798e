import contextlib
import csv
import fcntl
import io
import json
import os
import pty
import struct
import subprocess
import termios

import pytest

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


@pytest.mark.parametrize(
    "args",
    [
        "nope",
        "session",
        "session show",
        "cache put k --ttl 5",
        "who --limit 0",
        "--db",
        "chat show",
    ],
)
def test_bad_usage_is_one_line_and_64(box, args):
    done = box.run(*args.split(), code=64)
    assert done.stdout == "" and done.stderr.count("\n") == 1


def test_shell_completion(fresh):
    for words, index, expected in (
        ("reviewstate se", 1, "session\nsearch"),
        ("reviewstate mail re", 2, "read\nreply"),
    ):
        env = {
            "_REVIEWSTATE_COMPLETE": "complete_bash",
            "COMP_WORDS": words,
            "COMP_CWORD": str(index),
        }
        assert fresh.run(env=env).stdout.strip() == expected
    assert not fresh.db.exists()


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM sessions",
        "ATTACH 'made.db' AS other",
        "VACUUM INTO 'made.db'",
        "PRAGMA query_only = OFF",
        "PRAGMA user_version = 7",
        "PRAGMA wal_checkpoint",
        "CREATE TEMP TABLE t (x)",
        "SELECT 1; DROP TABLE chat",
        "WITH x AS (SELECT 1) UPDATE sessions SET title = 'x'",
        "SELEKT",
    ],
)
def test_sql_changes_nothing(box, query):
    before = box.db.read_bytes()
    box.run("sql", query, code=64)
    assert box.db.read_bytes() == before and not list(box.repo.iterdir())


def test_sql_output(box):
    query = "SELECT '=1+1' AS a, -2 AS a, x'00ff' AS b, NULL AS c, 'two\nlines' AS d"
    assert box.json("sql", query) == [
        {"a": "=1+1", "a:2": -2, "b": "00ff", "c": None, "d": "two\nlines"}
    ]
    assert list(csv.reader(io.StringIO(box.run("sql", query, "--csv").stdout)))[1] == [
        "'=1+1",
        "-2",
        "00ff",
        "",
        "two\nlines",
    ]
    assert box.json("sql", "PRAGMA table_info(v_cache)")[0]["name"] == "key"


def test_views_give_the_times_that_commands_do(box):
    entry = box.json("chat", "append", "--session", "s", "hi")
    assert box.sql("SELECT at FROM v_chat") == [(entry["at"],)]


def test_nasty_text_in_every_field_is_stored_shown_and_found(box):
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
    assert len(box.json("search", "zebra")) == 5
    fitted = [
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
        assert "zebra" in shown and not set(shown) & set("\x1b\x07\x9b\r\0"), (command, shown)
        assert command in flowing or max(map(len, shown.splitlines())) <= 80
    assert not box.db.with_name("state.db.log").exists()
