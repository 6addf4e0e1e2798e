"""Whose work the change to one file is: proven the agent's, not the agent's, or uncertain.

Only replaying the session's own editing calls proves a change. `docs/turns.md` has the rules.
"""

from collections.abc import Sequence
from typing import NamedTuple

from reviewstate.model.calls import FileWrite
from reviewstate.model.files import File, git_mode, is_same
from reviewstate.model.records import Entry
from reviewstate.turns.activity import EditCall
from reviewstate.turns.brought import Brought, GitWork, KnownLines
from reviewstate.turns.layout import split_by_layout
from reviewstate.turns.replay import replay, reveal, take_back
from reviewstate.turns.versions import Versions
from reviewstate.turns.weave import Author, AuthoredEdit, Weave, made_by
from reviewstate.util.hashing import digest
from reviewstate.vcs.diff import LineEdit, Lines, diff, have_words, split_lines
from reviewstate.vcs.history import Delta


class Evidence(NamedTuple):
    """All that is known of who may have changed one file."""

    own_calls: Sequence[EditCall] = ()
    other_calls: Sequence[EditCall] = ()
    # The proven parts of the edits that other sessions have recorded meanwhile.
    other_edits: Sequence[Delta] = ()
    git: GitWork = GitWork()
    # What tools have shown the agent of the file.
    shown: Sequence[Entry] = ()
    # The version at the start was seen, and is no guess.
    has_baseline: bool = True
    # Whose the changes are that no call explains.
    otherwise: Author = Author.UNCERTAIN


class Attribution(NamedTuple):
    """A file with all of the session's changes reverted, and with only the proven ones."""

    without_agent: File
    without_proven: File


def attribute(
    versions: Versions, path: str, start: File, end: File, evidence: Evidence
) -> Attribution | None:
    """Work out which of a file's changes this session made. None if it had no part in them."""
    brought = Brought(versions, path, end, evidence.git)
    expected = brought.applied_to(start)
    if is_same(expected, end):
        return None
    before, after = versions.lines(path, expected), versions.lines(path, end)
    if before is None or after is None or before == after:
        return _as_a_whole(expected, end, evidence)

    others = brought.others_lines(Delta(start, expected), evidence.other_edits)
    in_git = KnownLines(versions, path, evidence.git.available)
    weave = _Replay(before, after, evidence, others, in_git).run()
    without_agent = weave.without([Author.OWN, Author.UNCERTAIN])
    if without_agent == after:
        return None
    old = versions.either(path, without_agent, expected, end)
    without_proven = weave.without([Author.OWN])
    if without_proven != without_agent:
        return Attribution(old, versions.either(path, without_proven, end, old))
    if old.exists and end.exists and git_mode(old.mode) != git_mode(end.mode):
        return Attribution(old, old._replace(mode=end.mode))  # no editing call changes a mode
    if not end.exists and not any(call.write.deletes for call in evidence.own_calls):
        return Attribution(old, end)
    return Attribution(old, old)


def _as_a_whole(expected: File, end: File, evidence: Evidence) -> Attribution | None:
    """Attribute a change that has no lines: to a large or binary file, an empty one, or a mode."""
    calls = _in_order(evidence)
    author = evidence.otherwise
    if calls and expected.digest != end.digest:
        call, caller = calls[-1]
        content = call.write.content
        if end.exists:
            is_explained = content is not None and digest(_bytes(content)) == end.digest
        else:
            is_explained = call.write.deletes
        if is_explained and (evidence.has_baseline or caller == Author.OTHER):
            author = caller
    if author == Author.OTHER:
        return None
    return Attribution(expected, expected if author == Author.OWN else end)


