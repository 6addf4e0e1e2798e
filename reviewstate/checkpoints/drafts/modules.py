"""Draft modules: isolated copies to work in, each with the base it started from."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from typing import Any

from reviewstate.checkpoints.attachments import copy_attachments
from reviewstate.checkpoints.drafts.approval import ModuleDetails, module_details
from reviewstate.checkpoints.layout import (
    OWNER_FILE,
    draft_of,
    make_draft,
    open_session,
    workspace_of,
)
from reviewstate.checkpoints.setup import set_up_drafts
from reviewstate.checkpoints.take import add_checkpoint
from reviewstate.checkpoints.trees import content_digest, draft_files, load, scan_draft
from reviewstate.config import paths
from reviewstate.config.paths import AGENT_DIRECTORIES
from reviewstate.context import Context
from reviewstate.model.checkpoints import STARTING_POINT, CheckpointTree, Module, module_directory
from reviewstate.model.files import ABSENT, Files, Pair, Snapshot
from reviewstate.model.records import Session
from reviewstate.store.database import Store
from reviewstate.store.executor import new_id
from reviewstate.store.repositories.sessions import blank_session, edited
from reviewstate.util import clock, limits
from reviewstate.util.errors import Error, InputError, ToolError
from reviewstate.util.strings import clean
from reviewstate.vcs import writing
from reviewstate.vcs.compare import describe
from reviewstate.vcs.contents import Contents
from reviewstate.vcs.directory import GENERATED, Directory, walk
from reviewstate.vcs.git import Git
from reviewstate.vcs.patch import FileChange
from reviewstate.vcs.snapshots import discard_snapshots, save_snapshot, take_draft
from reviewstate.vcs.writing import workspace_lock

# A module's id, and the directory it is copied from unless it is new.
Request = tuple[str, str | None]


def add(context: Context, session: str | None, request: str) -> ModuleDetails:
    """Add a module to a session. `request` is `ID` for a new one, or `ID=DIR` for a copy."""
    with context.open_store() as store:
        session_id = context.session_id(store, session)
        module = add_modules(store, session_id, [parse_request(request)])[0]
        set_up_drafts(context, store, session_id)
        return module_details(store, context.config(), session_id, module)


def diff(context: Context, session: str | None, name: str | None) -> list[FileChange]:
    """Compare a module's draft with its base. Paths are relative to the module.

    Without `name` it is the primary module, with a warning if the session has others.
    """
    with context.open_store() as store:
        session_id = context.session_id(store, session)
        with store.read() as tx:
            module = tx.workspaces.module(session_id, name)
            others = [other.id for other in tx.workspaces.modules(session_id)[1:]]
        if name is None and others:
            context.warn(f"this is {module.id} alone; the session also has {', '.join(others)}")

        root = draft_of(store, session_id, module.directory)
        if not os.path.isdir(root):
            raise ToolError(f"the draft {root} is missing: restore a checkpoint to get it back")
        base = load(store, module.base).files
        draft = draft_files(store, session_id, module)
        changed = []
        for path in sorted({*base, *draft}):
            pair = Pair(path, base.get(path, ABSENT), draft.get(path, ABSENT))
            if pair.old.version != pair.new.version:
                changed.append(pair)
        return describe(changed, Contents(store, root, draft), exact=True)


def parse_request(text: str) -> Request:
    """Parse and check `ID` or `ID=DIRECTORY`."""
    module_id, equals, source = text.partition("=")
    module_directory(module_id)
    if not equals:
        return module_id, None
    if not os.path.isdir(os.path.expanduser(source)):
        raise InputError(f"module {module_id}: {source!r} is not a directory")
    return module_id, os.path.realpath(paths.absolute(source))


def create_with_modules(
    store: Store, session_id: str | None, fields: dict[str, Any], requests: Sequence[Request]
) -> Session:
    """Create a session that works in drafts of the requested modules, with checkpoint 0."""
    if session_id is None:
        session_id = new_id()
    session = edited(blank_session(session_id, clock.now()), fields)
    with workspace_lock(store, session.id):
        with store.read() as tx:
            if tx.sessions.find(session.id):
                raise InputError(f"session {session.id} already exists: use `module add`")
        with _new_drafts(store, session.id, [], requests) as (modules, stored):
            trees = []
            for module in modules:
                no_changes = save_snapshot(store, "", Snapshot(None, {}))
                stored.append(no_changes)
                trees.append(CheckpointTree(module.id, no_changes))
            with store.transaction() as tx:
                created = tx.sessions.create(session.id, **fields)
                created = tx.sessions.save(_in_workspace(store, created, modules[0]))
                for module in modules:
                    tx.workspaces.save_module(session.id, module)
                add_checkpoint(tx, session.id, trees, label=STARTING_POINT, starting=True)
    return created


def add_modules(store: Store, session: str, requests: Sequence[Request]) -> list[Module]:
    """Add drafts of the requested modules to an open session."""
    with store.read() as tx:
        session_id = open_session(tx, session).id
    with workspace_lock(store, session_id):
        with store.read() as tx:
            existing = tx.workspaces.modules(session_id)
        with (
            _new_drafts(store, session_id, existing, requests) as (modules, _),
            store.transaction() as tx,
        ):
            tx.sessions.touch(open_session(tx, session_id).id)
            for module in modules:
                tx.workspaces.save_module(session_id, module)
        copy_attachments(store, session_id)
    return modules


def holds_only_copy(store: Store, session_id: str) -> bool:
    """Tell whether removing a workspace would lose work. An unreadable draft counts as work."""
    with store.read() as tx:
        modules = tx.workspaces.modules(session_id)
    if not modules:
        return False
    try:
        if _has_stray_files(store, session_id, modules):
            return True
        for module in modules:
            if not os.path.lexists(draft_of(store, session_id, module.directory)):
                continue
            draft = content_digest(draft_files(store, session_id, module))
            if draft == content_digest(load(store, module.base).files):
                continue
            if draft != module.accepted or not is_applied(store, session_id, module):
                return True
    except (Error, OSError):
        return True
    return False


def is_applied(store: Store, session_id: str, module: Module) -> bool:
    """Tell whether every change of a draft is outside it too: in its source, or in git."""
    draft = scan_draft(store, session_id, module)
    missing = draft.snapshot.files
    if module.source:
        source = Directory(module.source)
        missing = {
            path: file for path, file in missing.items() if source.file(path).digest != file.digest
        }
    if not missing:
        return True

    # The source may have moved on since, and a new module may have been put anywhere.
    with store.read() as tx:
        project = tx.sessions.show(session_id).project
    root = paths.workspace_root(module.source or project or "/")
    if not paths.is_checkout(root) or not all(file.exists for file in missing.values()):
        return False
    git = Git(root)
    reader = Directory(draft.root)
    return all(git.has_committed(reader.read_exactly(path, file)) for path, file in missing.items())


def copy_files(source: str, files: Files, target: str) -> None:
    """Copy `files` from one directory to another, or fail if one has changed meanwhile."""
    directory = Directory(source)
    for path, file in files.items():
        writing.place(target, path, file.mode, directory.read_exactly(path, file))


def _has_stray_files(store: Store, session_id: str, modules: list[Module]) -> bool:
    """Look for files beside the drafts, such as an agent's notes, that were not accepted."""
    workspace = workspace_of(store, session_id)
    if not os.path.isdir(workspace):
        return False
    with store.read() as tx:
        accepted_at = tx.sessions.show(session_id).accepted_at or 0
        attachments = tx.workspaces.attachments(session_id)
    ours = {OWNER_FILE}
    for attachment in attachments:
        copy = f"attachments/{attachment.name}"
        if Directory(workspace).file(copy).digest == attachment.digest:
            ours.add(copy)
    drafts = tuple(f"modules/{module.directory}/" for module in modules)
    found = walk(workspace, (*GENERATED, *AGENT_DIRECTORIES), limits.SNAPSHOT_FILES)
    stray = {path for path in found if not path.startswith(drafts)} - ours
    return any(os.lstat(f"{workspace}/{path}").st_ctime * 1000 > accepted_at for path in stray)


