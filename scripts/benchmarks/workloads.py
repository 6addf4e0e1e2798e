"""The work that the benchmark times. Each case checks afterwards that the work was done."""

import functools
import json
import os
import socket
import subprocess
import uuid

import reviewstate

from benchmarks.timing import Call, timed
from support.harness import EVENTS, PYTHON, context

TOOL_CALLS = 30
NO_RECORD = "[turns]\nrecord = false\n"
KEY_PARTS = (
    *("diff_hash", "config_hash", "prompt_hash", "reviewer_id", "reviewer_version"),
    *("model", "level", "tool_version", "privacy_mode"),
)
FINDINGS = '[{"rule": "R1", "file": "app.py", "code": "x = 1"}]'
# The arguments and the input of each, and part of what it must print.
EVERYDAY = {
    "session get": ("other key", "", "1"),
    "session set": ("other branch --text main", "", "main"),
    "session incr": ("other count", "", "\n"),
    "session unset": ("other gone", "", "true"),
    "cache key": ("", json.dumps(dict.fromkeys(KEY_PARTS, "x")), '"'),
    "cache get": ("key", "", "expires_at"),
    "cache put": ("another", "", "expires_at"),
    "ledger record": ("--session other --escalate-after 99999", FINDINGS, "turns"),
    "chat append": ("--session other hi", "", "sequence"),
    "mail send": ("--to other hi", "", "hops"),
    "mail read": ("--session reader", "", "ding"),
    "mail counts": ("--session reader", "", "unread"),
    "search": ("walrus", "", "walrus"),
}
# Times one durable transaction through the API, and the very statements it ran on bare sqlite3.
API = """
import sqlite3, statistics, sys, time, reviewstate
from reviewstate.store import sql
store, bare = reviewstate.open(sys.argv[1]), sqlite3.connect(sys.argv[1], isolation_level=None)
bare.executescript("PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL")
row = dict.fromkeys("role event module handoff decision attachments source words call".split())
row |= {"low": 2**40, "high": 2**62}
def ours():
    with store.transaction() as tx:
        tx.chat.append("api", kind="user", text="hello there")
def theirs():
    at = time.time_ns() // 10**6
    bare.execute("BEGIN IMMEDIATE")
    bare.execute(sql.SESSION_GET, {"id": "api"}).fetchone()
    bare.execute(sql.SESSION_TOUCH, {"id": "api", "at": at})
    last = bare.execute(sql.CHAT_LAST, {"session": "api"}).fetchone()[0]
    entry = dict(session="api", sequence=last + 1, at=at, kind="user", text="hello there")
    bare.execute(sql.CHAT_ADD, row | entry)
    bare.execute("COMMIT")
ours()
times = {ours: [], theirs: []}
for _ in range(50):
    for work in times:
        started = time.perf_counter()
        work()
        times[work].append((time.perf_counter() - started) * 1000)
print(*map(statistics.median, times.values()))
"""


