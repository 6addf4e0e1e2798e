"""A scratch home with a repository, and stand-in agents: for the tests, demo, stress and bench.

Starting a process costs far more than most commands do. So in a sandbox made with `in_process`,
as the tests' are, `run` and `json` run the commands of `IN_PROCESS` inside this process, with the
sandbox's environment, directory and streams. Other commands, and agents' hooks, are forked (see
`forks.py`). Pass `process=True` where a fresh interpreter is the point. `spawn` always starts one,
and so does everything when TESTED_PYTHON is set.
"""

import contextlib
import io
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
import uuid
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from unittest import mock

from support.forks import Shell

# The interpreter whose installation of reviewstate is under test.
PYTHON = os.environ.get("TESTED_PYTHON", sys.executable)
PROGRAM = str(Path(PYTHON).with_name("reviewstate"))
# The rest depend on their own process: its program's path, its signals, or claims that end with it.
IN_PROCESS = (
    *("attachment", "blame", "cache", "chat", "checkpoint", "config", "db", "export", "gate"),
    *("import", "ledger", "module", "prune", "report", "search", "session", "sql", "status"),
    *("usage", "who", "mail send", "mail show", "mail counts", "mail reply", "mail settle"),
)
EVENTS = {
    "start": ("SessionStart", "SessionStart"),
    "prompt": ("UserPromptSubmit", "BeforeAgent"),
    "tool": ("PostToolUse", "AfterTool"),
    "stop": ("Stop", "AfterAgent"),
    "end": ("SessionEnd", "SessionEnd"),
}
# Runs what it is told to, so that hooks and shell calls have an agent as their ancestor.
AGENT_LOOP = """
import json, subprocess, sys
for line in sys.stdin:
    argv, stdin, env, cwd = json.loads(line)
    done = subprocess.run(argv, input=stdin, env=env, cwd=cwd, capture_output=True, text=True)
    print(json.dumps([done.returncode, done.stdout, done.stderr]), flush=True)
"""


def run_in_process(args, stdin, cwd, env, text=True):
    """Run a command inside this process, and return what `subprocess.run` would."""
    from reviewstate.cli.main import run_command

    given = stdin.encode() if isinstance(stdin, str) else stdin
    streams = {
        "stdin": io.TextIOWrapper(io.BytesIO(given), "utf-8"),
        "stdout": io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True),
        "stderr": io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True),
    }
    variables = {name: os.fsdecode(value) for name, value in env.items()}
    with (
        mock.patch.dict(os.environ, variables, clear=True),
        mock.patch.multiple(sys, **streams),
        contextlib.chdir(cwd),
    ):
        code = run_command(args)
    outputs = [streams[name].buffer.getvalue() for name in ("stdout", "stderr")]
    return completed(args, code, outputs, text)


def run_in(shell, argv, stdin, cwd, env, text=True):
    """Run a command in a forked shell, and return what `subprocess.run` would."""
    given = stdin.encode() if isinstance(stdin, str) else stdin
    code, *outputs = shell.run(argv, given, env, cwd)
    return completed(argv, code, outputs, text)


def completed(args, code, outputs, text):
    if text:
        outputs = [io.TextIOWrapper(io.BytesIO(data), "utf-8").read() for data in outputs]
    return subprocess.CompletedProcess(args, code, *outputs)


class Sandbox:
    def __init__(self, root, in_process=False):
        self.in_process = in_process and "TESTED_PYTHON" not in os.environ
        self.root = Path(root).resolve()
        self.home, self.repo, self.bin = (self.root / name for name in ("home", "repo", "bin"))
        self.db = self.home / ".local/state/reviewstate/state.db"
        self.config = self.home / ".config/reviewstate/config.toml"
        for directory in (self.home, self.repo, self.bin, self.config.parent):
            directory.mkdir(parents=True, exist_ok=True)
        self.program = [PROGRAM]
        tools = [self.bin, Path(sys.executable).parent, Path(shutil.which("git")).parent]
        self.env = {
            "HOME": str(self.home),
            "PATH": ":".join([*map(str, tools), "/usr/bin", "/bin"]),
        }
        self.env |= {"XDG_STATE_HOME": str(self.db.parents[1]), "LANG": "C.UTF-8"}
        self.env["XDG_CONFIG_HOME"] = str(self.config.parents[1])
        (self.home / ".gitconfig").write_text(
            "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n"
            '[protocol "file"]\nallow = always\n[maintenance]\nauto = false\n'
        )
        self.children = []

    def close(self):
        for child in self.children:
            with child:
                child.kill()

    def run(self, *args, stdin="", code=0, cwd=None, env=None, text=True, process=False):
        """Run a command, and check its exit code unless `code` is None."""
        args = [str(arg) for arg in args]
        cwd, env = cwd or self.repo, self.env | (env or {})
        if not process and self._can_run_here(args):
            done = run_in_process(args, stdin, cwd, env, text)
        elif not process and self.in_process:
            with Shell("terminal") as shell:
                done = run_in(shell, [*self.program, *args], stdin, cwd, env, text)
        else:
            done = subprocess.run(
                [*self.program, *args],
                input=stdin if text or stdin else b"",
                cwd=cwd,
                env=env,
                capture_output=True,
                text=text,
                timeout=600,
            )
        assert code is None or done.returncode == code, (
            args,
            done.returncode,
            done.stdout,
            done.stderr,
        )
        return done

    def _can_run_here(self, args):
        if not self.in_process or self.program != [PROGRAM]:
            return False
        # The environment, the directory and the streams belong to all threads.
        if threading.active_count() > 1:
            return False
        words = args[2:] if args[:1] == ["--db"] else args
        return " ".join(words[:1]) in IN_PROCESS or " ".join(words[:2]) in IN_PROCESS

    def json(self, *args, **options):
        return json.loads(self.run(*args, "--json", **options).stdout)

    def spawn(self, *args, program=None, env=None):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        argv = [*(program or self.program), *map(str, args)]
        self.children.append(
            subprocess.Popen(argv, cwd=self.repo, env=self.env | (env or {}), text=True, **pipes)
        )
        return self.children[-1]

    def sql(self, query, *parameters):
        with closing(sqlite3.connect(self.db, timeout=30)) as connection, connection:
            return connection.execute(query, parameters).fetchall()

    def git(self, *args, cwd=None):
        argv = ["git", *map(str, args)]
        env = self.env | {"GIT_CONFIG_NOSYSTEM": "1"}
        done = subprocess.run(argv, cwd=cwd or self.repo, env=env, capture_output=True, text=True)
        assert done.returncode == 0, (args, done.stderr)
        return done.stdout.strip()

    def write(self, name, content):
        path = self.repo / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def commit(self, files=None, cwd=None):
        where = cwd or self.repo
        if not (where / ".git").exists():
            self.git("init", "-q", cwd=where)
        for name, content in (files or {}).items():
            self.write(where / name, content)
        self.git("add", "-A", cwd=where)
        self.git("commit", "-q", "--allow-empty", "-m", "work", cwd=where)

    def agent(self, host="claude", session=None, cwd=None, process=False):
        forked = self.in_process and not process
        return Agent(self, host, session or str(uuid.uuid4()), cwd or self.repo, forked)


