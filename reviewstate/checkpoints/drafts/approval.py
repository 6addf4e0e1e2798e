"""The person's decisions on a draft."""

import json
import os
import re

from reviewstate.checkpoints.layout import draft_of, open_session
from reviewstate.checkpoints.trees import content_digest, draft_files
from reviewstate.config import paths
from reviewstate.config.load import Config
from reviewstate.model.checkpoints import (
    Module,
)
from reviewstate.model.records import USER, Session
from reviewstate.store.database import Store
from reviewstate.store.transaction import Transaction
from reviewstate.util import clock, files, limits
from reviewstate.util.errors import Error, InputError
from reviewstate.util.hashing import digest
from reviewstate.vcs import writing
from reviewstate.vcs.writing import workspace_lock

_STATUS = r"""(?m)^status:[ \t]*+(["']?)(?P<value>[^\s#"']*+)\1(?=[ \t]*+(?:#|\r?$))"""


def approve_spec(spec: bytes, where: str) -> bytes:
    """Set the top-level status to approved, and keep every other byte."""
    encoding = json.detect_encoding(spec)
    try:
        text = spec.decode(encoding, "surrogateescape")
        line = _status_line(text, where)
        colon = line.start() + len("status")
        colon_start, colon_end, value_start, value_end = (
            len(text[:index].encode(encoding, "surrogateescape"))
            for index in (colon, colon + 1, *line.span("value"))
        )
    except UnicodeError:
        raise InputError(f"{where} is not text") from None
    # Encoding would give this machine's byte order. The file's own colon shows the one to keep.
    template = spec[colon_start:colon_end]
    value = b"".join(template.replace(b":", letter.encode()) for letter in _approved_value(line))
    return spec[:value_start] + value + spec[value_end:]


def _status_line(text: str, where: str) -> re.Match[str]:
    found = list(re.finditer(_STATUS, text))
    if len(found) != 1:
        raise InputError(f"{where} needs exactly one top-level line like `status: draft`")
    return found[0]


def _approved_value(line: re.Match[str]) -> str:
    """Add the spaces that YAML needs after a colon and before a comment."""
    value = "approved"
    if line.string.endswith(":", 0, line.start("value")):
        value = " " + value
    if line.string.startswith("#", line.end("value")):
        value += " "
    return value


def approve(store: Store, config: Config, session: str, name: str | None) -> Module:
    """Mark a module's specification as approved, and record the hash of that text."""
    with store.read() as tx:
        session_id = open_session(tx, session).id
        module = tx.workspaces.module(session_id, name)
    with workspace_lock(store, session_id):
        path = _spec_path(store, config, session_id, module)
        spec = approve_spec(files.read_bytes(path, limits.VALUE), path)
        writing.place(*os.path.split(path), os.stat(path).st_mode, spec)
        module = module._replace(approved_at=clock.now(), spec_hash=digest(spec))
        with store.transaction() as tx:
            text = f"Approved {module.id} (SHA-256 {module.spec_hash})."
            _record_decision(
                tx, session_id, module, decision="approved", text=text, state="planned"
            )
    return module


def is_approved(store: Store, config: Config, session_id: str, module: Module) -> bool:
    """Tell whether the specification is still, to the byte, the text that was approved."""
    if module.spec_hash is None:
        return False
    try:
        path = _spec_path(store, config, session_id, module)
        return digest(files.read_bytes(path, limits.VALUE)) == module.spec_hash
    except (Error, OSError):
        return False


def request_changes(store: Store, session: str, name: str | None, comment: str) -> Module:
    """Withdraw a module's approval, and put the reason in the transcript."""
    if not comment.strip():
        raise InputError("say what should change: --comment TEXT")
    with store.transaction() as tx:
        session_id = open_session(tx, session).id
        module = tx.workspaces.module(session_id, name)._replace(approved_at=None, spec_hash=None)
        _record_decision(
            tx, session_id, module, decision="changes-requested", text=comment, state="editing"
        )
    return module


def accept(store: Store, session: str) -> Session:
    """Record that the work was taken out, after which prune may remove the drafts that were."""
    with store.read() as tx:
        session_id = open_session(tx, session).id
        modules = tx.workspaces.modules(session_id)
    drafts = {m.id: content_digest(draft_files(store, session_id, m)) for m in modules}
    with store.transaction() as tx:
        for module in tx.workspaces.modules(session_id):
            tx.workspaces.save_module(session_id, module._replace(accepted=drafts.get(module.id)))
        tx.chat.append(session_id, "Accepted.", kind="system", role=USER, decision="accepted")
        found = open_session(tx, session_id)
        return tx.sessions.save(found._replace(state="accepted", accepted_at=clock.now()))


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
