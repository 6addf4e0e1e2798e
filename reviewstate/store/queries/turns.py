"""Turns, their edits and commits, and each session's marks."""

from sqlalchemy import func, select, tuple_

from reviewstate.model.turns import IN_TRANSCRIPT, Commit, Turn
from reviewstate.store.queries.shapes import add_new, change, get, listed, p, put, remove
from reviewstate.store.tables import commits, edits, line_hashes, marks, presence, turns

_EDIT = (
    *("id", "session", "turn", "at", "project", "root", "path", "place", "added", "removed"),
    *("named", "owed", "by_proof", "old_mode", "uncertain_mode", "new_mode"),
    *("old_digest", "uncertain_digest", "new_digest"),
)
_MARK = (
    *("session", "root", "snapshot", "at", "sequence", "chat_mark"),
    *("branch", "tips", "stashes", "staged"),
)
_turns = get(turns, "session", columns=Turn._fields)
_all_edits = get(edits, columns=_EDIT).order_by(edits.c.at, edits.c.position)
_edits = _all_edits.where(edits.c.place != IN_TRANSCRIPT)
_is_open = edits.c.owed.is_not(None)

TURN_PUT = put(turns, Turn._fields)
TURN_REMOVE = remove(turns, "session", "number")
TURN_LAST = _turns.order_by(turns.c.number.desc()).limit(1)
TURN_GET = _turns.where(turns.c.number == p("number"))

EDIT_ADD = add_new(edits, _EDIT)
EDIT_IMPORTED = _all_edits.where(edits.c.session == p("session"), edits.c.place == IN_TRANSCRIPT)
EDIT_OF_SESSION = _edits.where(edits.c.session == p("session"))
EDIT_OF_TURN = EDIT_OF_SESSION.where(edits.c.turn == p("turn"))
EDIT_SINCE = _edits.where(edits.c.root == p("root"), edits.c.at >= p("at"))
_is_recent = (edits.c.at >= p("since")) & (edits.c.place == "")
_shared_files = (
    select(edits.c.project, edits.c.path)
    .where(_is_recent)
    .group_by(edits.c.project.concat(""), edits.c.path)  # so that SQLite starts from the time
    .having(func.count(edits.c.session.distinct()) > 1)
)
OVERVIEW_SHARED_FILES = _edits.where(
    _is_recent, tuple_(edits.c.project, edits.c.path).in_(_shared_files)
)
EDIT_OPEN_OF_SESSION = EDIT_OF_SESSION.where(_is_open)
EDIT_OPEN_IN_PROJECT = _edits.where(edits.c.project == p("project"), _is_open)
OVERVIEW_OPEN_PROJECTS = select(edits.c.project).where(_is_open).distinct()
EDIT_SET_OWED = change(edits, ["id"], "owed")
EDIT_UNDONE_WHILE_OPEN = EDIT_OF_SESSION.where(edits.c.undone_while_open == 1)
EDIT_SET_UNDONE = change(edits, ["id"], "undone_while_open")
EDIT_LAST_TURN = select(func.max(edits.c.turn)).where(
    edits.c.session == p("session"), edits.c.place == ""
)
TURN_LAST_INCOMPLETE = select(func.max(turns.c.number)).where(
    turns.c.session == p("session"), turns.c.gap.is_not(None) | turns.c.unrecorded.is_not(None)
)

_hashes = listed("rows")
_indexed = (
    get(edits, columns=("id", "session", "turn", "path", "named", "runs"))
    .add_columns(turns.c.started_at)
    .join(turns)
    .where(edits.c.runs.is_not(None))
)
EDIT_UNINDEXED = _all_edits.add_columns(edits.c.runs).where(
    edits.c.project == p("project"), edits.c.is_indexed == 0
)
OVERVIEW_UNINDEXED_PROJECTS = select(edits.c.project).where(edits.c.is_indexed == 0).distinct()
EDIT_SET_RUNS = change(edits, ["id"], "runs").values(is_indexed=1)
EDIT_RUNS_OF_PATH = _indexed.where(
    edits.c.project.in_(listed("projects")), edits.c.path == p("path")
)
EDIT_RUNS_WITH_HASHES = _indexed.where(
    edits.c.position.in_(select(line_hashes.c.edit).where(line_hashes.c.hash.in_(_hashes))),
    edits.c.project.concat("").in_(listed("projects")),  # so that SQLite starts from the hashes
)
_position = select(edits.c.position).where(edits.c.id == p("id")).scalar_subquery()
LINE_HASHES_ADD = (
    line_hashes.insert()
    .prefix_with("OR IGNORE")
    .from_select(["hash", "edit"], _hashes.add_columns(_position))
)

COMMIT_ADD = add_new(commits, Commit._fields)
COMMIT_PREFIXED = (
    get(commits, columns=Commit._fields).where(commits.c.id.between(p("low"), p("high"))).limit(50)
)
# An imported commit has the short id that git printed, unless its repository was at hand.
COMMIT_SHORTENED = get(commits, columns=Commit._fields).where(commits.c.id.in_(listed("rows")))

MARK_LIST = get(marks, "session", columns=_MARK)
MARK_PUT = put(marks, _MARK)
MARK_REMOVE = remove(marks, "session", "root")
MARK_SESSIONS = get(marks, "root", columns=("session",))
MARK_NEIGHBOURS = (
    get(marks, "root", columns=_MARK)
    .join(presence, presence.c.session == marks.c.session)
    .where(marks.c.session != p("session"))
)
