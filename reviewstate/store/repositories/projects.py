"""Which repository each project's path has held. A repository is known by its root commit."""

import os

from reviewstate.store import sql
from reviewstate.store.executor import Repository


class Projects(Repository):
    """The paths at which each repository has been."""

    def root_commits(self, project: str) -> list[str]:
        """List the repositories that have been at a path."""
        return [row[0] for row in self._db.rows(sql.REPOSITORY_ROOTS, project=project)]

    def of_repository(self, root_commit: str) -> list[str]:
        """List the paths at which a repository has been."""
        rows = self._db.rows(sql.SCAN_REPOSITORY_PROJECTS, root_commit=root_commit)
        return [row[0] for row in rows]

    def unplaced(self, root_commit: str) -> list[str]:
        """List the projects of no known repository that were never compared with this one."""
        rows = self._db.rows(sql.SCAN_UNPLACED_PROJECTS, root_commit=root_commit)
        return [row[0] for row in rows]

    def place(self, project: str, root_commit: str, belongs: bool = True) -> None:
        """Record that a path has held a repository, or that nothing shows it to have."""
        self._db.change(
            sql.REPOSITORY_PUT, project=project, root_commit=root_commit, belongs=belongs
        )

    def forget_strangers(self) -> None:
        """Have the projects that matched nothing compared again, since there is new evidence."""
        self._db.change(sql.SCAN_FORGET_STRANGERS)

    def commits(self, project: str, limit: int) -> dict[str, str]:
        """Return the subjects of some commits that a project's sessions made, by their ids."""
        rows = self._db.rows(sql.SCAN_PROJECT_COMMITS, project=project, limit=limit)
        return {row["id"]: row["subject"] for row in rows}

    def edited_files(self, project: str, limit: int) -> list[str]:
        """List some of the files that were edited in a project."""
        rows = self._db.rows(sql.PROJECT_FILES, project=project, limit=limit)
        return [os.fsdecode(row["path"]) for row in rows]
