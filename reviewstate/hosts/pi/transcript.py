"""Pi's transcripts. All branches of a session's tree are read, in the order they were written."""

import contextlib
import json
import os
import re
from collections.abc import Iterator
from typing import Any

from reviewstate.hosts import edit_calls, entries
from reviewstate.hosts.entries import count, name_of, response, time_of
from reviewstate.hosts.jsonl import JsonlTranscripts
from reviewstate.hosts.pi import HOST
from reviewstate.hosts.reader import Reader
from reviewstate.hosts.transcript import KeyedEntry, Transcripts, checksum
from reviewstate.model.records import COMMAND, ROLLED_BACK, Entry
from reviewstate.model.transcripts import Rank, Tokens, Usage
from reviewstate.util import files
from reviewstate.util.jsonlines import read_lines
from reviewstate.util.jsontext import Object, as_object, as_objects, as_text

_EXPANDED_SKILL = r'(?s)<skill name="([^"]+)" location="[^"]+">\n.*?\n</skill>(?:\n\n(.*))?'


class _PiReader(Reader):
    def feed(self, record: Object, line: int) -> Iterator[KeyedEntry]:
        kind = record.get("type")
        if kind == "session":
            self._read_header(record)
        elif kind == "session_info":
            self.note_title(record.get("name"), Rank.RENAMED, entries.time_of(record))
        message = as_object(record.get("message"))
        if message.get("role") == "assistant":
            self._note_response(record, message)
        model = self.memory.get("model", "")
        self.note_usage(usage_in(record, model, self.memory.get("forked_at", 0)))
        yield from self._change_of_branch(record)
        for index, entry in enumerate(self._entries(record, message)):
            key = as_text(record.get("id"))
            if not key:
                key = f"@{line}:{checksum(entry.text)}"
            yield f"{key}:{index}", entry

    def _change_of_branch(self, record: Object) -> Iterator[KeyedEntry]:
        """Say which prompts are left behind, if a row does not follow the one before it."""
        own = as_text(record.get("id"))
        if not own or "parentId" not in record:
            return
        previous = self.memory.get("leaf")
        self.memory["leaf"] = name_of(own)
        if previous is None or previous == name_of(as_text(record["parentId"])):
            return
        left = [f"{prompt}:0" for prompt in _prompts_off_the_path(self.path, own)]
        notice = entries.notice(ROLLED_BACK, "It went on from an earlier point.", time_of(record))
        yield f"{own}:branch", notice._replace(event={"type": ROLLED_BACK, "left": left})

    def _read_header(self, header: Object) -> None:
        self.note_session(header.get("id"))
        self.note_directory(header.get("cwd"))
        original = os.path.basename(as_text(header.get("parentSession")))
        if original:
            # The name of that file is TIME_ID.jsonl.
            self.continues = original.removesuffix(".jsonl").partition("_")[2]
            self.memory["forked_at"] = entries.time_of(header)

    def _note_response(self, record: Object, message: Object) -> None:
        self.note_model(message.get("responseModel") or message.get("model"))
        # A summary's row names no model.
        self.memory["model"] = name_of(self.model)
        self.memory.pop("failed", None)
        if message.get("stopReason") == "error":
            self.memory["failed"] = name_of(as_text(record.get("id")))

    def _entries(self, record: Object, message: Object) -> Iterator[Entry]:
        at = entries.time_of(record)
        role = message.get("role")
        if role == "user":
            text = as_typed(entries.text_of(message.get("content")))
            if text.strip():
                yield entries.prompt(text, at)
        elif role == "assistant":
            yield from _from_model(message, at)
        elif role == "toolResult":
            call_id = as_text(message.get("toolCallId"))
            failed = bool(message.get("isError"))
            yield entries.tool_result(call_id, message.get("content"), at, failed)
        elif role == "bashExecution":
            yield entries.notice(COMMAND, "!" + as_text(message.get("command")), at, kind="event")
        elif self._takes_failure_back(record):
            # A failure as the last entry would say that the run is over.
            yield entries.notice("run.retried", "Trying again.", at)

    def _takes_failure_back(self, record: Object) -> bool:
        if record.get("type") != "context_edit" or "failed" not in self.memory:
            return False
        return bool(record.get("targetId") == self.memory["failed"])


