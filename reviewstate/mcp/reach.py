"""What an agent may read through MCP: its own project, unless the user's config allows more."""

import os

from reviewstate.commands.context import Context
from reviewstate.core.errors import InputError, RefusedError
from reviewstate.core.text.strings import one_line
from reviewstate.gate.trust import is_supplied_by
from reviewstate.system import paths
from reviewstate.system.config_files import load_config


class Reach:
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
        is_planted = is_supplied_by(paths.workspace_root(self.directory), config.path)
        self.may_widen = config.privacy.mcp_all_projects and not is_planted
        self.is_widened = all_projects
        if all_projects and not self.may_widen:
            raise RefusedError(
                "all_projects is refused: only the user can allow it, "
                "with `mcp_all_projects = true` under [privacy] in their own config"
            )

    def require(self, project: str | None, what: str) -> None:
        """Refuse `what`, which belongs to `project`, if that is out of reach."""
        if self.is_widened or project == self.project:
            return
        remedy = ": set all_projects to read it" if self.may_widen else ""
        raise InputError(f"{one_line(what)} belongs to another project{remedy}")

    def require_file(self, path: str) -> None:
        """Refuse a file of another project. Those of a submodule are the caller's too."""
        project = paths.project_of(os.path.dirname(path))
        holds_projects = paths.is_home(self.project) or not paths.is_checkout(self.project)
        if paths.is_inside(project, self.project) and not holds_projects:
            return
        self.require(project, path)
