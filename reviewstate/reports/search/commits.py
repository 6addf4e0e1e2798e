"""Finding the sessions behind a commit: those that made it, and those that wrote its lines."""

import contextlib
import re
from collections.abc import Iterator

from reviewstate.config import paths
from reviewstate.model.turns import Turn
from reviewstate.reports.search.hit import Hit, hit_in
from reviewstate.reports.search.query import Snippet
from reviewstate.store.database import Store
from reviewstate.store.repositories.search import Candidate, Scope
from reviewstate.store.transaction import Transaction
from reviewstate.util.errors import ToolError


def behind_commit(store: Store, text: str, scope: Scope, directory: str | None) -> list[Hit]:
    """Find the sessions behind a commit's id, which their transcripts need not name.

    If the repository at `directory` has the commit, its contents count too, and so it is found
    after an amend, a rebase or a squash.
    """
    prefix = text.strip().lower()
    if not re.fullmatch(r"[0-9a-f]{7,64}", prefix) or not scope.takes("event"):
        return []
    found: dict[Turn, str] = {}
    with store.read() as tx:
        for commit in tx.turns.commits(prefix):
            if turn := tx.turns.get(commit.session, commit.turn):
                shown = max(prefix, commit.id[:12], key=len)
                found[turn] = f"{shown} {commit.subject} (committed in turn {turn.number})"
    if directory:
        with contextlib.suppress(ToolError):
            for turn, description in _writers(store, paths.workspace_root(directory), prefix):
                found.setdefault(turn, description)
    with store.read() as tx:
        wanted = [turn for turn in found if _is_in_scope(tx, turn, scope)]
        return [_hit(tx, turn, Snippet(found[turn], [[0, len(prefix)]])) for turn in wanted]


def _writers(store: Store, root: str, prefix: str) -> Iterator[tuple[Turn, str]]:
    """Yield the turns that wrote a commit's lines, the one with the most first."""
    # Imported here for start-up time: few searches are for a commit.
    from reviewstate.turns.blame import authorship
    from reviewstate.vcs.git import Git

    git = Git(root)
    commit = git.commit(prefix) if paths.is_checkout(root) else None
    if commit is None:
        return
    authors = authorship(store, root, git.commit(f"{commit}^"), commit)
    shown = commit[: max(12, len(prefix))]
    for turn, lines in (authors.certain + authors.uncertain).most_common():
        verb = "wrote" if authors.certain[turn] else "may have written"
        count = authors.certain[turn] or lines
        yield turn, f"{shown}: turn {turn.number} {verb} {count:,} of its {authors.added:,} lines"


def _is_in_scope(tx: Transaction, turn: Turn, scope: Scope) -> bool:
    session = tx.sessions.show(turn.session)
    return (
        scope.since <= turn.started_at <= scope.until
        and scope.session in (None, session.id)
        and scope.host in (None, session.host)
        and (scope.projects is None or session.project in scope.projects)
    )


def _hit(tx: Transaction, turn: Turn, snippet: Snippet) -> Hit:
    start = Candidate(turn.session, turn.sequence + 1, None, turn.started_at, "event", "", None)
    return hit_in(tx, start, snippet)