def _prompts_off_the_path(path: str, leaf: str) -> list[str]:
    """List the ids of the prompts before a row that are not among its ancestors."""
    parents: dict[str, str] = {}
    prompts = []
    with contextlib.suppress(OSError), files.open_regular(path) as file:
        for row in (as_object(line.record) for line in read_lines(file)):
            own = as_text(row.get("id"))
            parents[own] = as_text(row.get("parentId"))
            if own == leaf:
                break
            if as_object(row.get("message")).get("role") == "user":
                prompts.append(own)
    while leaf in parents:
        leaf = parents.pop(leaf)
    return [prompt for prompt in prompts if prompt in parents]


def _from_model(message: Object, at: int) -> Iterator[Entry]:
    ending = message.get("stopReason")
    for block in as_objects(message.get("content")):
        if block.get("type") == "text" and as_text(block.get("text")).strip():
            yield entries.answer(block["text"], at)
        # Pi runs none of the calls in a response that broke off.
        elif block.get("type") == "toolCall" and ending not in ("aborted", "error"):
            yield tool_call(block, at)
    if ending == "aborted":
        yield entries.interruption(at)
    elif ending == "error":
        yield entries.failure(as_text(message.get("errorMessage")) or "The request failed.", at)


def tool_call(block: Object, at: int) -> Entry:
    """Make the entry for a `toolCall` block."""
    call_id = as_text(block.get("id"))
    name = as_text(block.get("name"))
    arguments = as_object(block.get("arguments"))
    if name not in ("write", "edit"):
        return entries.tool_call(call_id, name, arguments, at)
    path = as_text(arguments.get("path")).removeprefix("@")
    if path.startswith("~/"):
        path = os.path.expanduser(path)
    # The path goes first, so that a line of the text cannot be taken for it.
    shown = {"file_path": path} | _texts(name, arguments)
    return entries.tool_call(call_id, name, shown, at, [edit_calls.from_arguments(shown)])


def _texts(name: str, arguments: Object) -> Object:
    if name == "write":
        return {"content": arguments.get("content")}
    edits = [
        {"old_string": edit["oldText"], "new_string": edit.get("newText")}
        for edit in [*_listed(arguments.get("edits")), arguments]
        if "oldText" in edit
    ]
    if len(edits) == 1:
        return edits[0]
    return {"edits": edits}


def _listed(edits: Any) -> list[Object]:
    """Return an `edits` argument as a list. Pi also accepts JSON text, or a single edit."""
    if isinstance(edits, str):
        try:
            edits = json.loads(edits)
        except (ValueError, RecursionError):
            return []
    if isinstance(edits, dict):
        return [edits]
    return as_objects(edits)


def usage_in(row: Object, model: str, forked_at: int) -> Usage | None:
    """Return what a response, a summary, a tool or a cache refresh used."""
    holder = as_object(row.get("message")) or row
    counts = as_object(holder.get("usage"))
    tokens = Tokens(
        input_tokens=count(counts, "input"),
        cache_read_tokens=count(counts, "cacheRead"),
        cache_write_tokens=count(counts, "cacheWrite"),
        output_tokens=count(counts, "output"),
    )
    at = time_of(row)
    # The id is too short to be unique by itself. A fork's copy has the same time and id.
    key = f"pi:{at}:{as_text(row.get('id'))}"
    if 0 < at < forked_at:
        # Tokens count for the earliest record of a response, so a fork's copy is dated later.
        at += 1
    return response(key, at, as_text(row.get("model")) or model, tokens)


def as_typed(prompt: str) -> str:
    """Turn a prompt in which Pi has expanded a skill back into the `/skill:NAME` that was typed."""
    if not prompt.startswith("<skill "):
        return prompt
    found = re.fullmatch(_EXPANDED_SKILL, prompt)
    if found is None:
        return prompt
    name, arguments = found.groups(default="")
    return f"/skill:{name} {arguments}".strip()


class _PiTranscripts(JsonlTranscripts):
    def usual_places(self) -> list[str]:
        # Imported late, because only `import` needs it and hooks must start quickly.
        from reviewstate.hosts.reviewer import read_settings

        settings = read_settings(os.path.join(HOST.home(), "settings.json"))
        chosen = os.environ.get("PI_CODING_AGENT_SESSION_DIR") or settings.get("sessionDir")
        moved = os.path.expanduser(as_text(chosen))
        places = super().usual_places()
        # A relative one is another directory in each project.
        if os.path.isabs(moved):
            places.append(moved)
        return places


TRANSCRIPTS: Transcripts = _PiTranscripts(HOST, _PiReader, folders=["sessions"])
