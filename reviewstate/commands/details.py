"""Sessions and modules together with the state of their workspaces, as commands return them."""

from typing import NamedTuple

from reviewstate.core.config.merged import Config
from reviewstate.core.records import Session, optional_iso
from reviewstate.core.text.jsontext import Object
from reviewstate.core.workspace.drafts import Module
from reviewstate.core.workspace.handoff import NextTurn, next_turn
from reviewstate.history.summary import Summary, summarise
from reviewstate.store.db.database import Store
from reviewstate.workspace.layout import draft_path, workspace_of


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


class SessionSummary(NamedTuple):
    """A session and its modules. One without modules has no workspace."""

    session: Session
    workspace: str | None
    modules: list[ModuleDetails]
    running: bool

    def to_json(self) -> Object:
        """Return the session as `session list` prints it."""
        modules = [module.to_json() for module in self.modules]
        return {
            **self.session.to_json(),
            "running": self.running,
            "workspace": self.workspace,
            "modules": modules,
        }


class SessionDetails(NamedTuple):
    """A session's summary, its work, and who continues if it was handed off."""

    summary: SessionSummary
    work: Summary
    next_turn: NextTurn | None

    @property
    def id(self) -> str:
        """The session's id."""
        return self.summary.session.id

    def to_json(self) -> Object:
        """Return the session as `session show` prints it."""
        data = {**self.summary.to_json(), **self.work.to_json(), "next": None}
        if self.next_turn:
            data["next"] = {
                "kind": self.next_turn.kind,
                "role": self.next_turn.role,
                "reason": self.next_turn.reason,
                "prompt": self.next_turn.prompt,
                "module": self.next_turn.module,
                "unattended": self.next_turn.unattended,
                "automatic_turns": self.next_turn.automatic_turns,
            }
        return data


def module_details(store: Store, config: Config, session_id: str, module: Module) -> ModuleDetails:
    """Look up a module's draft and its approval."""
    # Approval loads the snapshot code, which a session without modules can skip.
    from reviewstate.workspace.approval import is_approved

    return ModuleDetails(
        module,
        path=draft_path(store, session_id, module.directory),
        approved=is_approved(store, config, session_id, module),
    )


def session_summary(store: Store, config: Config, session: Session) -> SessionSummary:
    """Look up a session's workspace and modules."""
    with store.read() as tx:
        modules = tx.workspaces.modules(session.id)
        running = tx.presence.running(session.id) is not None
    if not modules:
        return SessionSummary(session, workspace=None, modules=[], running=running)
    return SessionSummary(
        session,
        workspace=workspace_of(store, session.id),
        modules=[module_details(store, config, session.id, module) for module in modules],
        running=running,
    )


def session_details(store: Store, config: Config, session: Session) -> SessionDetails:
    """Look up a session's summary, its work and its next turn."""
    summary = session_summary(store, config, session)
    with store.read() as tx:
        handoffs = tx.chat.open_handoffs(session.id)
    work = summarise(store, session)
    if not handoffs:
        return SessionDetails(summary, work, next_turn=None)
    is_open = not session.archived_at and session.state not in ("deleted", "accepted")
    may_continue = session.auto_continue and is_open
    return SessionDetails(summary, work, next_turn(handoffs, may_continue=may_continue))
