"""A session together with its workspace, as commands show it."""

from reviewstate.core.config.merged import Config
from reviewstate.core.records import Session, as_json
from reviewstate.core.text.jsontext import Object
from reviewstate.core.times import iso
from reviewstate.core.workspace.drafts import Module
from reviewstate.core.workspace.handoff import next_turn
from reviewstate.store.db.database import Store
from reviewstate.workspace.layout import draft_path, workspace_of


def session_json(store: Store, config: Config, session: Session, with_next: bool = True) -> Object:
    """Describe a session with its modules and, if `with_next`, who continues it."""
    with store.read() as tx:
        modules = tx.workspaces.modules(session.id)
        handoffs = tx.chat.open_handoffs(session.id) if with_next else []
    data: Object = as_json(session)
    data["workspace"] = workspace_of(store, session.id) if modules else None
    data["modules"] = [module_json(store, config, session.id, module) for module in modules]
    if with_next:
        data["next"] = _next_turn_json(session, handoffs)
    return data


def _next_turn_json(session: Session, handoffs: list[Object]) -> Object | None:
    if not handoffs:
        return None
    is_open = not session.archived_at and session.state not in ("deleted", "accepted")
    data: Object = as_json(next_turn(handoffs, may_continue=session.auto_continue and is_open))
    return data


def module_json(store: Store, config: Config, session_id: str, module: Module) -> Object:
    """Describe a module, with its draft's path and whether it is approved."""
    from reviewstate.workspace.approval import is_approved

    return {
        "id": module.id,
        "path": draft_path(store, session_id, module.directory),
        "approved": is_approved(store, config, session_id, module),
        "directory": module.directory,
        "kind": module.kind,
        "primary": module.position == 0,
        "source": module.source,
        "approved_at": module.approved_at and iso(module.approved_at),
        "spec_hash": module.spec_hash,
    }
