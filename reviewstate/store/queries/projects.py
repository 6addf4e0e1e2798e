"""Which repository each project's path has held, and the evidence for one that is gone."""

from sqlalchemy import exists, select

from reviewstate.store.queries.shapes import get, p, put
from reviewstate.store.tables import commits, edits, repositories, sessions

_belongs = repositories.c.belongs == 1
_is_settled = exists().where(
    repositories.c.project == sessions.c.project,
    _belongs | (repositories.c.root_commit == p("root_commit")),
)

REPOSITORY_PUT = put(repositories, ["project", "root_commit", "belongs"])
REPOSITORY_ROOTS = get(repositories, "project", columns=["root_commit"]).where(_belongs)
SCAN_REPOSITORY_PROJECTS = get(repositories, "root_commit", columns=["project"]).where(_belongs)
SCAN_UNPLACED_PROJECTS = (
    select(sessions.c.project).where(sessions.c.project.is_not(None), ~_is_settled).distinct()
)
SCAN_FORGET_STRANGERS = repositories.delete().where(~_belongs)
SCAN_PROJECT_COMMITS = (
    select(commits.c.id, commits.c.subject)
    .join(sessions, sessions.c.id == commits.c.session)
    .where(sessions.c.project == p("project"))
    .limit(p("limit"))
)
PROJECT_FILES = get(edits, "project", columns=["path"]).distinct().limit(p("limit"))
