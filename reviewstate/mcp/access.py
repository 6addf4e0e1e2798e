"""Which projects an agent may read through MCP: its own, unless the user allows all."""

import os

from reviewstate.config import paths
from reviewstate.config.load import is_supplied_by, load_config
from reviewstate.context import Context
from reviewstate.util.errors import InputError, RefusedError
from reviewstate.util.strings import one_line


class ProjectAccess:
    """The projects that one call may read. `all_projects` is what the call asked for."""

    def __init__(self, context: Context, all_projects: bool = False) -> None:
        with context.open_store() as store, store.read() as tx:
            caller = tx.sessions.find(context.caller or "")
        # A host may start its servers anywhere, so the session's own directory comes first.
        if caller and caller.cwd and caller.project:
            self.directory, self.project = caller.cwd, caller.project
        else:
            self.directory = paths.require_cwd()
            self.project = paths.project_of(self.directory)

        config = load_config(None, context.chosen_config)
        # A config that the project itself supplies must not open other projects to its agent.
        is_from_project = is_supplied_by(paths.workspace_root(self.directory), config.path)
        self.may_read_all = config.privacy.mcp_all_projects and not is_from_project
        self.reads_all = all_projects
        if all_projects and not self.may_read_all:
            raise RefusedError(
                "all_projects is refused: only the user can allow it, "
                "with `mcp_all_projects = true` under [privacy] in their own config"
            )

    def require(self, project: str | None, what: str) -> None:
        """Refuse `what`, which belongs to `project`, if this call may not read that."""
        if self.reads_all or project == self.project:
            return
        remedy = ": set all_projects to read it" if self.may_read_all else ""
        raise InputError(f"{one_line(what)} belongs to another project{remedy}")

    def require_file(self, path: str) -> None:
        """Refuse a file of another project. Those of a submodule are the caller's too."""
        project = paths.project_of(os.path.dirname(path))
        # What is inside a home or a plain directory is a project of its own, not a submodule.
        holds_projects = paths.is_home(self.project) or not paths.is_checkout(self.project)
        if paths.is_inside(project, self.project) and not holds_projects:
            return
        self.require(project, path)
