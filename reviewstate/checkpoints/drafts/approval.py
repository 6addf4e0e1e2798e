"""The person's decisions on a draft: approving it, sending it back, and accepting the work.

A `name` of None means the session's primary module.
"""

import os
from typing import NamedTuple

from reviewstate.caller import require_person
from reviewstate.checkpoints.drafts.spec import approve_spec
from reviewstate.checkpoints.layout import draft_of, draft_path, open_session
from reviewstate.checkpoints.trees import content_digest, draft_files
from reviewstate.config import paths
from reviewstate.config.load import Config
from reviewstate.context import Context
from reviewstate.model.checkpoints import Module
from reviewstate.model.records import USER, Session, optional_iso
from reviewstate.store.database import Store
from reviewstate.store.transaction import Transaction
from reviewstate.util import clock, files, limits
from reviewstate.util.errors import Error, InputError
from reviewstate.util.hashing import digest
from reviewstate.util.jsontext import Object
from reviewstate.vcs import writing
from reviewstate.vcs.writing import workspace_lock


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


def approve(context: Context, session: str | None, name: str | None) -> ModuleDetails:
    """Approve a module's specification exactly as it now reads, and record that text's hash."""
    config = context.config()
    with context.open_store() as store:
        require_person(store, "approve a module", may_name_session=True)
        name_or_id = context.session(store, session)
        with store.read() as tx:
            session_id = open_session(tx, name_or_id).id
            module = tx.workspaces.module(session_id, name)
        with workspace_lock(store, session_id):
            path = _spec_path(store, config, session_id, module)
            spec = approve_spec(files.read_bytes(path, limits.VALUE), path)
            directory, file_name = os.path.split(path)
            writing.place(directory, file_name, os.stat(path).st_mode, spec)
            module = module._replace(approved_at=clock.now(), spec_hash=digest(spec))
            with store.transaction() as tx:
                text = f"Approved {module.id} (SHA-256 {module.spec_hash})."
                _record_decision(
                    tx, session_id, module, decision="approved", text=text, state="planned"
                )
        return module_details(store, config, session_id, module)


def request_changes(
    context: Context, session: str | None, name: str | None, comment: str
) -> ModuleDetails:
    """Send a module back: withdraw its approval, and put the reason in the transcript."""
    with context.open_store() as store:
        require_person(store, "request changes", may_name_session=True)
        session_id = context.session_id(store, session)
        if not comment.strip():
            raise InputError("say what should change: --comment TEXT")
        with store.transaction() as tx:
            open_session(tx, session_id)  # refuses one that is archived or deleted
            module = tx.workspaces.module(session_id, name)
            module = module._replace(approved_at=None, spec_hash=None)
            _record_decision(
                tx, session_id, module, decision="changes-requested", text=comment, state="editing"
            )
        return module_details(store, context.config(), session_id, module)


def accept(store: Store, session: str) -> Session:
    """Record that the person has taken a session's work out of its drafts.

    From then on, prune may remove each draft that is applied and has not changed again.
    """
    with store.read() as tx:
        session_id = open_session(tx, session).id
        modules = tx.workspaces.modules(session_id)
    digests = {
        module.id: content_digest(draft_files(store, session_id, module)) for module in modules
    }
    with store.transaction() as tx:
        for module in tx.workspaces.modules(session_id):
            tx.workspaces.save_module(session_id, module._replace(accepted=digests.get(module.id)))
        tx.chat.append(session_id, "Accepted.", kind="system", role=USER, decision="accepted")
        found = open_session(tx, session_id)
        return tx.sessions.save(found._replace(state="accepted", accepted_at=clock.now()))


def module_details(store: Store, config: Config, session_id: str, module: Module) -> ModuleDetails:
    """Look up a module's draft and its approval."""
    return ModuleDetails(
        module,
        path=draft_path(store, session_id, module.directory),
        approved=_is_approved(store, config, session_id, module),
    )


def _is_approved(store: Store, config: Config, session_id: str, module: Module) -> bool:
    """Tell whether the specification is still, to the byte, the text that was approved."""
    if module.spec_hash is None:
        return False
    try:
        path = _spec_path(store, config, session_id, module)
        return digest(files.read_bytes(path, limits.VALUE)) == module.spec_hash
    except (Error, OSError):
        return False


def _record_decision(
    tx: Transaction, session_id: str, module: Module, *, decision: str, text: str, state: str
) -> None:
    tx.workspaces.save_module(open_session(tx, session_id).id, module)
    tx.chat.append(session_id, text, kind="system", role=USER, module=module.id, decision=decision)
    tx.sessions.update(session_id, state=state)


def _spec_path(store: Store, config: Config, session_id: str, module: Module) -> str:
    config.require("modules.spec_path")
    draft = draft_of(store, session_id, module.directory)
    path = os.path.join(draft, config.modules.spec_path)
    if not paths.is_inside(path, draft):
        raise InputError(f"{path} leads out of the module through a symlink")
    if not os.path.isfile(path):
        raise InputError(f"module {module.id} has no specification to approve: {path} is missing")
    return os.path.realpath(path)
