"""Codex's transcripts."""

import re
from collections.abc import Iterator
from typing import Any

from reviewstate.hosts import edit_calls, entries
from reviewstate.hosts.codex import HOST
from reviewstate.hosts.codex.subagents import files_of_subagents
from reviewstate.hosts.codex.usage import time_in, usage_in
from reviewstate.hosts.jsonl import JsonlTranscripts
from reviewstate.hosts.reader import Reader
from reviewstate.hosts.transcript import KeyedEntry, Transcripts, checksum
from reviewstate.hosts.waker import NUDGE
from reviewstate.model.calls import ToolCall
from reviewstate.model.records import ROLLED_BACK, Entry
from reviewstate.model.transcripts import Rank
from reviewstate.util import jsontext
from reviewstate.util.errors import InputError
from reviewstate.util.jsontext import Object, as_object, as_objects, as_text

# How the parts of a prompt begin that no person typed. Older versions do not label them.
_INJECTED = (
    "<environment_context>",
    "<user_instructions>",
    "<hook_prompt",
    "<turn_aborted>",
    "<skill>",
    "<user_shell_command>",
    "<subagent_notification>",
    "# AGENTS.md instructions",
)
# These are removed only after an entry's key is made, because stored keys were made with them in.
_INJECTED_LATER = ("<recommended_plugins>", "<goal_context>", "<codex_internal_context")
_EDITOR_CONTEXT = ("# Context from my IDE setup:", "# Files mentioned by the user:")
_REQUEST = r"(?m)^## My request(?: for Codex)?:\s*"
# The tool with which a model calls other tools from JavaScript.
_SCRIPT = "exec"
_DIRECTORY = r"<cwd>(.+?)</cwd>|Current working directory: (.+)"


class _CodexReader(Reader):
    def feed(self, record: Object, line: int) -> Iterator[KeyedEntry]:
        self.note_usage(usage_in(record, self.memory))
        kind = record.get("type")
        payload = as_object(record.get("payload"))
        entry = None
        if self._is_inherited(payload):
            return
        if kind == "session_meta" and not self.session:
            self._begin(payload)
        elif kind is None and "id" in record and "instructions" in record:
            # The first versions wrote the header and the items with no envelope.
            self._begin(record)
            self.memory["began"] = entries.time_of(record)
        elif not payload and as_text(kind):
            payload = record
            entry = self._bare_item(record)
        elif kind == "turn_context":
            self.note_model(payload.get("model"))
            self.note_directory(payload.get("cwd"))
        elif kind == "response_item":
            entry = _item(payload, entries.time_of(record))
        elif kind == "event_msg":
            entry = _ending(payload, entries.time_of(record))
            yield from self._patch_of_script(payload, entries.time_of(record))
            if payload.get("type") == "thread_name_updated":
                self.note_title(payload.get("thread_name"), Rank.RENAMED, entries.time_of(record))
        if entry:
            self._note_patch(entry)
            ordinal = jsontext.as_count(record.get("ordinal"))
            name = as_text(payload.get("id")) or ordinal or f"@{line}"
            key = f"{name}:{checksum(entry.text):x}"
            if entry.kind == "user":
                entry = _as_typed(entry, payload)
            if entry.kind != "user" or entry.text.strip():
                yield key, entry

    def _is_inherited(self, payload: Object) -> bool:
        """Tell whether a subagent's record replays its parent's: its turn is older than it is."""
        began = self.memory.get("subagent_began")
        turn_began = time_in(as_text(payload.get("turn_id")))
        if began and turn_began:
            self.memory["inherited"] = turn_began < began
        return bool(self.memory.get("inherited"))

    def _note_patch(self, entry: Entry) -> None:
        """Remember the calls that show their own patch, which Codex reports a second time."""
        if entry.event and "files" in entry.event:
            self.memory["patches"] = [*self.memory.get("patches", [])[-9:], entry.event["id"]]

    def _patch_of_script(self, event: Object, at: int) -> Iterator[KeyedEntry]:
        """Make a call and its result of the report that a script has applied a patch."""
        report = as_object(event.get("item")) if event.get("type") == "item_completed" else event
        if report.get("type") not in ("FileChange", "patch_apply_end"):
            return
        call_id = as_text(report.get("call_id") or report.get("id"))
        writes = edit_calls.from_file_changes(report.get("changes"))
        if not call_id or not writes or call_id in self.memory.get("patches", []):
            return
        # The patch's text is in the script's entry already.
        names = "\n".join(write.path for write in writes)
        yield f"patch:{call_id}", entries.tool_call(call_id, "apply_patch", names, at, writes)
        status = as_text(report.get("status")) or "completed"
        failed = status != "completed" or report.get("success") is False
        yield f"patched:{call_id}", entries.tool_result(call_id, status, at, failed)

    def _begin(self, header: Object) -> None:
        self.note_session(header.get("id"))
        self.note_directory(header.get("cwd"))
        self.note_branch(as_object(header.get("git")).get("branch"))
        source = as_object(header.get("source"))
        self.is_subagent = "subagent" in source
        if self.is_subagent:
            self.memory["subagent_began"] = time_in(self.session)
            spawn = as_object(as_object(source["subagent"]).get("thread_spawn"))
            self.parent = as_text(spawn.get("parent_thread_id") or header.get("parent_thread_id"))

    def _bare_item(self, item: Object) -> Entry | None:
        text = entries.text_of(item.get("content"))
        if item.get("role") == "user" and text.startswith("<environment_context>"):
            found = re.search(_DIRECTORY, text)
            if found:
                self.note_directory(found[1] or found[2])
        return _item(item, entries.time_of(item) or self.memory.get("began", 0))


