"""History belongs to a repository, wherever that is checked out. Trust does not: see `config`.

A repository is known by its root commit. A project whose path is gone, and whose root commit was
never seen, is recognised by its sessions' commits, or else by the lines that they wrote.
"""

import contextlib
import os
import re

from reviewstate.config import paths
from reviewstate.context import Context
from reviewstate.store.database import Store
from reviewstate.turns.line_index import hash_of
from reviewstate.util import files
from reviewstate.util.errors import Error, StoreError, ToolError
from reviewstate.util.strings import one_line
from reviewstate.vcs.commits import known_commits, root_commit
from reviewstate.vcs.diff import split_lines
from reviewstate.vcs.git import Git

_COMMITS_TRIED = 200
_FILES_TRIED = 30
# Fewer lines than this could be the same boilerplate in two repositories.
_LINES_THAT_TELL = 5
_OFTEN_COPIED = r"\.|LICENSE|COPYING|CODE_OF_CONDUCT|CONTRIBUTING|SECURITY"


def identify(store: Store, project: str) -> str | None:
    """Return the root commit of the repository at a path, and remember it for after a move."""
    with store.read() as tx:
        known = tx.projects.root_commits(project)
    if not paths.is_checkout(project):
        return next(iter(known), None)
    git = Git(project)
    try:
        # Another repository may have taken the path since.
        root = next(filter(git.commit, known), None) or root_commit(git)
    except ToolError:
        return None
    if root and root not in known:
        _remember(store, project, root, belongs=True)
    return root


def same_repository(store: Store, project: str) -> list[str]:
    """List the projects that are, or were, the same repository as this one, which comes first."""
    root = identify(store, project)
    if root is None:
        return [project]
    with store.read() as tx:
        found = tx.projects.of_repository(root)
        unplaced = [each for each in tx.projects.unplaced(root) if each != project]
    for other in unplaced:
        with contextlib.suppress(ToolError, OSError):
            if _is_same(store, other, project, root):
                found.append(other)
    return list(dict.fromkeys([project, *found]))


def follow_last(context: Context, store: Store, given: str | None) -> str:
    """Resolve a session for reading. Where this path has had none, `last` is the repository's."""
    if given != "last":
        return context.session(store, given)
    project = paths.project_of(paths.require_cwd())
    with store.read() as tx:
        is_here = tx.sessions.match(given) or tx.sessions.latest_in(project)
    elsewhere = [] if is_here else same_repository(store, project)
    with store.read() as tx:
        ids = filter(None, map(tx.sessions.latest_in, elsewhere))
        latest = list(map(tx.sessions.show, ids))
    if not latest:
        return context.session(store, given)
    return max(latest, key=lambda session: session.updated_at).id


def _is_same(store: Store, other: str, project: str, root: str) -> bool:
    """Find out whether a project of no known repository is the one at `project`."""
    if paths.is_checkout(other) and (own := identify(store, other)):
        return own == root
    if not paths.is_checkout(project):
        return False
    belongs = _has_its_commits(store, other, project) or _has_its_lines(store, other, project)
    _remember(store, other, root, belongs)
    return belongs


def _has_its_commits(store: Store, other: str, project: str) -> bool:
    with store.read() as tx:
        subjects = tx.projects.commits(other, _COMMITS_TRIED)
    # A short id alone could be that of another commit.
    found = known_commits(Git(project), subjects) if subjects else []
    return any(one_line(commit.subject) in subjects.values() for commit in found)


def _has_its_lines(store: Store, other: str, project: str) -> bool:
    """Tell whether most files that a project's sessions edited are here, with lines they wrote."""
    with store.read() as tx:
        edited = tx.projects.edited_files(other, _FILES_TRIED)
        edited = [path for path in edited if not re.match(_OFTEN_COPIED, path)]
        present = [path for path in edited if os.path.isfile(os.path.join(project, path))]
        if 2 * len(present) < len(edited):
            return False
        edits = {path: tx.turns.runs_of_path([other], path) for path in present}
    recognised = 0
    for path, own in edits.items():
        written = {each for edit in own for run in edit.runs for each in run.lines if each > 0}
        with contextlib.suppress(Error, OSError):
            lines = split_lines(files.read_bytes(os.path.join(project, path)))
            recognised += len(written.intersection(map(hash_of, lines)))
    # A small piece of work has few lines to show, so its folder's name must agree as well.
    has_same_name = os.path.basename(other) == os.path.basename(project)
    return recognised >= (1 if has_same_name else _LINES_THAT_TELL)


def _remember(store: Store, project: str, root: str, belongs: bool) -> None:
    """Store a finding, unless the database is busy: it can be worked out again."""
    with contextlib.suppress(StoreError), store.transaction() as tx:
        tx.projects.place(project, root, belongs)
