"""Copilot's transcripts.

It rewrites the file when a prompt is taken back. The file is then read again from its start, and
what is stored already is known by its row's id.
"""

import contextlib
import json
import os
import re
from collections.abc import Iterator, Sequence

from reviewstate.hosts import entries
from reviewstate.hosts.copilot import HOST, SESSIONS, subagents, tools
from reviewstate.hosts.copilot.rows import block_reason_in, forked_from
from reviewstate.hosts.copilot.usage import usage_in
from reviewstate.hosts.jsonl import JsonlSource, JsonlTranscripts
from reviewstate.hosts.reader import Reader
from reviewstate.hosts.transcript import (
    KeyedEntry,
    NoConversation,
    Origin,
    Record,
    Source,
    Transcripts,
    checksum,
)
from reviewstate.model.records import COMMAND, MESSAGE_PREFIX, Entry
from reviewstate.model.transcripts import LONGEST_TITLE, Cursor, Rank, Title
from reviewstate.util import files, limits
from reviewstate.util.errors import InputError
from reviewstate.util.jsontext import Object, as_count, as_object, as_objects, as_text

_BLOCKS_REMEMBERED = 8


class _CopilotReader(Reader):
    def __init__(self, memory: Object, path: str = "") -> None:
        super().__init__(memory, path)
        self._agent = subagents.split(path)[1]

    def feed(self, record: Object, line: int) -> Iterator[KeyedEntry]:
        kind = as_text(record.get("type"))
        data = as_object(record.get("data"))
        at = entries.time_of(record)
        agent = as_text(record.get("agentId"))
        if not agent:
            self._note_place(kind, data, at)
        if agent != self._agent:
            return
        # Tokens count for the earliest record of a response, so a fork's copy is dated later.
        is_copy = 0 < at < (as_count(self.memory.get("began")) or 0)
        for usage in usage_in(record, at + 1 if is_copy else at, self.memory):
            self.note_usage(usage)
        self._note_block(block_reason_in(record))
        key = as_text(record.get("id")) or f"@{line}:{checksum(json.dumps(record))}"
        for index, entry in enumerate(self._entries(kind, data, at)):
            yield f"{key}:{index}", entry

    def _note_place(self, kind: str, data: Object, at: int) -> None:
        if kind not in ("session.start", "session.resume", "session.context_changed"):
            return
        context = as_object(data.get("context")) or data
        self.note_directory(context.get("cwd"))
        self.note_branch(context.get("branch"))
        if kind == "session.start":
            self.note_session(data.get("sessionId"))
            self.memory["began"] = at
            self.memory["began_in"] = self.directory

    def _note_block(self, reason: str) -> None:
        if reason:
            blocks = [*self.memory.get("blocks", []), checksum(reason)]
            self.memory["blocks"] = blocks[-_BLOCKS_REMEMBERED:]

    def _entries(self, kind: str, data: Object, at: int) -> Iterator[Entry]:
        if kind == "user.message" and self._is_prompt(data):
            yield entries.prompt(data["content"], at)
        elif kind == "assistant.message":
            yield from self._from_model(data, at)
        elif kind == "tool.execution_complete" and not data.get("isUserRequested"):
            yield tools.result(data, at)
        elif kind == "tool.user_requested":
            command = as_text(as_object(data.get("arguments")).get("command"))
            yield entries.notice(COMMAND, f"!{command}", at, kind="event")
        elif kind == "human_response.recorded":
            yield from _answer_to_question(data, at)
        elif kind == "session.task_complete" and as_text(data.get("summary")).strip():
            yield entries.answer(data["summary"], at)
        elif kind == "session.error":
            yield entries.failure(as_text(data.get("message")) or "The run failed.", at)
        elif kind == "abort":
            yield entries.interruption(at)

    def _from_model(self, data: Object, at: int) -> Iterator[Entry]:
        self.note_model(data.get("model"))
        if as_text(data.get("content")).strip():
            yield entries.answer(data["content"], at)
        for request in as_objects(data.get("toolRequests")):
            yield tools.call(request, at)

    def _is_prompt(self, data: Object) -> bool:
        text = as_text(data.get("content")).strip()
        if not text or data.get("isAutopilotContinuation"):
            return False
        # A block's reason waits in the same queue as what is typed during a turn.
        block_reasons = self.memory.get("blocks", [])
        is_known_block = text.startswith(MESSAGE_PREFIX) or checksum(text) in block_reasons
        if is_known_block and data.get("delivery") != "idle":
            return False
        source = as_text(data.get("source"))
        if self._agent:
            return source.startswith("agent-")
        return source in ("", "user")


