"""The hook payloads and output that Claude Code introduced, and other hosts took over."""

import json
import os
from collections.abc import Mapping
from itertools import islice
from typing import Any

from reviewstate.hosts.base import Host
from reviewstate.hosts.events import Agent, AskedCall, Event, EventKind
from reviewstate.hosts.waker import NUDGE
from reviewstate.util import process
from reviewstate.util.errors import InputError
from reviewstate.util.jsontext import Object, as_object, as_objects, as_text
from reviewstate.util.strings import clean, cut

_ANCESTORS_TRIED = 6
_LONGEST_LABEL = 200
_LONGEST_PATH = 4095
_EXITS_BY_PERSON = ("prompt_input_exit", "clear", "logout")
_MAIN_ARGUMENTS = ("command", "file_path", "path", "url", "query", "plan")


class CommandHooks:
    """Implements `Events` for a host that runs hooks as commands, in Claude Code's format.

    A subclass adds what its host does differently.
    """

    def __init__(self, host: Host, kinds: Mapping[str, EventKind]) -> None:
        self._host = host
        self._kinds = kinds

    def parse(self, payload: Object) -> Event | None:
        """Return the event, or None if it is unknown, a subagent's or another program's."""
        name = as_text(payload.get("hook_event_name"))
        if name not in self._kinds:
            return None
        kind = self._kinds[name]
        # Only a subagent's events have an `agent_id`. Its prompts wait for the person all the same.
        if payload.get("agent_id") and kind is not EventKind.PERMISSION:
            return None
        # Cursor runs the hooks in other hosts' settings.
        if "cursor_version" in payload:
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
            model=_text(payload.get("model"), _LONGEST_LABEL),
            turn=_text(payload.get("turn_id"), _LONGEST_LABEL),
            prompt=prompt,
            by_person=not prompt.startswith(NUDGE),
            answer=_text(payload.get("last_assistant_message")),
            error=_text(payload.get("error")),
            continued=payload.get("stop_hook_active") is True,
            background=bool(payload.get("background_tasks")),
            cleared=payload.get("source") == "clear",
            asked=_asked_call(payload) if kind is EventKind.PERMISSION else None,
            left_by_person=payload.get("reason") in _EXITS_BY_PERSON,
        )
        return self.refine(event, payload)

    def refine(self, event: Event, payload: Object) -> Event | None:
        """Correct the event by the host's own fields, or return None to ignore it."""
        return event

    def render(
        self, event: Event, *, context: str | None, block: str | None, notice: str | None
    ) -> bytes:
        """Return one line of JSON, or nothing if there is nothing to say."""
        limit = self._host.output_bytes
        # Only these keys: Codex drops a block that comes with one it does not know.
        output: Object = {}
        if block:
            output["decision"] = "block"
            output["reason"] = clean(cut(block, limit))
        elif context:
            output["hookSpecificOutput"] = {
                "hookEventName": event.name,
                "additionalContext": clean(context),
            }
        if notice:
            output["systemMessage"] = clean(cut(notice, limit))
        if not output:
            return b""
        return json.dumps(output, ensure_ascii=False).encode() + b"\n"

    def agent(self) -> Agent:
        """Find the ancestor that runs the host's program, or else the nearest that is no shell."""
        others = []
        for ancestor in islice(process.ancestors(), _ANCESTORS_TRIED):
            argv = process.arguments(ancestor.pid)
            if process.is_shell_wrapper(argv):
                continue
            recognised = self._host.name in _program_names(argv)
            agent = Agent(ancestor.token, shared=self.is_shared(argv), recognised=recognised)
            if recognised:
                return agent
            others.append(agent)
        if others:
            return others[0]
        return Agent(process.token_of(os.getppid()), shared=False, recognised=False)

    def is_shared(self, argv: list[str]) -> bool:
        """Tell whether a process with these arguments holds several sessions."""
        return False


def _asked_call(payload: Object) -> AskedCall:
    tool = as_text(payload.get("tool_name"))
    arguments = as_object(payload.get("tool_input"))
    for question in as_objects(arguments.get("questions")):
        return AskedCall(tool, as_text(question.get("question")), is_question=True)
    values = [*map(arguments.get, _MAIN_ARGUMENTS), *arguments.values()]
    return AskedCall(tool, subject=next(filter(None, map(as_text, values)), ""))


def _program_names(argv: list[str]) -> list[str]:
    """Name the executable, and its script if it is an interpreter."""
    words = [word for word in argv if not word.startswith("-")]
    names = [os.path.basename(word).removesuffix(".js") for word in words]
    if os.path.basename(argv[0]).startswith(("node", "bun")):
        return names[:2]
    return names[:1]


def _text(value: Any, limit: int | None = None) -> str | None:
    return as_text(value)[:limit] or None


def _path(value: Any) -> str | None:
    path = clean(as_text(value))
    if path.startswith("/") and len(path) <= _LONGEST_PATH:
        return path
    return None
