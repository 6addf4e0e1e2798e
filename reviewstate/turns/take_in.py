"""Storing the edits that a turn has made in one workspace since its baseline there."""

import os
from collections.abc import Iterator, Sequence

from reviewstate.config import paths
from reviewstate.config.load import is_excluded
from reviewstate.model.files import Snapshot
from reviewstate.model.records import MESSAGE_PREFIX
from reviewstate.model.turns import COLLISION, ON_DISK, Baseline, Commit, FileEdit, Owed, Refs, Turn
from reviewstate.secrets.scan import redact
from reviewstate.store.database import Store
from reviewstate.store.executor import new_id
from reviewstate.store.transaction import Transaction
from reviewstate.turns.activity import Activity
from reviewstate.turns.line_index import runs_added
from reviewstate.turns.recorder import Recorder
from reviewstate.turns.span import Neighbours, Span
from reviewstate.turns.versions import Versions, by_path
from reviewstate.util import clock
from reviewstate.util.strings import one_line
from reviewstate.vcs.diff import diff
from reviewstate.vcs.git import Git
from reviewstate.vcs.history import History
from reviewstate.vcs.snapshots import is_bookkeeping, save_contents
from reviewstate.vcs.state import WorkspaceState, changed_since, excluded_below

_MOST_FILES = 10
_MOST_WORDS = 500


def take_in(recorder: Recorder, root: str, activity: Activity, roots: Sequence[str]) -> None:
    """Store a turn's edits and commits in one of its `roots`, and move the baseline there."""
    store, config = recorder.store, recorder.config_in(root)
    others = recorder.neighbours(root)
    before, workspace = recorder.read_workspace(root)
    turn = recorder.turn or Turn(recorder.session, 1, clock.now(), branch=workspace.refs.branch)
    versions = Versions(store, Git(root), workspace.snapshot.files)
    baseline, start = recorder.baselines.get(root), before
    has_baseline = start is not None
    if baseline is None or start is None:
        baseline, start = _guess_start(recorder, versions.git, workspace)
    neighbours = _neighbours(store, baseline, others)
    history = History(
        versions.git, baseline, start.commit, workspace, _RecordedClaims(recorder, activity, roots)
    )
    excluded = excluded_below(config, root)
    span = Span(
        versions,
        history,
        start=start,
        has_baseline=has_baseline,
        activity=activity,
        neighbours=neighbours,
        excluded=excluded,
    )
    owed = Owed.UNREVIEWED if config.gate_is_on else None
    edits = assign_to_turn(store, versions, turn, list(span.edits()), owed)
    commits = []
    if activity.may_have_used_git or edits:
        commits = _commits(history, turn)
    notes = []
    if edits and others:
        notes = find_collisions(store, edits, neighbours, others, workspace)
    runs = runs_added(versions, edits) if edits else {}
    contents = dict(versions.to_keep(edits)) if paths.is_checkout(root) else {}
    # Contents come first, so that no edit lacks them, and again in case a prune came between.
    # They are mostly all that the snapshot lacks too, which then needs no write for its own.
    _save_missing(store, contents)
    moved = recorder.new_baseline(root, before, workspace)
    with store.transaction() as tx:
        if recorder.turn is None:
            tx.turns.save(turn)
        is_first_work = bool(edits) and tx.turns.last_with_edits(turn.session) is None
        tx.turns.add_edits(edits)
        for edit in edits:
            tx.turns.index(edit.id, runs[edit.id])
        tx.turns.add_commits(commits)
        for note in notes:
            tx.notices.leave(*note)
        recorder.move_baseline(tx, moved)
    recorder.turn = turn
    _save_missing(store, contents)
    if is_first_work or commits:
        from reviewstate.turns.repository import identify  # needed about once in a session

        identify(store, paths.project_of(root))


class _RecordedClaims:
    """What the record knows of whose a new worktree or commit is."""

    def __init__(self, recorder: Recorder, activity: Activity, roots: Sequence[str]) -> None:
        self.recorder = recorder
        self.activity = activity
        self.roots = roots

    def is_unwatched(self, worktree: str) -> bool:
        if worktree in self.roots or not self.activity.may_have_made_worktree:
            return False
        with self.recorder.store.read() as tx:
            return not tx.turns.neighbours(self.recorder.session, worktree)

    def made_by_others(self, commits: Sequence[str]) -> set[str]:
        with self.recorder.store.read() as tx:
            recorded = [each for commit in commits for each in tx.turns.commits(commit)]
        return {each.id for each in recorded if each.session != self.recorder.session}


def assign_to_turn(
    store: Store, versions: Versions, turn: Turn, edits: Sequence[FileEdit], owed: Owed | None
) -> list[FileEdit]:
    """Give edits their ids and their turn, and count what they add to that turn's patch."""
    if not edits:
        return []
    with store.read() as tx:
        stored = tx.turns.edits(turn.session, turn.number)
    earlier = by_path(e for e in stored if e.root == versions.root and e.place == ON_DISK)
    project = paths.project_of(versions.root)
    finished = []
    for edit in edits:
        prior = earlier.get(edit.path, []) if edit.place == ON_DISK else []
        old = versions.lines(edit.path, versions.without(edit.old, prior))
        patch = diff(old or [], versions.lines(edit.path, edit.new) or [])
        finished.append(
            edit._replace(
                id=new_id(),
                turn=turn.number,
                project=project,
                added=sum(len(each.added) for each in patch) - sum(e.added for e in prior),
                removed=sum(len(each.removed) for each in patch) - sum(e.removed for e in prior),
                owed=owed,
            )
        )
    return finished


def _commits(history: History, turn: Turn) -> list[Commit]:
    return [
        Commit(turn.session, turn.number, commit, one_line(redact(subject)))
        for commit, subject in history.subjects().items()
    ]