class _Replay:
    """Replays everyone's calls from one version of a file, and then accounts for the rest."""

    def __init__(
        self, start: Lines, end: Lines, evidence: Evidence, others: KnownLines, in_git: KnownLines
    ) -> None:
        self.weave = Weave(start)
        self.evidence = evidence
        self.others = others
        self.in_git = in_git
        self.start = _text(start)
        self.end = _text(end)
        self.text = self.start

    def run(self) -> Weave:
        """Return the weave of all changes from the start to the end."""
        misfits = []
        for call, author in _in_order(self.evidence):
            call = call._replace(write=reveal(call.write, self.start, self.end))
            if author == Author.OTHER and self._was_not_made(call):
                continue
            text = replay(call.write, self.text)
            if text is not None:
                self._make_call(call, author, text)
            elif call.has_succeeded:
                misfits.append((call, author))

        # A call that did not fit came after a change that we did not see. It may fit backwards.
        text = self.end
        last_calls = []
        for call, author in reversed(misfits):
            earlier = take_back(call.write, text)
            if earlier is not None and not _is_made(call.write, self.text):
                last_calls.append((call, author, text))
                text = earlier
        self._make_the_rest(text)
        for call, author, text in reversed(last_calls):
            self._make_call(call, author, text)
        return self.weave

    def _was_not_made(self, call: EditCall) -> bool:
        """Tell whether another session's call is still to come, or is in the start already."""
        replacements = call.write.replacements
        if not call.has_succeeded:
            return call.write.content != self.end and not _is_made(call.write, self.end)
        adds_only = all(each.old in each.new for each in replacements)
        return adds_only and _is_made(call.write, self.text)

    def _make_call(self, call: EditCall, author: Author, text: str) -> None:
        edits = diff(_lines(self.text), _lines(text))
        if author == Author.OTHER:
            authored = [self.others.share_out(edit, author, author) for edit in edits]
        elif call.write.replacements:
            authored = [made_by(author, edit) for edit in edits]
        else:
            authored = self._rewritten(call, edits)
        self.weave.apply(authored)
        self.text = text

    def _rewritten(self, call: EditCall, edits: list[LineEdit]) -> list[AuthoredEdit]:
        """Attribute a call that writes a whole file, and so may repeat what others put in it."""
        if not self.evidence.has_baseline:
            return [made_by(Author.UNCERTAIN, edit) for edit in edits]
        shown = _bytes("\n".join(each.text for each in self.evidence.shown if each.at <= call.at))
        expected = _bytes(self.text)

        def was_there(line: bytes) -> bool:
            """Whether the line may have come into the file in a way that we did not see."""
            if not have_words([line]):
                return False
            if line.rstrip(b"\r\n") in self.in_git.added:
                return True
            return line.strip() in shown and line.strip() not in expected

        authored = []
        for edit in edits:
            shared = self.others.share_out(edit, Author.OTHER, Author.OWN)
            adders = [
                Author.UNCERTAIN if author == Author.OWN and was_there(line) else author
                for line, author in zip(edit.added, shared.adders, strict=True)
            ]
            authored.append(shared._replace(adders=adders))
        return authored

    def _make_the_rest(self, text: str) -> None:
        """Account for the changes that no call explains."""
        authors = self.weave.authors
        authored = []
        for edit in diff(_lines(self.text), _lines(text)):
            for part, is_reformatting in split_by_layout(edit):
                replaced = authors[part.old_start - 1 : part.old_stop - 1]
                author = self._reformatter(part, set(replaced)) if is_reformatting else None
                if author:
                    authored.append(made_by(author, part))
                    continue
                shared = self.others.share_out(part, Author.OTHER, self.evidence.otherwise)
                # We never saw another's line on disk, so its loss is no change of this session's.
                removers = [
                    Author.OTHER if added_by == Author.OTHER else remover
                    for added_by, remover in zip(replaced, shared.removers, strict=True)
                ]
                authored.append(shared._replace(removers=removers))
        self.weave.apply(authored)
        self.text = text

    def _reformatter(self, edit: LineEdit, authors: set[Author]) -> Author | None:
        """Say whose edit a formatter's belongs to: that which wrote the lines, or set it off."""
        writers = authors - {Author.NOBODY}
        if writers:
            return writers.pop() if len(writers) == 1 else None
        # Indenting a line can change its meaning, and so may be anyone's work.
        is_indented = [line.lstrip() for line in edit.removed] == [
            line.lstrip() for line in edit.added
        ]
        if self.evidence.own_calls and self.evidence.has_baseline and not is_indented:
            return Author.OWN
        return None


def _in_order(evidence: Evidence) -> list[tuple[EditCall, Author]]:
    # In one millisecond, others come first, or writing a whole file would claim their lines.
    calls = [(call, Author.OTHER) for call in evidence.other_calls]
    calls += [(call, Author.OWN) for call in evidence.own_calls]
    return sorted(calls, key=lambda each: each[0].at)


def _is_made(write: FileWrite, text: str) -> bool:
    return bool(write.replacements) and all(each.new in text for each in write.replacements)


def _text(lines: Lines) -> str:
    return b"".join(lines).decode(errors="surrogateescape")


def _bytes(text: str) -> bytes:
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:  # half a surrogate pair in a call, which no file has
        return text.encode(errors="replace")


def _lines(text: str) -> Lines:
    return split_lines(_bytes(text))
