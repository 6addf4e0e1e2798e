"""What a session's tool calls say of the files that it may have changed."""

import os
import re
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from reviewstate.hosts import reading_tools, shell_tools
from reviewstate.model.calls import FileWrite, ToolCall
from reviewstate.model.records import RUN_STOPPED, TOOL_CALL, TOOL_RESULT, Entry
from reviewstate.store.transaction import Transaction
from reviewstate.util.jsontext import as_text

# `re` compiles these on first use, since a turn of talk alone needs none.
_SEPARATORS = r"""[\s"'`=<>|;&(),]+"""
_IN_BACKGROUND = r"(?m)(?<![&>|])&\s*($|[)\s])|\b(nohup|setsid|disown)\b|_background: true"
# A call that was under way at some moment began at most this many entries before it.
_ENTRIES_IN_FLIGHT = 40


class EditCall(NamedTuple):
    """What one call of an editing tool did to one file."""

    # When it ended, or else when it began.
    at: int
    # The file's real path.
    file: str
    write: FileWrite
    # False while it has no result. A call that failed is left out altogether.
    has_succeeded: bool


class _CallAndResult(NamedTuple):
    call: Entry
    # Whether its work was done by the time of the baseline.
    is_old: bool
    result: Entry | None = None


class Activity:
    """The tool calls of a stretch of one session's work, with those of its subagents.

    Without `is_complete`, the transcript may lack some, so that anything may have run.
    """

    def __init__(self, is_complete: bool) -> None:
        self.is_complete = is_complete
        # The calls of editing tools since the baseline, and every file that one has named.
        self.edit_calls: list[EditCall] = []
        self.edited: set[str] = set()
        self.commands: list[str] = []
        # When each call began that can write anywhere: a shell, a subagent, an unknown tool.
        # It is 0 where that is not known.
        self.unconfined_at: list[int] = []
        # When the person stopped the run, unless it has gone on since.
        self.interrupted_at: int | None = None
        # The kinds of the entries, which show that the transcript is being written at all.
        self.kinds: set[str] = set()
        # A tool ran whose commands we do not see.
        self._delegated = False
        self._answered: list[_CallAndResult] = []

    def add_turn(self, tx: Transaction, session: str, after: int, recorded: int) -> None:
        """Read a session's entries after a number. Those up to `recorded` are in the baseline."""
        entries = [entry for _, entry in tx.chat.since(session, after)]
        self.kinds.update(entry.kind for entry in entries)
        for entry in entries:
            if entry.event_type == RUN_STOPPED:
                self.interrupted_at = entry.at
            elif entry.event_type == TOOL_CALL:
                self.interrupted_at = None
            elif entry.event_type == "record.skipped":
                self.is_complete = False
        self._add(tx, session, ((entry, entry.sequence <= recorded) for entry in entries))

    def add_since(self, tx: Transaction, session: str, last_id: int) -> None:
        """Read the calls of a session that had not ended when `last_id` was the newest row."""
        after = tx.chat.sequence_at(session, last_id) - _ENTRIES_IN_FLIGHT
        rows = tx.chat.since(session, after)
        self._add(tx, session, ((entry, row_id <= last_id) for row_id, entry in rows))

    @property
    def ran_anything(self) -> bool:
        """Whether something may have run that can write anywhere."""
        return not self.is_complete or bool(self.unconfined_at)

    @property
    def wrote_nothing(self) -> bool:
        """Whether it is known to have run no tool that writes."""
        return not self.ran_anything and not self.edited

    @property
    def may_have_used_git(self) -> bool:
        """Whether a commit may be its own."""
        return not self.is_complete or "git" in self._names or self._delegated

    @property
    def may_have_made_worktree(self) -> bool:
        """Whether a new worktree may be its own."""
        return not self.is_complete or "worktree" in self._names or self._delegated

    @property
    def may_have_left_running(self) -> bool:
        """Whether a command looks as if it started a process that outlives it."""
        return any(re.search(_IN_BACKGROUND, command) for command in self.commands)

    @cached_property
    def words(self) -> set[str]:
        """The words of its shell commands."""
        return set(re.split(_SEPARATORS, "\n".join(self.commands).replace("\\n", "\n")))

    def edits_in(self, root: str) -> dict[str, list[EditCall]]:
        """Return the editing calls in a workspace, by the file's path in it."""
        found: dict[str, list[EditCall]] = {}
        for call in self.edit_calls:
            if call.file.startswith(f"{root}/"):
                found.setdefault(call.file[len(root) + 1 :], []).append(call)
        return found

    def names(self, path: str) -> bool:
        """Tell whether a shell command names a file, and so may have written it."""
        return self._names.issuperset(os.path.basename(path).split())

    def output_about(self, path: str) -> list[Entry]:
        """List the results of the calls that name a file and do not edit it, such as a read."""
        return [each.result for each in self._answered if each.result and path in each.call.text]

    @cached_property
    def _names(self) -> set[str]:
        return {name for word in self.words for name in word.split("/")}

    def _add(self, tx: Transaction, session: str, entries: Iterable[tuple[Entry, bool]]) -> None:
        """Take in entries, each with whether it is from before the baseline."""
        calls: list[_CallAndResult] = []
        waiting: dict[str, int] = {}
        for entry, is_old in entries:
            call_id = as_text((entry.event or {}).get("id"))
            if entry.event_type == TOOL_CALL:
                waiting[call_id] = len(calls)
                calls.append(_CallAndResult(entry, is_old))
            elif entry.event_type == TOOL_RESULT and call_id in waiting:
                index = waiting.pop(call_id)
                calls[index] = _CallAndResult(calls[index].call, is_old, entry)
        if not calls:  # the names of tools take every host's module
            return
        directory = tx.sessions.show(session).cwd or "/"
        readers, shells = reading_tools(), shell_tools()
        for each in calls:
            tool = as_text((each.call.event or {}).get("name"))
            typed = _typed(each.call)
            if not typed.writes:
                self._answered.append(each)
            if tool in readers or tool.startswith("mcp__reviewstate__"):
                continue
            if tool in shells or not typed.is_confined:
                self.unconfined_at.append(each.call.at if typed.is_dated else 0)
                self.commands.append(each.call.text)
                self._delegated |= tool not in shells
            self._add_writes(each, typed, directory)

    def _add_writes(self, each: _CallAndResult, typed: ToolCall, directory: str) -> None:
        def real(path: str) -> str:
            return os.path.realpath(os.path.join(directory, path))

        has_failed = bool(each.result and (each.result.event or {}).get("error"))
        for write in typed.writes:
            # A patch that fails at one file may have changed those before it.
            if has_failed and len(typed.writes) == 1:
                continue
            self.edited.add(real(write.path))
            if write.moved_from:
                write = write._replace(moved_from=real(write.moved_from))
            if not each.is_old and not has_failed:
                at = (each.result or each.call).at
                self.edit_calls.append(EditCall(at, real(write.path), write, bool(each.result)))


def _typed(entry: Entry) -> ToolCall:
    """Return what a call does. An entry from an export names its files, and no more."""
    if entry.call:
        return entry.call
    files = (entry.event or {}).get("files")
    if not isinstance(files, list):
        return ToolCall()
    return ToolCall(tuple(FileWrite(as_text(path)) for path in files if path), is_confined=True)
