"""The `module` commands. A `name` of None means the session's primary module."""

from typing import NamedTuple

from reviewstate.caller import require_person
from reviewstate.checkpoints.drafts import approval, modules
from reviewstate.checkpoints.layout import draft_path
from reviewstate.checkpoints.setup import set_up_drafts
from reviewstate.config.load import Config
from reviewstate.context import Context
from reviewstate.model.checkpoints import Module
from reviewstate.model.records import optional_iso
from reviewstate.store.database import Store
from reviewstate.util.jsontext import Object
from reviewstate.vcs.patch import FileChange


class ModuleDetails(NamedTuple):
    """A module, where its draft is, and whether the draft is approved as it now reads."""

    module: Module
    path: str
    approved: bool

    def to_json(self) -> Object:
        """Return the module as commands print it."""
        return {
            "id": self.module.id,
            "path": self.path,
            "approved": self.approved,
            "directory": self.module.directory,
            "kind": self.module.kind,
            "primary": self.module.position == 0,
            "source": self.module.source,
            "approved_at": optional_iso(self.module.approved_at),
            "spec_hash": self.module.spec_hash,
        }


def add(context: Context, session: str | None, request: str) -> ModuleDetails:
    """Add a module to a session. `request` is `ID` for a new one, or `ID=DIR` for a copy."""
    with context.open_store() as store:
        session_id = context.session_id(store, session)
        (module,) = modules.add_modules(store, session_id, [modules.parse_request(request)])
        set_up_drafts(context, store, session_id)
        return module_details(store, context.config(), session_id, module)


def approve(context: Context, session: str | None, name: str | None) -> ModuleDetails:
    """Approve a module's specification exactly as it now reads."""
    config = context.config()
    with context.open_store() as store:
        require_person(store, "approve a module", may_name_session=True)
        session_id = context.session_id(store, session)
        module = approval.approve(store, config, session_id, name)
        return module_details(store, config, session_id, module)


def request_changes(
    context: Context, session: str | None, name: str | None, comment: str
) -> ModuleDetails:
    """Send a module back, and withdraw its approval."""
    with context.open_store() as store:
        require_person(store, "request changes", may_name_session=True)
        session_id = context.session_id(store, session)
        module = approval.request_changes(store, session_id, name, comment)
        return module_details(store, context.config(), session_id, module)


def diff(context: Context, session: str | None, name: str | None) -> list[FileChange]:
    """Return a draft's changes, with a warning if it is one of several and none was named."""
    with context.open_store() as store:
        session_id = context.session_id(store, session)
        with store.read() as tx:
            module = tx.workspaces.module(session_id, name)
            others = [other.id for other in tx.workspaces.modules(session_id)[1:]]
        if name is None and others:
            context.warn(f"this is {module.id} alone; the session also has {', '.join(others)}")
        return modules.module_changes(store, session_id, module)


def module_details(store: Store, config: Config, session_id: str, module: Module) -> ModuleDetails:
    """Look up a module's draft and its approval."""
    # Approval loads the snapshot code, which a session without modules can skip.
    from reviewstate.checkpoints.drafts.approval import is_approved

    return ModuleDetails(
        module,
        path=draft_path(store, session_id, module.directory),
        approved=is_approved(store, config, session_id, module),
    )
