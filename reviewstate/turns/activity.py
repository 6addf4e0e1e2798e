"""What a session's tool calls say of the files that it may have changed."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from reviewstate.hosts import reading_tools, shell_tools
from reviewstate.model.records import TOOL_CALL, TOOL_RESULT, Entry
from reviewstate.store.transaction import Transaction
from reviewstate.util.jsontext import as_objects, as_text

_SEPARATORS = re.compile(r"""[\s/"'=<>|;&(),]+""")

# A call needs few of these, so `re` compiles each on first use.
_FIRST_TEXT = r"(?m)^(content|old_string|new_string|edits):"
_WRITE_ARGUMENT = r"(?m)^(file_path|content):(?: |\Z)"
_EDIT_ARGUMENT = (
    r"(?m)^(file_path|old_string|new_string|edits|replace_all|instruction"
    r"|allow_multiple|expected_replacements):(?: |\Z)"
)
_PATCHED_FILE = r"(?m)^\*\*\* (Add|Update|Delete) File: (.+)\n(?:\*\*\* Move to: (.+)\n)?"
# Text that was cut or redacted is not what the tool wrote.
_ALTERED = r"(?i)\n\[cut at [^]]*\]$|\[redacted"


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


class Written(NamedTuple):
    """The lines that a call put in and took out. The first and the last may be parts of lines."""

    added: list[str]
    removed: list[str]
    # `added` is the whole file.
    whole: bool = False
    # Each text that it replaced, and with what.
    replacements: tuple[tuple[str, str], ...] = ()


def written_by(call: str, path: str) -> Written | None:
    """Return what a call wrote to one of its files, or None if its text does not tell."""
    if re.search(_ALTERED, call):
        return None
    if "*** Begin Patch" in call and re.search(_PATCHED_FILE, call):
        return _in_patch(call, path)
    text = call.partition(" ")[2]
    first = re.search(_FIRST_TEXT, text)
    if first and first[1] == "content":
        content = _arguments(text, _WRITE_ARGUMENT).get("content", "")
        return Written(content.split("\n"), [], whole=True)
    arguments = _arguments(text, _EDIT_ARGUMENT)
    edits = [arguments] if "new_string" in arguments else _listed_edits(arguments)
    if not edits:
        return None
    pairs = tuple((as_text(e.get("old_string")), as_text(e.get("new_string"))) for e in edits)
    added = [line for _, new in pairs for line in new.split("\n")]
    removed = [line for old, _ in pairs for line in old.split("\n")]
    return Written(added, removed, replacements=pairs)


def in_whole_lines(calls: Sequence[Written], start: str) -> Iterator[Written]:
    """Replay calls on a file's text, to learn the whole lines of which they replaced a part."""
    text = start.replace("\r\n", "\n")
    for call in calls:
        if call.whole:
            text = "\n".join(call.added)
        if not call.replacements:
            yield call
            continue
        added: list[str] = []
        removed: list[str] = []
        for old, new in call.replacements:
            # The transcript does not keep the white space that ends a call.
            piece, put = old.rstrip(), new.rstrip()
            if piece and old in text:
                if new == put:
                    new += old[len(piece) :]
                lines = _lines_around(old, text)
                text = text.replace(old, new)
                old, new = lines, lines.replace(old, new)
            added += new.split("\n")
            removed += old.split("\n")
        yield Written(added, removed)


def _lines_around(piece: str, text: str) -> str:
    """From the first line of a text that holds a piece, to the last."""
    start = text.rfind("\n", 0, text.find(piece)) + 1
    end = f"{text}\n".find("\n", text.rfind(piece) + len(piece))
    return text[start:end]


def _arguments(text: str, names: str) -> dict[str, str]:
    """A name that comes a second time is a line of the text that was written."""
    starts: dict[str, re.Match[str]] = {}
    for found in re.finditer(names, text):
        starts.setdefault(found[1], found)
    ends = [*(found.start() - 1 for found in starts.values()), len(text)][1:]
    return {
        name: text[found.end() : end]
        for (name, found), end in zip(starts.items(), ends, strict=False)
    }


def _listed_edits(arguments: dict[str, str]) -> list[dict[str, str]]:
    try:
        return as_objects(json.loads(arguments.get("edits", "[]")))
    except ValueError:
        return []


def _in_patch(patch: str, path: str) -> Written | None:
    headers = list(re.finditer(_PATCHED_FILE, patch))
    ends = [header.start() for header in headers[1:]] + [len(patch)]
    added: list[str] = []
    removed: list[str] = []
    for header, end in zip(headers, ends, strict=True):
        if path not in (header[2].strip(), (header[3] or "").strip()):
            continue
        if header[1] == "Delete" or header[3]:
            return None
        lines = patch[header.end() : end].split("\n")
        added += [line[1:] for line in lines if line.startswith("+")]
        removed += [line[1:] for line in lines if line.startswith("-")]
        if header[1] == "Add":
            return Written(added, [], whole=True)
    return Written(added, removed)
