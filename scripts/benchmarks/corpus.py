"""Realistic transcript text: seeded passages of the standard library's code and prose."""

import base64
import functools
import json
import random
import sysconfig
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

# The lengths of sessions: most are short, and a few hold most of the bytes.
_TURNS = (1, 4, 2, 12, 1, 50, 3, 7, 20)


@functools.cache
def _sources():
    root = Path(sysconfig.get_path("stdlib"))
    found = [p for p in sorted(root.rglob("*.py")) if not {"site-packages", "test"} & set(p.parts)]
    texts = {str(p.relative_to(root)): p.read_text(errors="replace") for p in found}
    return [(name, text) for name, text in texts.items() if len(text) > 20_000]


def write_transcript(path, session, entries, output_bytes=600):
    """In Claude's format: a prompt, a tool call, its output and an answer, over and over."""
    pick = random.Random(session)

    def passage(text, size):
        start = pick.randrange(len(text) - size)
        return text[start : start + size]

    with open(path, "w") as file:
        for turn in range(entries // 4):
            name, text = pick.choice(_sources())
            call = {"type": "tool_use", "id": f"t{turn}", "name": "Read"}
            result = {"type": "tool_result", "tool_use_id": f"t{turn}"}
            for kind, content in (
                ("user", f"See TASK-{pick.randrange(100_000)}: {passage(text, 120)}"),
                ("assistant", [call | {"input": {"file_path": f"/src/lib/{name}"}}]),
                ("user", [result | {"content": passage(text, output_bytes)}]),
                ("assistant", [{"type": "text", "text": passage(text, 300)}]),
            ):
                row = {"type": kind, "uuid": str(uuid.UUID(int=pick.getrandbits(128)))}
                row |= {"sessionId": session, "cwd": "/src", "message": {"content": content}}
                print(json.dumps(row | {"timestamp": "2026-01-01T00:00:00Z"}), file=file)


def write_history(folder, sessions=273):
    """Write a Claude `projects` folder with the proportions of real ones.

    273 real sessions are 336 MB in 97,000 lines, and give 48,000 entries. Most of their bytes are
    in rows that give no entry.
    """
    pick = random.Random(0)
    began = datetime(2026, 1, 1, tzinfo=UTC)
    for number in range(sessions):
        session = _Session(pick, f"/src/project{number % 7}", began + timedelta(hours=number))
        path = Path(folder, session.cwd.replace("/", "-"), f"{session.id}.jsonl")
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", encoding="utf-8") as file:
            for _ in range(_TURNS[number % len(_TURNS)]):
                for row in session.turn():
                    print(json.dumps(row, ensure_ascii=False, separators=(",", ":")), file=file)


class _Session:
    """The rows that Claude Code writes, in their real shapes."""

    def __init__(self, pick, cwd, began):
        self.pick, self.cwd, self.time = pick, cwd, began
        self.id = self._uuid()
        self.last = None

    def turn(self):
        yield {"type": "file-history-snapshot", "messageId": self._uuid(), "snapshot": {}}
        yield self._row("user", message={"role": "user", "content": self._passage(300)})
        for _ in range(7):
            yield from self._tool_use()
        yield from self._response({"type": "text", "text": f"Done — {self._passage(700)}"})
        yield self._row("system", subtype="turn_duration", durationMs=60_000)

    def _tool_use(self):
        call = {"type": "tool_use", "id": f"toolu_{self._uuid()}"}
        path = f"{self.cwd}/{self.pick.choice(_sources())[0]}"
        tool = self.pick.choice(("Read", "Bash", "Bash", "Edit"))
        arguments = {"file_path": path}
        if tool == "Read":
            text = self._passage(4000)
            lines = enumerate(text.splitlines(), 1)
            output = "\n".join(f"{number:6}→{line}" for number, line in lines)
            details = {"type": "text", "file": {"filePath": path, "content": text}}
        elif tool == "Bash":
            arguments = {"command": f"python {path}", "description": self._passage(60)}
            output = self._passage(1200)
            details = {"stdout": output, "stderr": "", "interrupted": False}
        else:
            arguments |= {"old_string": self._passage(300), "new_string": self._passage(500)}
            output = f"The file {path} has been updated."
            details = {"filePath": path, "originalFile": self._passage(5000)}
        yield from self._response(call | {"name": tool, "input": arguments})
        for _ in range(self.pick.choice((0, 1, 1, 2, 2, 2, 2))):
            progress = {"type": "bash_progress", "fullOutput": self._passage(4900)}
            yield self._row("progress", data=progress, toolUseID=call["id"])
        result = {"tool_use_id": call["id"], "type": "tool_result", "content": output}
        message = {"role": "user", "content": [result]}
        yield self._row("user", message=message, toolUseResult=details)

    def _response(self, block):
        """Each block of a response has its own row, which repeats the usage."""
        blocks = [block]
        if self.pick.random() < 0.4:
            signature = base64.b64encode(self.pick.randbytes(1200)).decode()
            thought = {"type": "thinking", "thinking": self._passage(900), "signature": signature}
            blocks.insert(0, thought)
        usage = {
            "input_tokens": self.pick.randrange(1, 50),
            "cache_creation_input_tokens": self.pick.randrange(5000),
            "cache_read_input_tokens": self.pick.randrange(150_000),
            "output_tokens": self.pick.randrange(1, 900),
            "service_tier": "standard",
        }
        message = {"id": f"msg_{self._uuid()}", "type": "message", "role": "assistant"}
        message |= {"model": "claude-sonnet-4-5", "stop_reason": None, "usage": usage}
        for each in blocks:
            yield self._row("assistant", message=message | {"content": [each]})

    def _row(self, kind, **fields):
        self.time += timedelta(seconds=2)
        row = {"parentUuid": self.last, "isSidechain": False, "userType": "external"}
        row |= {"cwd": self.cwd, "sessionId": self.id, "version": "2.1.0", "gitBranch": "main"}
        self.last = self._uuid()
        timestamp = self.time.strftime("%Y-%m-%dT%H:%M:%S.000Z")
        return row | {"type": kind, **fields, "uuid": self.last, "timestamp": timestamp}

    def _passage(self, mean):
        """Most passages are short, and a few are long."""
        _, text = self.pick.choice(_sources())
        size = min(int(self.pick.expovariate(1 / mean)) + 20, len(text) - 1)
        start = self.pick.randrange(len(text) - size)
        return text[start : start + size]

    def _uuid(self):
        return str(uuid.UUID(int=self.pick.getrandbits(128), version=4))
