"""Changes that were rejected or never reviewed. They outlast their session, branch and commit."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reviewstate.config import paths
from reviewstate.findings.finding import Finding, from_log
from reviewstate.gate import lifecycle
from reviewstate.model.files import Pair
from reviewstate.model.gate import GateState, LoggedReview
from reviewstate.model.turns import ON_DISK, FileEdit, Owed
from reviewstate.secrets.paths import may_hold_secrets
from reviewstate.secrets.scan import redact
from reviewstate.store.database import Store
from reviewstate.store.transaction import Transaction
from reviewstate.turns import locate
from reviewstate.turns.diff import without_secrets
from reviewstate.turns.versions import Versions, by_root
from reviewstate.util.errors import ToolError
from reviewstate.util.jsontext import Object
from reviewstate.vcs.git import Git
from reviewstate.vcs.patch import FileChange, render

_INDEX = "the index"
_ONE_QUOTE = bytes.maketrans(b"'", b'"')
_LAYOUT = b" \t\r\n\\,;()"


class OpenChange(NamedTuple):
    """What is left of one session's open edits in one workspace."""

    session: str
    name: str | None
    edits: list[FileEdit]
    versions: Versions
    # By where they are: on disk, or on the branch of that name.
    places: dict[str, list[Pair]]
    # Those that still stand. With none, the change has not been reviewed in full.
    findings: list[Finding]
    # The files of the findings that were not dismissed, whether or not they still stand.
    flagged: frozenset[str]
    # What the agent said to each finding, by fingerprint.
    objections: dict[str, str]
    # The reviewer that rejected it, and those that did not get to check it then.
    rejected_by: str | None
    unchecked_by: tuple[str, ...]
    is_finished: bool

    @property
    def project(self) -> str:
        """The project that its workspace belongs to."""
        return self.edits[0].project

    @property
    def is_on_disk(self) -> bool:
        """Whether it is in the files, and elsewhere only in a commit that they improve on."""
        if self.places.keys() != {ON_DISK, _INDEX}:
            return list(self.places) == [ON_DISK]
        git = self.versions.git
        staged = git.staged(git.commit("HEAD"), conflicts=False)
        improved = {pair.path for pair in self.places[ON_DISK]} - staged.keys()
        return all(pair.path in improved for pair in self.places[_INDEX])

    @property
    def pairs(self) -> list[Pair]:
        """Its files before and after, wherever they are."""
        return [pair for pairs in self.places.values() for pair in pairs]

    @property
    def files(self) -> list[str]:
        """The files that still hold some of it."""
        return sorted({pair.path for pair in self.pairs})

    def described(self) -> list[FileChange]:
        """Compare its files, redacted, but not those that may hold secrets or cannot be read."""
        shown = [pair for pair in self.pairs if not may_hold_secrets(pair.path)]
        return without_secrets(self.versions, shown, locate.readable(self.versions, shown).changes)

    def diff(self) -> str:
        """Write the change as a patch, without the secrets in it."""
        return redact(render(self.described()).decode(errors="replace"))

    def to_json(self) -> Object:
        """Return the change as `gate show` prints it."""
        return {
            "session": self.session,
            "files": self.files,
            "findings": [
                finding.to_json() | {"objection": self.objections.get(finding.fingerprint)}
                for finding in self.findings
            ],
            "diff": self.diff(),
        }


def open_changes(store: Store, project: str, with_git: bool = True) -> Iterator[OpenChange]:
    """Yield the changes of sessions that are not at work, also those that have just finished.

    Without git, edits count as gone if they have left the disk but their branch has not.
    """
    with store.read() as tx:
        edits = tx.turns.open_in(project)
        sessions = dict.fromkeys(edit.session for edit in edits)
        idle = [session for session in sessions if not _is_busy(tx, session)]
    for session in idle:
        own = [edit for edit in edits if edit.session == session]
        yield from _in_each_workspace(store, own, with_git)


def open_changes_anywhere(store: Store, with_git: bool = True) -> Iterator[OpenChange]:
    """Do as `open_changes` for every project. One damaged repository does not stop the rest."""
    with store.read() as tx:
        projects = tx.turns.projects_with_open_edits()
    for project in projects:
        try:
            changes = list(open_changes(store, project, with_git))
        except (ToolError, OSError):
            changes = list(open_changes(store, project, with_git=False))
        yield from changes


def open_changes_of(store: Store, session: str) -> list[OpenChange]:
    """Return what is open of one session's work, even if it is still at it."""
    with store.read() as tx:
        edits = tx.turns.open_edits(session)
    changes = _in_each_workspace(store, edits, with_git=True)
    return [change for change in changes if not change.is_finished]


def open_findings(store: Store, project: str) -> list[Finding]:
    """List the findings for which the project's open changes were rejected, less the dismissed."""
    with store.read() as tx:
        edits = tx.turns.open_in(project)
        sessions = dict.fromkeys(edit.session for edit in edits if edit.owed == Owed.REJECTED)
        rejections = map(tx.gates.last_with_findings, sessions)
        return tx.ledger.open(project, [each for one in rejections for each in _blocking(one)])


def began_at(store: Store, edits: Sequence[FileEdit]) -> int:
    """Return when the turn of the first of these edits began."""
    with store.read() as tx:
        turn = tx.turns.get(edits[0].session, edits[0].turn)
    return turn.started_at if turn else 0