class Ours:
    """One session in one sandbox, driven by the exact commands that `install` wrote."""

    def __init__(self, box, session="bench", gate=False, record=False, cwd=None):
        self.box, self.agent = box, box.agent(session=session, cwd=cwd)
        box.run("install", "--host", "claude")
        hooks = json.loads((box.home / ".claude/settings.json").read_text())["hooks"]
        self.commands = {name: groups[0]["hooks"][0]["command"] for name, groups in hooks.items()}
        self.env = {"CLAUDE_PID": str(self.agent.process.pid), "HOME": str(box.home)}
        self.env["PATH"] = box.env["PATH"]
        if gate:
            config = box.write(box.root / "gate.toml", '[review]\nreviewers = ["ruff"]\n')
            self.env["REVIEWSTATE_CONFIG"] = str(config)
        elif not record:
            self.env["REVIEWSTATE_CONFIG"] = str(box.write(box.root / "off.toml", NO_RECORD))

    def call(self, event, **fields):
        argv = ["/bin/sh", "-c", self.commands[EVENTS[event][0]]]
        return Call(argv, self.env, self.agent.payload(event, **fields))

    def one(self, query, *parameters):
        return self.box.sql(query, *parameters)[0][0]

    def hook(self, event, **fields):
        """A hook that finds one new entry in the transcript."""
        text = f"Please look at {uuid.uuid4()} and run the tests."
        self.agent.log("user" if event == "prompt" else "assistant", text)
        elapsed, output = timed(self.call(event, **fields))
        newest = "SELECT text FROM chat WHERE session = ? ORDER BY sequence DESC LIMIT 1"
        assert output == "", output
        assert self.one(newest, self.agent.id) == text
        return elapsed

    def prompt(self):
        return self.hook("prompt", prompt="Go on.")

    def hard_prompt(self):
        """Pays for compiling the secret scanner's largest pattern."""
        self.agent.log("user", f"Log in with DB_PASSWORD=a1{uuid.uuid4().hex}")
        elapsed = self.prompt()
        assert (
            self.one("SELECT count(*) FROM chat WHERE session = 'hard' AND text LIKE '%=a1%'") == 0
        )
        return elapsed

    def stop(self):
        return self.hook("stop", last_assistant_message="Done.")

    def gated_stop(self):
        self.agent.use("Bash", {"command": "make test"})  # after talk alone, it would not look
        before = self.one("SELECT count(*) FROM v_reviews WHERE reason = 'unchanged'")
        elapsed = self.stop()
        assert self.one("SELECT count(*) FROM v_reviews WHERE reason = 'unchanged'") == before + 1
        return elapsed

    def start(self):
        session = str(uuid.uuid4())
        elapsed, output = timed(self.call("start", session_id=session, source="startup"))
        assert session in context(json.loads(output))
        return elapsed

    def tool(self):
        elapsed, output = timed(self.call("tool", tool_name="Read"))
        assert output == ""
        return elapsed

    def ring(self):
        timed(self.call("prompt", prompt="Go on."))
        body = str(uuid.uuid4())
        self.box.run("mail", "send", "--to", self.agent.id, body)
        return body

    def tool_with_mail(self):
        body = self.ring()
        elapsed, output = timed(self.call("tool", tool_name="Read"))
        assert body in output
        assert not self.box.db.with_name("state.db.bell").exists()
        return elapsed

    def tool_calls(self):
        elapsed = 0
        for number in range(TOOL_CALLS):
            self.agent.use("Read", {"file_path": f"/src/{number}.py"}, "def work(): pass\n" * 50)
            elapsed += self.tool()
        return elapsed

    def turn(self):
        return self.prompt() + self.tool_calls() + self.stop()

    def command(self, name, **env):
        arguments, stdin, expected = EVERYDAY[name]
        if name == "session unset":
            self.change(lambda tx: tx.sessions.set("other", "gone", 1))
        if name == "mail read":
            self.change(lambda tx: tx.mail.send("reader", "ding"))
        argv = [*self.box.program, *name.split(), *arguments.split(), "--json"]
        elapsed, output = timed(Call(argv, {"HOME": str(self.box.home), **env}, stdin))
        assert expected in output, (name, output)
        return elapsed

    def change(self, action):
        with reviewstate.open(self.box.db) as store, store.transaction() as tx:
            action(tx)

    def api(self):
        argv = [PYTHON, "-c", API, str(self.box.db)]
        return [*map(float, subprocess.check_output(argv, env=self.env).split())]

    def cases(self):
        self.box.run("cache", "put", "key")
        self.box.run("session", "set", "other", "key", "1")
        self.box.run("chat", "append", "--session", "reader", "The walrus is back.")
        return {
            "tool hook, no mail": self.tool,
            "start hook": self.start,
            "prompt hook": self.prompt,
            "stop hook": self.stop,
            "tool hook with mail": self.tool_with_mail,
            "turn": self.turn,
            **{name: functools.partial(self.command, name) for name in EVERYDAY},
            "API transaction": lambda: self.api()[0],
        }


class Hcom:
    def __init__(self, program, home):
        assert [name for _, name in socket.if_nameindex()] == ["lo"], "hcom must have no network"
        flag = home / ".hcom/.tmp/flags/update_check"
        flag.parent.mkdir(parents=True)
        flag.touch()
        self.program, self.person = (
            program,
            {"HOME": str(home), "PATH": "", "HCOM_RELAY_ENABLED": "0"},
        )
        self.env = self.person | {"CLAUDECODE": "1", "HCOM_LAUNCHED": "1", "HCOM_PROCESS_ID": "p"}
        # In PTY mode its stop hook returns at once; otherwise it waits there for mail.
        self.env |= {"CLAUDE_CODE_SESSION_ID": "s", "HCOM_PTY_MODE": "1"}
        for name in ("start", "sessionstart", "userpromptsubmit"):
            self.hook(name)
        self.tool_with_mail()

    def hook(self, name):
        payload = {
            "session_id": "s",
            "cwd": os.getcwd(),
            "prompt": "Go on.",
            "tool_name": "Read",
            "tool_input": {},
        }
        return timed(
            Call(["/bin/sh", "-c", f"{self.program} {name}"], self.env, json.dumps(payload))
        )

    def send(self):
        return timed(Call([self.program, "send", "--from", "bench", "--", "ding"], self.person))[0]

    def tool_with_mail(self):
        sent = self.send()
        elapsed, output = self.hook("post")
        assert "ding" in output, "hcom delivered nothing"
        return sent, elapsed

    def turn(self):
        return sum(
            self.hook(name)[0] for name in ("userpromptsubmit", *["post"] * TOOL_CALLS, "poll")
        )

    def cases(self):
        return {
            "hcom's tool hook": lambda: self.hook("post")[0],
            "hcom's turn": self.turn,
            "hcom's send": lambda: self.tool_with_mail()[0],
            "hcom's delivery": lambda: self.tool_with_mail()[1],
        }