def _save_missing(store: Store, contents: dict[str, bytes]) -> None:
    with store.read() as tx:
        missing = [item for item in contents.items() if not tx.snapshots.has_content(item[0])]
    save_contents(store, missing)


def _guess_start(
    recorder: Recorder, git: Git, workspace: WorkspaceState
) -> tuple[Baseline, Snapshot]:
    """With no snapshot to go by, what has been written or committed since the prompt counts."""
    files, commit = workspace.snapshot.files, workspace.snapshot.commit
    baseline = Baseline(
        recorder.session, git.root, None, workspace.at, sequence=0, chat_mark=0, refs=workspace.refs
    )
    if git.root in recorder.baselines:
        since = recorder.baselines[git.root].at
    elif recorder.turn:
        since = recorder.turn.started_at
    elif paths.is_checkout(git.root):  # no hook ran, so all that is uncommitted may be the agent's
        return baseline, Snapshot(commit, {})
    else:
        return baseline, workspace.snapshot
    untouched = {path: f for path, f in files.items() if not changed_since(git.root, path, since)}
    refs = workspace.refs._replace(staged=())
    if commit:
        project = paths.project_of(git.root)
        related = [m for m in recorder.first_baselines if paths.project_of(m.root) == project]
        known = [tip for each in related for tip in each.refs.tips]
        made = git.commits_since(since, commit, known)
        # Within the second of the prompt, only the old tips can tell whose a commit is.
        if made and (related or git.commit(f"{made[-1]}^")):
            commit = git.commit(f"{made[-1]}^")
            refs = Refs(refs.branch, tuple(set(refs.tips) - set(made)), refs.stashes)
    return baseline._replace(at=since, refs=refs), Snapshot(commit, untouched)


def _neighbours(store: Store, baseline: Baseline, others: list[Baseline]) -> Neighbours:
    """Gather what the sessions that are in the workspace, or have left it since, did there."""
    calls = {}
    with store.read() as tx:
        recorded = tx.turns.edits_since(baseline.root, baseline.at)
        edits = [e for e in recorded if e.session != baseline.session and e.place == ON_DISK]
        for session in {*(each.session for each in others), *(edit.session for edit in edits)}:
            activity = Activity(is_complete=True)
            subagents = tx.sessions.subagents(session)
            recent = [each.id for each in subagents if each.updated_at >= baseline.at]
            for member in (session, *recent):
                activity.add_since(tx, member, baseline.chat_mark)
            calls[session] = activity.edits_in(baseline.root)
    return Neighbours(by_path(edits), calls)


def unrecorded_files(recorder: Recorder, activity: Activity, roots: Sequence[str]) -> list[str]:
    """List the files that the turn wrote and the record leaves out: ignored, or in no checkout."""
    turn = recorder.turn
    if turn is None:
        return []
    with recorder.store.read() as tx:
        edits = tx.turns.edits(turn.session, turn.number)
    files = set(activity.edited)
    if not edits:  # then it matters whether a shell command has written a file that it names
        named = [os.path.join(recorder.root, word) for word in sorted(activity.words)[:_MOST_WORDS]]
        files.update(file for file in named if paths.is_inside(file, recorder.root))
    files -= {f"{edit.root}/{edit.path}" for edit in edits}
    written = {
        file
        for file in filter(os.path.isfile, files)
        if changed_since("/", file, turn.started_at)
        if not is_bookkeeping(file.removeprefix(recorder.root))
        if not is_excluded(recorder.config, os.path.dirname(file))
    }
    found = [file for file in written if not any(paths.is_inside(file, root) for root in roots)]
    for root in filter(paths.is_checkout, roots):
        inside = [os.path.relpath(file, root) for file in written if paths.is_inside(file, root)]
        if inside:
            found += Git(root).ignored_among(inside)
    return [one_line(file) for file in sorted(found)[:_MOST_FILES]]


def find_collisions(
    store: Store,
    edits: Sequence[FileEdit],
    neighbours: Neighbours,
    others: list[Baseline],
    workspace: WorkspaceState,
) -> list[tuple[str, str, str]]:
    """Return a note for both sessions of each collision: whose it is, its topic and its text."""
    mine = {edit.path for edit in edits if _is_theirs_to_answer_for(edit)}
    if not mine:
        return []
    notes: list[tuple[str, str, str]] = []
    with store.read() as tx:
        for other in others:
            if not tx.presence.running(other.session):
                continue
            theirs = {*neighbours.calls[other.session], *_still_at_stake(tx, other, workspace)}
            for path in sorted(mine & theirs)[:_MOST_FILES]:
                notes.append(_note(tx, edits[0].session, other.session, path))
                notes.append(_note(tx, other.session, edits[0].session, path))
    return notes


def _is_theirs_to_answer_for(edit: FileEdit) -> bool:
    return edit.place == ON_DISK and (edit.is_partly_certain or edit.named)


def _still_at_stake(tx: Transaction, other: Baseline, workspace: WorkspaceState) -> Iterator[str]:
    """The files of a session's latest turn, and its earlier ones that are not committed."""
    latest = tx.turns.last(other.session)
    for edit in tx.turns.edits(other.session):
        if edit.root != other.root or not _is_theirs_to_answer_for(edit):
            continue
        if edit.path in workspace.snapshot.files or (latest and edit.turn == latest.number):
            yield edit.path


def _note(tx: Transaction, session: str, other: str, path: str) -> tuple[str, str, str]:
    name = one_line(tx.sessions.show(other).name or other)
    text = (
        f"{MESSAGE_PREFIX} {name}, another agent in this checkout, has also changed "
        f"{one_line(path)}. Read it again before you edit it, and keep its work."
    )
    return session, f"{COLLISION} {other} {path}", text
