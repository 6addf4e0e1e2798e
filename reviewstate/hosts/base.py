"""What all hosts have in common."""

import os
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

from reviewstate.core.errors import InputError
from reviewstate.core.mail.framing import NUDGE
from reviewstate.core.text.jsontext import Object, as_text, parse_object
from reviewstate.core.text.strings import clean
from reviewstate.hosts.reader import Reader
from reviewstate.system import process

# Codex takes about 10,000 bytes of context or reason, and Claude 10,000 characters.
OUTPUT_BYTES = 8500
# Set for reviewers, whose own hooks must do nothing.
REVIEWER_VARIABLE = "REVIEWSTATE_REVIEWER"
# Variables by which a shell call knows its session, and those that only say it is an agent's.
SESSION_VARIABLES = (
    "CODEX_THREAD_ID",
    "CODEX_SESSION_ID",
    "CLAUDE_CODE_SESSION_ID",
    "GEMINI_SESSION_ID",
)
AGENT_VARIABLES = (*SESSION_VARIABLES, "CLAUDECODE", "GEMINI_CLI")


class Event(NamedTuple):
    """A hook call. `kind` names its handler in `turn/events.py`."""

    kind: str
    name: str
    session: str
    cwd: str | None
    transcript: str | None
    model: str | None
    turn: str | None
    prompt: str
    by_person: bool
    answer: str | None
    error: str | None
    # The stop follows a block, ours or another hook's.
    continued: bool
    # Work goes on after the stop, so that later edits may still be the agent's.
    background: bool


class Agent(NamedTuple):
    process: str
    # Other sessions run in the same process.
    shared: bool
    # It is the host's own process, not just the nearest ancestor that is no shell.
    recognised: bool


class Installed(NamedTuple):
    """One hook that `install` writes. `when` is always, bell, failure or wait."""

    event: str
    seconds: int
    when: str = "always"
    matcher: str | None = None


class Assignment(NamedTuple):
    """What a host is to review."""

    # Where the reviewed files are: the checkout, or a copy of its index.
    root: str
    project: str
    database: str
    # A private directory, which is removed after the review.
    scratch: str
    brief: str
    diff: str

    def prompt(self, location: str) -> str:
        """Return the whole request, for a reviewer that finds the files in `location`."""
        # The diff never comes first, where a host would take `/name` or `!name` for a command.
        return f"{self.brief}\n\nThe files are in {location}.\n\nThe change:\n\n{self.diff}"


class Invocation(NamedTuple):
    argv: list[str]
    cwd: str
    env: Mapping[str, str]
    stdin: str


class Host:
    name: str
    reader: type[Reader]
    kinds: "ClassVar[dict[str, str]]"
    hooks: tuple[Installed, ...]
    history: tuple[str, ...]
    timeout_unit = 1
    # The answer in a stop event repeats those of the stops that were blocked before it.
    accumulates_answers = False
    # Where a headless run's JSON output has the model's text.
    answer_key = ""
    after_install = ""

    def event(self, payload: Object) -> Event | None:
        """None for what is not ours to handle: unknown events, subagents, other programs."""
        name = as_text(payload.get("hook_event_name"))
        kind = self.kinds.get(name)
        if kind is None or payload.get("agent_id") or "cursor_version" in payload:
            return None
        session = clean(as_text(payload.get("session_id")))
        if not session:
            raise InputError(f"the {name} event has no session_id")
        prompt = as_text(payload.get("prompt"))
        event = Event(
            kind=kind,
            name=name,
            session=session,
            cwd=_path(payload.get("cwd")),
            transcript=_path(payload.get("transcript_path")),
            model=as_text(payload.get("model"))[:200] or None,
            turn=as_text(payload.get("turn_id"))[:200] or None,
            prompt=prompt,
            by_person=not prompt.startswith(NUDGE),
            answer=as_text(payload.get("last_assistant_message")) or None,
            error=as_text(payload.get("error")) or None,
            continued=payload.get("stop_hook_active") is True,
            background=bool(payload.get("background_tasks")),
        )
        return self.refine(event, payload)

    def refine(self, event: Event, payload: Object) -> Event | None:
        return event

    def agent_process(self) -> Agent:
        nearest = None
        for ancestor, _ in zip(process.ancestors(), range(6), strict=False):
            argv = process.arguments(ancestor.pid)
            if process.is_shell_wrapper(argv):
                continue
            if self.name in (os.path.basename(word).removesuffix(".js") for word in _program(argv)):
                return Agent(ancestor.token, "app-server" in argv, True)
            nearest = nearest or Agent(ancestor.token, "app-server" in argv, False)
        return nearest or Agent(process.token_of(os.getppid()), False, False)

    def wakes_by_waiter(self, agent: str) -> bool:
        """Whether a hook can wait in the background of this agent, and wake it by exiting."""
        return False

    def home(self) -> str:
        raise NotImplementedError

    def is_transcript(self, file_name: str) -> bool:
        return file_name.endswith((".jsonl", ".jsonl.zst"))

    def hooks_file(self) -> str:
        return os.path.join(self.home(), "settings.json")

    def mcp_file(self) -> str:
        return self.hooks_file()

    def mcp_entry(self, argv: list[str], seconds: int) -> tuple[str, dict[str, Any]]:
        """The table that lists MCP servers, and our entry in it."""
        return "mcpServers", {"command": argv[0], "args": argv[1:], "timeout": seconds * 1000}

    def reviewer(self, assignment: Assignment) -> Invocation:
        """Prepare a read-only run, confined as docs/model-reviewers.md describes."""
        raise NotImplementedError

    def reviewer_answer(self, output: str) -> str:
        try:
            return as_text(parse_object(output, "the answer").get(self.answer_key)) or output
        except InputError:
            return output


def _program(argv: list[str]) -> list[str]:
    """The executable, and the script if it is an interpreter."""
    words = [word for word in argv if not word.startswith("-")]
    return words[:2] if os.path.basename(argv[0]).startswith(("node", "bun")) else words[:1]


def _path(value: Any) -> str | None:
    path = clean(as_text(value))
    return path if path.startswith("/") and len(path) < 4096 else None