def _answer_to_question(data: Object, at: int) -> Iterator[Entry]:
    response = as_object(data.get("response"))
    if data.get("actor") != "human_response" or response.get("responseKind") != "ask_user":
        return
    text = "\n".join(map(entries.text_of, as_object(response.get("content")).values()))
    if text.strip():
        yield entries.prompt(text, at)


def titles_beside(transcript: str) -> list[Title]:
    """Return the session's name, if it has one that fits on a line."""
    path = os.path.join(os.path.dirname(transcript), "workspace.yaml")
    try:
        text = files.read_bytes(path, limits.MIB).decode()
        name = _name_in(text)
    except (OSError, InputError, ValueError):
        return []
    if re.search(r"(?m)^user_named: true$", text):
        return [Title(name, Rank.RENAMED)]
    # A long one is the first prompt, which may be cut where a secret is no longer recognised.
    if len(name) < LONGEST_TITLE:
        return [Title(name, Rank.HOST)]
    return []


def _name_in(text: str) -> str:
    found = re.search(r"(?m)^name: ([^|>].*)$(?!\n )", text)
    if found is None:
        raise ValueError("no name, or one of several lines")
    name = found[1]
    if name.startswith("'"):
        return name[1:-1].replace("''", "'")
    if name.startswith('"'):
        return str(json.loads(name))
    return name


class _NamedSource(JsonlSource):
    """A transcript, followed by the session's name from the file beside it."""

    def records(self) -> Iterator[Record]:
        yield from super().records()
        # A name is made from the first prompt, so it is as private as where that was given.
        directory = as_text(self._reader.memory.get("began_in"))
        titles = titles_beside(self._path)
        yield Record(self._line, size=0, entries=[], directory=directory, titles=titles)


class _CopilotTranscripts(JsonlTranscripts):
    def is_transcript(self, file_name: str) -> bool:
        # A session's folder also has whatever files the agent chose to keep there.
        return bool(re.fullmatch(r"(events|[0-9a-f-]{36})\.jsonl", file_name))

    def open(self, location: str, cursor: Cursor) -> Source:
        path, agent = subagents.split(location)
        if agent:
            return JsonlSource(subagents.excerpt(path, agent), location, self.reader, cursor)
        return _NamedSource(files.open_regular(path), path, self.reader, cursor)

    def find(self, places: Sequence[str]) -> list[str]:
        found = []
        for path in super().find(places):
            found += [path, *subagents.locations_in(path)]
        return found

    def subagents(self, location: str, session: str) -> list[str]:
        # Newest first: a hook may lack the time for all, and the older ones are stored by now.
        return subagents.locations_in(location)[::-1]

    def identify(self, location: str, excluded: Sequence[str]) -> Origin | None:
        path, agent = subagents.split(location)
        origin = super().identify(path, excluded)
        if origin is None:
            return None
        if not agent:
            return origin._replace(continues=forked_from(path))
        if self._began_before_its_file(location):
            raise NoConversation("it is a fork's copy of another session's subagent")
        return Origin(agent, origin.directory, parent=origin.session)

    def _began_before_its_file(self, location: str) -> bool:
        with contextlib.closing(self.open(location, Cursor())) as source:
            times = (entry.at for record in source.records() for _, entry in record.entries)
            first = next(filter(None, times), None)
            began = json.loads(source.cursor().memory).get("began", 0)
        return first is not None and first < began


TRANSCRIPTS: Transcripts = _CopilotTranscripts(HOST, _CopilotReader, folders=[SESSIONS])
