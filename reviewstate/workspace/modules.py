"""Draft modules: isolated copies to work in, each with the base it started from."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from typing import Any

from reviewstate.core import limits
from reviewstate.core.errors import Error, InputError, ToolError
from reviewstate.core.files.patch import FileChange
from reviewstate.core.files.snapshot import ABSENT, Files, Snapshot, difference, versions
from reviewstate.core.hashing import digest_json
from reviewstate.core.records import Session
from reviewstate.core.text.strings import clean
from reviewstate.core.workspace.drafts import Module, Tree, module_directory
from reviewstate.snapshot.contents import Contents
from reviewstate.snapshot.describe import Pair, describe
from reviewstate.snapshot.save import discard_snapshots, save_snapshot
from reviewstate.snapshot.take import AGENT_DIRECTORIES, take_draft
from reviewstate.store.db.database import Store
from reviewstate.store.repositories.base import new_id
from reviewstate.store.repositories.sessions import blank_session, edited
from reviewstate.system import clock, paths, writing
from reviewstate.system.tree import GENERATED, Directory, walk
from reviewstate.workspace.attachments import copy_attachments
from reviewstate.workspace.checkpoints import STARTING_POINT, add_checkpoint
from reviewstate.workspace.layout import (
    OWNER_FILE,
    draft_of,
    make_draft,
    open_session,
    workspace_of,
)
from reviewstate.workspace.locking import workspace_lock
from reviewstate.workspace.trees import draft_files, load

# A module's id, and the directory it is copied from unless it is new.
Request = tuple[str, str | None]


def parse_request(text: str) -> Request:
    module_id, equals, source = text.partition("=")
    module_directory(module_id)
    if equals and not os.path.isdir(os.path.expanduser(source)):
        raise InputError(f"module {module_id}: {source!r} is not a directory")
    return module_id, os.path.realpath(paths.absolute(source)) if equals else None


def create_with_modules(
    store: Store, session_id: str | None, fields: dict[str, Any], requests: Sequence[Request]
) -> Session:
    session = edited(
        blank_session(new_id() if session_id is None else session_id, clock.now()), fields
    )
    with workspace_lock(store, session.id):
        with store.read() as tx:
            if tx.sessions.find(session.id):
                raise InputError(f"session {session.id} already exists: use `module add`")
        with _drafting(store, session.id, [], requests) as (modules, stored):
            stored += [save_snapshot(store, "", Snapshot(None, {})) for _ in modules]
            trees = [Tree(m.id, s) for m, s in zip(modules, stored[len(modules) :], strict=True)]
            with store.transaction() as tx:
                created = tx.sessions.create(session.id, **fields)
                created = tx.sessions.save(_in_workspace(store, created, modules[0]))
                for module in modules:
                    tx.workspaces.save_module(session.id, module)
                add_checkpoint(tx, session.id, trees, STARTING_POINT, None, starting=True)
    return created


def add_modules(store: Store, session: str, requests: Sequence[Request]) -> list[Module]:
    with store.read() as tx:
        session_id = open_session(tx, session).id
    with workspace_lock(store, session_id):
        with store.read() as tx:
            existing = tx.workspaces.modules(session_id)
        with (
            _drafting(store, session_id, existing, requests) as (modules, _),
            store.transaction() as tx,
        ):
            tx.sessions.touch(open_session(tx, session_id).id)
            for module in modules:
                tx.workspaces.save_module(session_id, module)
        copy_attachments(store, session_id)
    return modules


def module_changes(store: Store, session_id: str, module: Module) -> list[FileChange]:
    """From the base to the draft, with paths relative to the module."""
    if not os.path.isdir(path := draft_of(store, session_id, module.directory)):
        raise ToolError(f"the draft {path} is missing: restore a checkpoint to get it back")
    base, draft = load(store, module.base).files, draft_files(store, session_id, module)
    pairs = [Pair(p, base.get(p, ABSENT), draft.get(p, ABSENT)) for p in sorted({*base, *draft})]
    contents = Contents(store, path, draft)
    return describe((p for p in pairs if p.old.version != p.new.version), contents, exact=True)


def content_digest(files: Files) -> str:
    return digest_json(versions(files))


def has_unaccepted_changes(store: Store, session_id: str) -> bool:
    """A draft that cannot be read counts as changed."""
    with store.read() as tx:
        modules = tx.workspaces.modules(session_id)
    try:
        if modules and _has_loose_files(store, session_id, modules):
            return True
        for module in modules:
            if not os.path.lexists(draft_of(store, session_id, module.directory)):
                continue
            draft = content_digest(draft_files(store, session_id, module))
            if draft not in (module.accepted, content_digest(load(store, module.base).files)):
                return True
    except (Error, OSError):
        return True
    return False


def is_applied_to_source(store: Store, session_id: str, module: Module) -> bool:
    """Whether every change of the draft is in the directory that it was copied from."""
    changes = difference(load(store, module.base).files, draft_files(store, session_id, module))
    source = Directory(module.source or "")
    return not module.source or all(source.file(p).digest == f.digest for p, f in changes.items())


def _has_loose_files(store: Store, session_id: str, modules: list[Module]) -> bool:
    """Such as notes, which an agent may write beside the drafts, unless they were accepted."""
    workspace = workspace_of(store, session_id)
    if not os.path.isdir(workspace):
        return False
    with store.read() as tx:
        accepted_at = tx.sessions.show(session_id).accepted_at or 0
        attached = {f"attachments/{a.name}": a for a in tx.workspaces.attachments(session_id)}
    copies = {p for p, a in attached.items() if Directory(workspace).file(p).digest == a.digest}
    ours = {OWNER_FILE, *copies}
    drafts = tuple(f"modules/{module.directory}/" for module in modules)
    found = walk(workspace, (*GENERATED, *AGENT_DIRECTORIES), limits.SNAPSHOT_FILES)
    loose = (path for path in found if path not in ours and not path.startswith(drafts))
    return any(os.lstat(f"{workspace}/{path}").st_ctime * 1000 > accepted_at for path in loose)


def copy_files(source: str, files: Files, target: str) -> None:
    directory = Directory(source)
    for path, file in files.items():
        writing.place(target, path, file.mode, directory.read_exactly(path, file))


@contextlib.contextmanager
def _drafting(
    store: Store, session_id: str, existing: list[Module], requests: Sequence[Request]
) -> Iterator[tuple[list[Module], list[str]]]:
    """Make the drafts, and take them away again if the block does not record them."""
    modules = _planned(store, existing, requests)
    workspace = workspace_of(store, session_id)
    made = [] if os.path.lexists(workspace) else [workspace]
    stored: list[str] = []
    try:
        for index, module in enumerate(modules):
            base = take_draft(module.source, {}) if module.source else Snapshot(None, {})
            stored.append(save_snapshot(store, module.source or "", base))
            modules[index] = module._replace(base=stored[-1])
            _set_aside(draft_of(store, session_id, module.directory))
            made.append(make_draft(store, session_id, module.directory))
            copy_files(module.source or "", base.files, made[-1])
        yield modules, stored
    except BaseException:
        for path in made:
            writing.delete_tree(path)
        discard_snapshots(store, stored)
        raise


def _in_workspace(store: Store, session: Session, primary: Module) -> Session:
    project = clean(paths.project_of(primary.source)) if primary.source else session.project
    return session._replace(cwd=workspace_of(store, session.id), project=project)


def _planned(store: Store, existing: list[Module], requests: Sequence[Request]) -> list[Module]:
    modules = list(existing)
    for module_id, source in requests:
        directory = module_directory(module_id)
        for other in modules:
            if module_id == other.id or directory == other.directory:
                raise InputError(
                    f"module {module_id} clashes with {other.id}, in modules/{other.directory}"
                )
            if source and source == other.source:
                raise InputError(f"{source} is already module {other.id}")
        if source and paths.is_inside(store.path, source):
            raise InputError(f"{source} holds the database, and cannot be a module")
        kind = "edit" if source else "new"
        modules.append(Module(module_id, directory, len(modules), kind, source, ""))
    return modules[len(existing) :]


def _set_aside(path: str) -> None:
    """A draft that no record knows, as after `db restore`, may still be someone's work."""
    if os.path.lexists(path):
        os.rename(path, f"{path}.found-{clock.now()}")