def _item(item: Object, at: int) -> Entry | None:
    kind = as_text(item.get("type"))
    if kind == "message":
        return _message(item, at)
    if kind.endswith("_call"):
        return _tool_call(item, at)
    if kind.endswith("_output"):
        return entries.tool_result(as_text(item.get("call_id")), item.get("output"), at)
    return None


def _tool_call(item: Object, at: int) -> Entry:
    call_id = as_text(item.get("call_id"))
    name = as_text(item.get("name")) or item["type"]
    arguments = _arguments(item)
    entry = entries.tool_call(call_id, name, arguments, at)
    if name == _SCRIPT and _only_patches(as_text(arguments)):
        return entry._replace(call=ToolCall(is_confined=True))
    if name == _SCRIPT or "*** Begin Patch" not in entry.text:
        return entry
    return entries.tool_call(call_id, name, arguments, at, edit_calls.from_patch(entry.text))


def _only_patches(script: str) -> bool:
    """Tell whether a script calls no tool that writes but `apply_patch`, whose work is reported."""
    used = set(re.findall(r"\btools\b(?:\.(\w+))?", script))
    return bool(used) and used <= {"apply_patch", *HOST.reading_tools}


def _arguments(item: Object) -> Any:
    given = item.get("arguments")
    if not isinstance(given, str):
        return given or item.get("input") or item.get("action")
    try:
        return jsontext.parse(given, "arguments")
    except InputError:
        return given


def _message(item: Object, at: int) -> Entry | None:
    parts = [entries.text_of([part]) for part in as_objects(item.get("content"))]
    if item.get("role") == "user":
        entry = entries.prompt("\n".join(_typed(parts, item)), at)
    elif item.get("role") == "assistant":
        entry = entries.answer("\n".join(parts), at)
    else:
        return None
    return entry if entry.text.strip() else None


def _typed(parts: list[str], item: Object) -> list[str]:
    """Keep the parts of a user message that the person typed."""
    metadata = as_object(item.get("internal_chat_message_metadata_passthrough"))
    kinds = metadata.get("content_item_kinds")
    if isinstance(kinds, list):
        if len(kinds) != len(parts):
            kinds = kinds[:1] * len(parts)
        labelled = zip(parts, kinds, strict=False)
        parts = [part for part, kind in labelled if as_text(kind).startswith("user.")]
    return [part for part in parts if not part.lstrip().startswith((*_INJECTED, NUDGE))]


def _as_typed(prompt: Entry, item: Object) -> Entry:
    if prompt.text.lstrip().startswith("<user_action>"):  # the findings of `/review`
        return entries.notice("review", entries.between(prompt.text, "results"), prompt.at)
    return prompt._replace(text=_request(item))


def _request(item: Object) -> str:
    """Return what the person typed, less the context that Codex or an editor put around it."""
    parts = [entries.text_of([part]) for part in as_objects(item.get("content"))]
    kept = []
    for part in _typed(parts, item):
        if part.lstrip().startswith(_EDITOR_CONTEXT):
            kept.append(re.split(_REQUEST, part, maxsplit=1)[-1].strip())
        elif not part.lstrip().startswith(_INJECTED_LATER):
            kept.append(part)
    return "\n".join(kept)


def _rollback(event: Object, at: int) -> Entry:
    turns = jsontext.as_count(event.get("num_turns")) or 1
    text = "The last turn was taken back."
    if turns > 1:
        text = f"The last {turns} turns were taken back."
    notice = entries.notice(ROLLED_BACK, text, at)
    return notice._replace(event={"type": ROLLED_BACK, "turns": turns})


def _ending(event: Object, at: int) -> Entry | None:
    if event.get("type") == "turn_aborted":
        return entries.interruption(at)
    if event.get("type") == "thread_rolled_back":
        return _rollback(event, at)
    error = event.get("error")
    if event.get("type") == "task_complete" and error:
        message = as_object(error).get("message", error)
        return entries.failure(entries.text_of(message), at)
    return None


class _CodexTranscripts(JsonlTranscripts):
    def subagents(self, location: str, session: str) -> list[str]:
        return files_of_subagents(location, session)


TRANSCRIPTS: Transcripts = _CodexTranscripts(
    HOST, _CodexReader, folders=["sessions", "archived_sessions"]
)
