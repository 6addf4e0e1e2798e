"""What a session's tool calls say of the files that it may have changed."""

import os
import re
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from reviewstate.core.records import TOOL_CALL, TOOL_RESULT, Entry
from reviewstate.core.text.jsontext import as_text
from reviewstate.hosts import reading_tools, shell_tools
from reviewstate.store.db.transaction import Transaction

_SEPARATORS = re.compile(r"""[\s/"'=<>|;&(),]+""")


class EditCall(NamedTuple):
    """One file of one call of an editing tool."""

    at: int
    # The file's real path, and its path as the call spelled it.
    file: str
    spelled: str
    text: str


class Activity:
    """A session's tool calls after one of its entries.

    Those that had finished by the row `chat_mark` are left out. Without `is_complete`, the
    transcript may lack some, so that anything may have run.
    """

    def __init__(
        self, tx: Transaction, session: str, after: int, is_complete: bool, chat_mark: int = 0
    ) -> None:
        self.edit_calls: list[EditCall] = []
        self.commands: list[str] = []
        self.is_complete = is_complete
        # A tool ran that may write and does not say where: a shell, a subagent, or one unknown.
        self.ran_anything = not is_complete
        # The kinds of the entries, which show that the transcript is being written at all.
        self.kinds: set[str] = set()
        # A tool ran whose commands we do not see, such as a subagent.
        self._delegated = False
        self._cwd = tx.sessions.show(session).cwd or "/"
        calls: dict[str, Entry] = {}
        for position, entry in tx.chat.since(session, after):
            self.kinds.add(entry.kind)
            event = entry.event or {}
            call_id = as_text(event.get("id")) or str(position)
            if entry.event_type == TOOL_CALL:
                calls[call_id] = entry
            elif entry.event_type == TOOL_RESULT and call_id in calls:
                failed_to_edit = event.get("error") and "files" in (calls[call_id].event or {})
                if failed_to_edit or position <= chat_mark:
                    del calls[call_id]
        if calls:  # the names of tools take every host's module
            self._add_all(calls.values())

    @property
    def wrote_nothing(self) -> bool:
        """Whether it is known to have run no tool that writes."""
        return not self.ran_anything and not self.edit_calls

    @property
    def may_have_used_git(self) -> bool:
        """Whether a commit may be its own."""
        return not self.is_complete or "git" in self._words or self._delegated

    @property
    def may_have_made_worktree(self) -> bool:
        """Whether a new worktree may be its own."""
        return not self.is_complete or "worktree" in self._words or self._delegated

    def edits_in(self, root: str) -> dict[str, list[EditCall]]:
        """Return the editing calls in a workspace, by the file's path in it."""
        found: dict[str, list[EditCall]] = {}
        for call in self.edit_calls:
            if call.file.startswith(f"{root}/"):
                found.setdefault(call.file[len(root) + 1 :], []).append(call)
        return found

    def names(self, path: str) -> bool:
        """Tell whether a shell command names a file, and so may have written it."""
        return self._words.issuperset(os.path.basename(path).split())

    @cached_property
    def _words(self) -> set[str]:
        return set(_SEPARATORS.split("\n".join(self.commands)))

    def _add_all(self, calls: Iterable[Entry]) -> None:
        readers, shells = reading_tools(), shell_tools()
        for call in calls:
            event = call.event or {}
            tool, files = as_text(event.get("name")), event.get("files")
            if tool in readers or tool.startswith("mcp__reviewstate__"):
                continue
            if tool in shells:
                self.commands.append(call.text)
                self.ran_anything = True
            elif not isinstance(files, list):
                self._delegated = self.ran_anything = True
            if isinstance(files, list):
                for name in filter(None, map(as_text, files)):
                    file = os.path.realpath(os.path.join(self._cwd, name))
                    self.edit_calls.append(EditCall(call.at, file, name, call.text))