def is_settled(store: Store, session: str) -> bool:
    """Tell whether a session has open edits of which nothing is left. The log learns that later."""
    with store.read() as tx:
        roots = {edit.root for edit in tx.turns.open_edits(session)}
    if not any(map(os.path.isdir, roots)):
        return False
    try:
        return not open_changes_of(store, session)
    except (ToolError, OSError):
        return False


def end_hand_over(store: Store, session: str) -> None:
    """Stop asking for the person if nothing is left of a session's change.

    Its edits stay open, so that the change is owed a review again if it comes back.
    """
    if is_settled(store, session):
        with store.transaction() as tx:
            edits = tx.turns.open_edits(session)
            if edits:
                lifecycle.start_afresh(tx, session, edits[-1].project)


def close_finished(store: Store, project: str) -> list[OpenChange]:
    """Close the changes that are fixed, dismissed or gone, and return the rest."""
    changes = list(open_changes(store, project))
    finished = [change for change in changes if change.is_finished]
    lifecycle.close(store, [edit for change in finished for edit in change.edits])
    return [change for change in changes if not change.is_finished]


def _in_each_workspace(store: Store, edits: list[FileEdit], with_git: bool) -> Iterator[OpenChange]:
    for root, own in by_root(edits).items():
        if os.path.isdir(root):
            yield _examine(store, Versions(store, Git(root)), own, with_git)


def _examine(store: Store, versions: Versions, edits: list[FileEdit], with_git: bool) -> OpenChange:
    """Work out where one workspace's open edits are now, and which findings still stand."""
    session, project = edits[0].session, edits[0].project
    newest = {edit.path: edit.new.digest for edit in edits}
    on_disk = [
        pair
        for pair in locate.on_disk(versions, edits)
        if pair.new.digest == newest[pair.path] or not locate.is_trivial(versions, pair)
    ]
    absent = locate.lacking(versions, edits, on_disk)
    places = {ON_DISK: on_disk}
    if with_git and paths.is_checkout(versions.root):
        places |= locate.on_branches(versions, absent)
        places[_INDEX] = _in_index(versions, edits)
    elif not with_git:
        places["git"] = _perhaps_in_git(store, versions.root, absent)
    with store.read() as tx:
        name = tx.sessions.show(session).name
        state = tx.gates.get(session) or GateState(session)
        rejection = None
        if edits[-1].owed == Owed.REJECTED:
            rejection = tx.gates.last_with_findings(session)
        rejected = _blocking(rejection)
        undismissed = tx.ledger.open(project, rejected)
    places = {place: pairs for place, pairs in places.items() if pairs}
    standing = [each for each in undismissed if _still_stands(versions, each, edits, places)]
    unchecked_by = rejection.unchecked_by if rejection else ()
    is_answered = bool(rejected) and not standing and not unchecked_by
    return OpenChange(
        session=session,
        name=name,
        edits=edits,
        versions=versions,
        places=places,
        findings=standing,
        flagged=frozenset(finding.file for finding in undismissed),
        objections=dict(state.objections),
        rejected_by=rejection.reviewer if rejection else None,
        unchecked_by=unchecked_by,
        is_finished=not places or is_answered,
    )


def _in_index(versions: Versions, edits: Sequence[FileEdit]) -> list[Pair]:
    git = versions.git
    head = git.commit("HEAD")
    committed = git.tree(head, sorted({edit.path for edit in edits}))
    index = committed | git.staged(head, conflicts=False)
    held = {edit.path: index[edit.path] for edit in edits if edit.path in index}
    return locate.in_files(versions, [edit for edit in edits if edit.path in held], held)


def _perhaps_in_git(store: Store, root: str, absent: Sequence[FileEdit]) -> list[Pair]:
    """Guess, without git, which edits have left the disk only because their branch has."""
    branch = paths.branch_of(root)
    with store.read() as tx:
        turns = [tx.turns.get(edit.session, edit.turn) for edit in absent]
    return [
        Pair(edit.path, edit.old, edit.new)
        for edit, turn in zip(absent, turns, strict=True)
        if edit.place != ON_DISK or (turn and turn.branch != branch)
    ]


def _still_stands(
    versions: Versions, finding: Finding, edits: list[FileEdit], places: dict[str, list[Pair]]
) -> bool:
    """Tell whether the code that a finding flags may still be there."""
    flagged = finding.flagged_line.encode()
    if not flagged or os.path.isabs(finding.file) or b"[redacted" in flagged.lower():
        return True
    held = [pair.new for pairs in places.values() for pair in pairs if pair.path == finding.file]
    contents = [versions.data(finding.file, f) for f in (versions.on_disk(finding.file), *held)]
    if any(data is None or _holds(data, flagged) for data in contents):
        return True
    # A model may misquote the code, which is then missing without having been fixed.
    reviewed = [edit.new for edit in edits if edit.path == finding.file]
    if not reviewed:
        return False
    return not _holds(versions.data(finding.file, reviewed[-1]) or b"", flagged)


def _holds(data: bytes, line: bytes) -> bool:
    """Whether a file has this line, however a formatter has laid it out since."""
    return line.translate(_ONE_QUOTE, _LAYOUT) in data.translate(_ONE_QUOTE, _LAYOUT)


def _blocking(review: LoggedReview | None) -> list[Finding]:
    findings = map(from_log, review.findings if review else ())
    return [finding for finding in findings if finding.blocks]


def _is_busy(tx: Transaction, session: str) -> bool:
    presence = tx.presence.running(session)
    state = tx.gates.get(session)
    if presence is None or presence.state != "busy":
        return False
    return state is None or state.hand_over is None