class Agent:
    """A process that calls the hooks as a host would, and keeps a transcript in Claude's format."""

    def __init__(self, box, host, session, cwd, forked):
        self.box, self.host, self.id, self.cwd = box, host, session, cwd
        self.transcript = box.root / f"{uuid.uuid4()}.jsonl"
        if forked:
            self.process = Shell(host)
            box.children.append(self.process)
            return
        program = box.root / "agents" / host
        if not program.exists():
            program.parent.mkdir(exist_ok=True)
            program.symlink_to(os.path.realpath(sys.executable))
        self.process = box.spawn("-I", "-S", "-c", AGENT_LOOP, program=[str(program)])

    def shell(self, *args, stdin="", env=None, program=None):
        argv = [*(program or self.box.program), *map(str, args)]
        env = self.box.env | (env or {})
        if isinstance(self.process, Shell):
            return run_in(self.process, argv, stdin, self.cwd, env)
        request = [argv, stdin, env, str(self.cwd)]
        print(json.dumps(request), file=self.process.stdin, flush=True)
        return subprocess.CompletedProcess(argv, *json.loads(self.process.stdout.readline()))

    def payload(self, event, **fields):
        name = EVENTS[event][self.host == "gemini"] if event in EVENTS else event
        common = {
            "session_id": self.id,
            "cwd": str(self.cwd),
            "transcript_path": str(self.transcript),
        }
        return json.dumps({**common, "hook_event_name": name, **fields})

    def hook(self, event, env=None, **fields):
        done = self.shell("hook", "--host", self.host, stdin=self.payload(event, **fields), env=env)
        assert (done.returncode, done.stderr) == (0, ""), done
        return json.loads(done.stdout or "{}")

    def start(self):
        self.hook("start", source="startup")
        return self

    def prompt(self, text="Go on."):
        output = self.hook("prompt", prompt=text)
        self.log("user", text)
        return output

    def stop(self, answer="Done.", **fields):
        self.log("assistant", [{"type": "text", "text": answer}])
        key = "prompt_response" if self.host == "gemini" else "last_assistant_message"
        return self.hook("stop", **{key: answer}, **fields)

    def edit(self, name, content):
        path = self.box.write(self.cwd / name, content)
        self.use("Write", {"file_path": str(path)}, f"Wrote {name}")

    def write(self, name, content):
        """Like `edit`, but with the text in the call, as real hosts have it."""
        path = self.box.write(self.cwd / name, content)
        self.use("Write", {"file_path": str(path), "content": content})

    def replace(self, name, old, new):
        path = self.cwd / name
        assert old in path.read_text(), (name, old)
        path.write_text(path.read_text().replace(old, new, 1))
        self.use("Edit", {"file_path": str(path), "old_string": old, "new_string": new})

    def sh(self, command):
        """Run a shell command as the agent's tool, and return whether it succeeded."""
        env = self.box.env | {"GIT_EDITOR": "true", "GIT_CONFIG_NOSYSTEM": "1"}
        call = self.begin("Bash", {"command": command})
        done = subprocess.run(command, shell=True, cwd=self.cwd, env=env, capture_output=True)
        self.finish(call, "Done.")
        return done.returncode == 0

    def use(self, tool, arguments, output="ok"):
        self.finish(self.begin(tool, arguments), output)

    def begin(self, tool, arguments):
        call = str(uuid.uuid4())
        self.log("assistant", [{"type": "tool_use", "id": call, "name": tool, "input": arguments}])
        return call

    def finish(self, call, output="ok", **fields):
        result = {"type": "tool_result", "tool_use_id": call, "content": output}
        self.log("user", [result | fields])

    def log(self, kind, content, **fields):
        row = {"type": kind, "uuid": str(uuid.uuid4()), "message": {"content": content}}
        row |= {
            "timestamp": datetime.now(UTC).isoformat(),
            "sessionId": self.id,
            "cwd": str(self.cwd),
        }
        with self.transcript.open("a") as file:
            print(json.dumps(row | fields), file=file)

    def kill(self):
        self.process.kill()
        self.process.wait()


def context(output):
    """What a hook's output shows to the model."""
    return output.get("reason") or output.get("hookSpecificOutput", {}).get("additionalContext", "")


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return result
