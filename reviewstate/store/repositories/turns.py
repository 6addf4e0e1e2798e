"""What each turn changed, and each session's baselines."""

import json
import os
from collections.abc import Iterable, Sequence
from typing import Any

from reviewstate.model.files import File
from reviewstate.model.turns import (
    Baseline,
    Commit,
    FileEdit,
    IndexedEdit,
    LineRun,
    Owed,
    Refs,
    Turn,
)
from reviewstate.store import sql
from reviewstate.store.executor import Repository, Row, prefix_range, sql_list, to_record
from reviewstate.store.repositories.snapshots import Snapshots

_SHORTEST_ID = 7
_VERSIONS = ("old", "uncertain", "new")
_LISTS = ("tips", "stashes", "staged")


class Turns(Repository):
    """Turns, with their edits and commits. Edits are listed oldest first."""

    def last(self, session_id: str) -> Turn | None:
        """Return a session's latest turn."""
        row = self._db.row(sql.TURN_LAST, session=session_id)
        return to_record(Turn, row) if row else None

    def get(self, session_id: str, number: int) -> Turn | None:
        """Return one turn."""
        row = self._db.row(sql.TURN_GET, session=session_id, number=number)
        return to_record(Turn, row) if row else None

    def save(self, turn: Turn) -> None:
        """Store a turn."""
        self._db.change(sql.TURN_PUT, **turn._asdict())

    def remove(self, turn: Turn) -> None:
        """Forget a turn, with its edits."""
        self._db.change(sql.TURN_REMOVE, session=turn.session, number=turn.number)

    def add_edits(self, edits: Iterable[FileEdit]) -> None:
        """Store edits, without their contents."""
        for edit in edits:
            row = edit._asdict() | {"root": os.fsencode(edit.root), "path": os.fsencode(edit.path)}
            for version in _VERSIONS:
                row[f"{version}_mode"], row[f"{version}_digest"] = getattr(edit, version).version
            self._db.change(sql.EDIT_ADD, **row)

    def edits(self, session_id: str, turn: int | None = None) -> list[FileEdit]:
        """List a session's edits, or those of one turn."""
        if turn is None:
            return self._edits(sql.EDIT_OF_SESSION, session=session_id)
        return self._edits(sql.EDIT_OF_TURN, session=session_id, turn=turn)

    def imported_edits(self, session_id: str) -> list[FileEdit]:
        """List the edits that only a session's transcript shows. No other listing has these."""
        return self._edits(sql.EDIT_IMPORTED, session=session_id)

    def last_with_edits(self, session_id: str) -> int | None:
        """Return the number of the session's last turn that changed a file on disk."""
        number: int | None = self._db.value(sql.EDIT_LAST_TURN, session=session_id)
        return number

    def last_incomplete(self, session_id: str) -> int | None:
        """Return the number of the session's last turn of which something is not recorded."""
        number: int | None = self._db.value(sql.TURN_LAST_INCOMPLETE, session=session_id)
        return number

    def index(self, edit_id: str, runs: Sequence[LineRun]) -> None:
        """Store the runs of lines that an edit added, for blame."""
        stored = json.dumps([run._asdict() for run in runs], separators=(",", ":"))
        self._db.change(sql.EDIT_SET_RUNS, id=edit_id, runs=stored)
        hashes = {each for run in runs for each in run.lines}
        hashes.update(statement[2] for run in runs for statement in run.statements)
        findable = [each for each in hashes if each > 0]
        self._db.change(sql.LINE_HASHES_ADD, id=edit_id, rows=json.dumps(findable))

    def unindexed(self, project: str) -> list[tuple[FileEdit, list[LineRun] | None]]:
        """List the edits that `index` has yet to get, each with its runs if an export had them."""
        rows = self._db.rows(sql.EDIT_UNINDEXED, project=project)
        return [(_edit(row), None if row["runs"] is None else _runs(row)) for row in rows]

    def projects_with_unindexed_edits(self) -> list[str]:
        """List the projects for which `unindexed` has anything."""
        return [row["project"] for row in self._db.rows(sql.OVERVIEW_UNINDEXED_PROJECTS)]

    def runs_of_path(self, projects: Sequence[str], path: str) -> list[IndexedEdit]:
        """List every session's edits of one file, in any worktree of these projects."""
        rows = self._db.rows(
            sql.EDIT_RUNS_OF_PATH, projects=sql_list(projects), path=os.fsencode(path)
        )
        return list(map(_indexed_edit, rows))

    def runs_with(self, projects: Sequence[str], hashes: Iterable[int]) -> list[IndexedEdit]:
        """List these projects' edits that added any of these lines, to whichever file."""
        wanted = json.dumps(list(hashes))
        rows = self._db.rows(sql.EDIT_RUNS_WITH_HASHES, projects=sql_list(projects), rows=wanted)
        return list(map(_indexed_edit, rows))

    def edits_since(self, root: str, at: int) -> list[FileEdit]:
        """List every session's edits in one workspace that were recorded from a time on."""
        return self._edits(sql.EDIT_SINCE, root=os.fsencode(root), at=at)

    def of_shared_files(self, since: int) -> list[FileEdit]:
        """List the edits, from a time on, of each file that several sessions have edited since."""
        return self._edits(sql.OVERVIEW_SHARED_FILES, since=since)

    def open_edits(self, session_id: str) -> list[FileEdit]:
        """List a session's open edits."""
        return self._edits(sql.EDIT_OPEN_OF_SESSION, session=session_id)

    def open_in(self, project: str) -> list[FileEdit]:
        """List every session's open edits in a project."""
        return self._edits(sql.EDIT_OPEN_IN_PROJECT, project=project)

    def projects_with_open_edits(self) -> list[str]:
        """List the projects in which anything is open."""
        return [row["project"] for row in self._db.rows(sql.OVERVIEW_OPEN_PROJECTS)]

    def set_owed(self, edits: Iterable[FileEdit], owed: Owed | None) -> None:
        """Say why these edits are open, or with None close them."""
        for edit in edits:
            self._db.change(sql.EDIT_SET_OWED, id=edit.id, owed=owed)

    def undone_while_open(self, session_id: str) -> list[FileEdit]:
        """List a session's edits that an undo took back before they had passed."""
        return self._edits(sql.EDIT_UNDONE_WHILE_OPEN, session=session_id)

    def set_undone_while_open(self, edits: Iterable[FileEdit], is_undone: bool) -> None:
        """Add edits to that list, or take them off it."""
        for edit in edits:
            self._db.change(sql.EDIT_SET_UNDONE, id=edit.id, undone_while_open=is_undone)

    def add_commits(self, commits: Iterable[Commit]) -> None:
        """Store the commits that a turn made."""
        for commit in commits:
            self._db.change(sql.COMMIT_ADD, **commit._asdict())

    def commits(self, prefix: str) -> list[Commit]:
        """Find commits by the start of their id."""
        rows = self._db.rows(sql.COMMIT_PREFIXED, **prefix_range(prefix))
        shorter = [prefix[:length] for length in range(_SHORTEST_ID, len(prefix))]
        rows += self._db.rows(sql.COMMIT_SHORTENED, rows=sql_list(shorter))
        return [to_record(Commit, row) for row in rows]

    def baselines(self, session_id: str) -> dict[str, Baseline]:
        """Return a session's baselines, by workspace."""
        found = map(_baseline, self._db.rows(sql.MARK_LIST, session=session_id))
        return {baseline.root: baseline for baseline in found}

    def neighbours(self, session_id: str, root: str) -> list[Baseline]:
        """List the baselines of the other sessions that were last seen running in a workspace."""
        rows = self._db.rows(sql.MARK_NEIGHBOURS, session=session_id, root=os.fsencode(root))
        return list(map(_baseline, rows))

    def sessions_with_baseline(self, root: str) -> list[str]:
        """List the sessions that have a baseline in a workspace, running or not."""
        rows = self._db.rows(sql.MARK_SESSIONS, root=os.fsencode(root))
        return [row["session"] for row in rows]

    def move_baseline(self, baseline: Baseline, old: Baseline | None) -> None:
        """Store a baseline, and let go of the snapshot that it no longer needs."""
        row = baseline._asdict() | {
            "root": os.fsencode(baseline.root),
            "branch": baseline.refs.branch,
        }
        row |= {name: " ".join(getattr(baseline.refs, name)) for name in _LISTS}
        self._db.change(sql.MARK_PUT, **row)
        if old is None or old.snapshot != baseline.snapshot:
            Snapshots(self._db).release(old and old.snapshot, baseline.snapshot)

    def drop_baselines(self, baselines: Iterable[Baseline]) -> None:
        """Forget baselines, with their snapshots."""
        for baseline in baselines:
            self._db.change(
                sql.MARK_REMOVE, session=baseline.session, root=os.fsencode(baseline.root)
            )
            Snapshots(self._db).release(baseline.snapshot)

    def _edits(self, statement: str, **parameters: Any) -> list[FileEdit]:
        return [_edit(row) for row in self._db.rows(statement, **parameters)]


def _edit(row: Row) -> FileEdit:
    versions = {name: File(row[f"{name}_mode"], row[f"{name}_digest"]) for name in _VERSIONS}
    return to_record(
        FileEdit,
        row,
        root=os.fsdecode(row["root"]),
        path=os.fsdecode(row["path"]),
        owed=row["owed"] and Owed(row["owed"]),
        **versions,
    )


def _indexed_edit(row: Row) -> IndexedEdit:
    return to_record(IndexedEdit, row, path=os.fsdecode(row["path"]), runs=_runs(row))


def _runs(row: Row) -> list[LineRun]:
    return [LineRun(**run) for run in json.loads(row["runs"])]


def _baseline(row: Row) -> Baseline:
    refs = Refs(row["branch"], *(tuple(row[name].split()) for name in _LISTS))
    return to_record(Baseline, row, root=os.fsdecode(row["root"]), refs=refs)