@contextlib.contextmanager
def _new_drafts(
    store: Store, session_id: str, existing: list[Module], requests: Sequence[Request]
) -> Iterator[tuple[list[Module], list[str]]]:
    """Make the drafts, and take them away again if the block fails.

    Yield the modules, and the list of snapshots to discard then, which the block may add to.
    """
    modules = _plan_modules(store, existing, requests)
    workspace = workspace_of(store, session_id)
    made = []
    if not os.path.lexists(workspace):
        made.append(workspace)
    stored: list[str] = []
    try:
        for index, module in enumerate(modules):
            source = module.source or ""
            base = take_draft(source, {})  # empty for a new module
            base_id = save_snapshot(store, source, base)
            stored.append(base_id)
            modules[index] = module._replace(base=base_id)
            _rename_orphan(draft_of(store, session_id, module.directory))
            draft = make_draft(store, session_id, module.directory)
            made.append(draft)
            copy_files(source, base.files, draft)
        yield modules, stored
    except BaseException:
        for path in made:
            writing.delete_tree(path)
        discard_snapshots(store, stored)
        raise


def _in_workspace(store: Store, session: Session, primary: Module) -> Session:
    """Return the session as working in its workspace, on its primary module's project."""
    project = session.project
    if primary.source:
        project = clean(paths.project_of(primary.source))
    return session._replace(cwd=workspace_of(store, session.id), project=project)


def _plan_modules(
    store: Store, existing: list[Module], requests: Sequence[Request]
) -> list[Module]:
    """Check the requests, and return a record for each new module, as yet without its base."""
    modules = list(existing)
    for module_id, source in requests:
        directory = module_directory(module_id)
        for other in modules:
            if module_id == other.id or directory == other.directory:
                raise InputError(
                    f"module {module_id} clashes with {other.id}, in modules/{other.directory}"
                )
        if source:
            _check_source(store, source, modules)
        module = Module(
            id=module_id,
            directory=directory,
            position=len(modules),
            kind="edit" if source else "new",
            source=source,
            base="",
        )
        modules.append(module)
    return modules[len(existing) :]


def _check_source(store: Store, source: str, others: list[Module]) -> None:
    for other in others:
        if source == other.source:
            raise InputError(f"{source} is already module {other.id}")
    if paths.is_inside(store.path, source):
        raise InputError(f"{source} holds the database, and cannot be a module")


def _rename_orphan(path: str) -> None:
    """Move aside whatever is at the path of a new draft.

    A draft that the database does not know, as after `db restore`, may still be someone's work.
    """
    if os.path.lexists(path):
        os.rename(path, f"{path}.found-{clock.now()}")
