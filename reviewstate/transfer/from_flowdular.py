"""Importing Flowdular sessions.

Whatever is stored already is skipped, so a second run finishes an interrupted import.
"""

import os
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from reviewstate.checkpoints.attachments import attachment_name, copy_attachments, save_attachment
from reviewstate.checkpoints.drafts.modules import copy_files
from reviewstate.checkpoints.layout import draft_path, make_draft, workspace_of
from reviewstate.checkpoints.trees import content_digest, load
from reviewstate.config import paths
from reviewstate.model.checkpoints import Checkpoint, CheckpointTree, Module, module_directory
from reviewstate.model.files import Snapshot, difference
from reviewstate.model.records import STATES, Entry, Session
from reviewstate.store.database import Store
from reviewstate.store.repositories.chat import check_entry
from reviewstate.store.repositories.sessions import blank_session, edited
from reviewstate.transcripts.importing import ImportProgress
from reviewstate.util import clock, files, jsontext, limits
from reviewstate.util.errors import InputError, ToolError, describe
from reviewstate.util.hashing import digest, digest_json
from reviewstate.util.jsonlines import read_lines
from reviewstate.util.jsontext import Object, as_count, as_object, as_objects, as_text
from reviewstate.util.times import parse_time
from reviewstate.vcs.snapshots import save_snapshot, take_draft

_BATCH = 200
_DAMAGE = (OSError, InputError, ToolError, UnicodeError)


def import_flowdular(store: Store, source: str, progress: ImportProgress) -> None:
    """Add the session in the folder `source`, or those in its subfolders."""
    found = sorted([*Path(source).glob("session.json"), *Path(source).glob("*/session.json")])
    if not found:
        raise InputError(f"{source} holds no Flowdular session (a folder with session.json)")
    for path in found:
        try:
            record = jsontext.parse_object(files.read_bytes(str(path)), "the session")
            _SessionImport(store, path.parent, record, progress).run()
        except _DAMAGE as error:
            progress.skip(str(path), 1, describe(error))


class _SessionImport:
    """The import of one Flowdular session, whose `session.json` is `record`."""

    def __init__(
        self, store: Store, folder: Path, record: Object, progress: ImportProgress
    ) -> None:
        self.store = store
        self.folder = folder
        self.record = record
        self.progress = progress
        self.session = _session(record)
        self.id = self.session.id
        # Our number for each of Flowdular's entry numbers, by which checkpoints refer to entries.
        # They differ after a duplicate or a damaged line.
        self.sequences = {0: 0}

    def run(self) -> None:
        if self._listed_modules():
            self.session = self.session._replace(cwd=workspace_of(self.store, self.id))
        with self.store.transaction() as tx:
            if not self.progress.admit(tx, self.session):
                return
        self._import_chat()
        if self.session.state != "deleted":
            self._import_checkpoints(self._import_modules())
            self._import_attachments()

    def _import_chat(self) -> None:
        entries = self._read_entries(str(self.folder / "chat.jsonl"))
        while batch := list(islice(entries, _BATCH)):
            with self.store.transaction() as tx:
                added = tx.chat.take_in(self.id, batch, imported=True)
                for source, entry in batch:
                    stored_as = tx.chat.sequence_of(self.id, source) or 0
                    self.sequences.setdefault(entry.sequence, stored_as)
            self.progress.add(added)

    def _read_entries(self, path: str) -> Iterator[tuple[str, Entry]]:
        if not os.path.exists(path):
            return
        repeats: Counter[str] = Counter()
        with files.open_regular(path) as file:
            for line in read_lines(file):
                try:
                    if line.record is None:
                        raise InputError(line.problem)
                    entry = _entry(line.record, self.session)
                except InputError as error:
                    self.progress.skip(path, line.number, error)
                    continue
                key = digest_json(line.record)[:24]
                repeats[key] += 1
                yield f"flowdular:{key}:{repeats[key]}", entry

    def _listed_modules(self) -> list[Object]:
        listed = as_objects(self.record.get("modules"))
        if listed or not self.record.get("moduleId"):
            return listed
        # A session with a single module may describe it in its own fields.
        kind = "edit" if self.record.get("kind") == "edit-module" else "new"
        directory = self.record.get("moduleSuffix")
        return [{"id": self.record["moduleId"], "directory": directory, "kind": kind}]

    def _import_modules(self) -> list[Module]:
        with self.store.read() as tx:
            modules = tx.workspaces.modules(self.id)
        for item in self._listed_modules():
            module_id = as_text(item.get("id"))
            directory = as_text(item.get("directory")) or module_directory(module_id)
            draft_path(self.store, self.id, directory)  # refuses one that leads elsewhere
            if not any(module_id == m.id or directory == m.directory for m in modules):
                modules.append(self._import_module(item, directory, len(modules)))
        return modules

    def _import_module(self, item: Object, directory: str, position: int) -> Module:
        base = self._module_folder("base", directory)
        draft = self._module_folder("workspace", directory)
        # A missing draft would look as if every file had been deleted.
        if not os.path.isdir(draft) and os.path.isdir(base):
            self.progress.skip(
                draft, None, "the draft is missing, so it starts again from its base"
            )
            draft = base
        draft_files = take_draft(draft, {}).files
        module = Module(
            id=as_text(item.get("id")),
            directory=directory,
            position=position,
            kind="edit" if item.get("kind") == "edit" else "new",
            source=None,
            base=save_snapshot(self.store, base, take_draft(base, {})),
            approved_at=parse_time(item.get("specApprovedAt")),
            spec_hash=_optional_text(item.get("specHash")),
            accepted=content_digest(draft_files) if self.session.accepted_at else None,
        )
        copy_files(draft, draft_files, make_draft(self.store, self.id, directory))
        with self.store.transaction() as tx:
            tx.workspaces.save_module(self.id, module)
        return module

    def _import_checkpoints(self, modules: list[Module]) -> None:
        taken = set()
        for item in as_objects(self.record.get("checkpoints")):
            original = as_count(item.get("sequence")) or 0
            folder = f"checkpoints/{original}"
            nearest_entry = max(number for number in self.sequences if number <= original)
            sequence = self.sequences[nearest_entry]
            if sequence in taken and original not in self.sequences:
                sequence = self._add_placeholder_entry(original, item)
            taken.add(sequence)
            with self.store.read() as tx:
                if any(c.sequence == sequence for c in tx.workspaces.checkpoints(self.id)):
                    continue
            if not (self.folder / folder).is_dir():
                self.progress.skip(
                    str(self.folder / folder), None, "the checkpoint's files are missing"
                )
                continue
            trees = [
                self._checkpoint_tree(folder, m)
                for m in modules
                if os.path.isdir(self._module_folder(folder, m.directory))
            ]
            checkpoint = Checkpoint(
                sequence=sequence,
                at=_time(item.get("at"), self.session),
                label=as_text(item.get("label")),
                role=_optional_text(item.get("role")),
            )
            with self.store.transaction() as tx:
                tx.workspaces.add_checkpoint(self.id, checkpoint, trees)

    def _add_placeholder_entry(self, original: int, item: Object) -> int:
        """Add an entry for a checkpoint whose own is damaged, and return its number.

        Two checkpoints cannot share an entry's number.
        """
        source = f"flowdular:checkpoint:{original}"
        text = f"Checkpoint: {as_text(item.get('label'))}"
        entry = Entry("system", text, at=_time(item.get("at"), self.session))
        with self.store.transaction() as tx:
            tx.chat.take_in(self.id, [(source, entry)], imported=True)
            return tx.chat.sequence_of(self.id, source) or 0

    def _checkpoint_tree(self, folder: str, module: Module) -> CheckpointTree:
        root = self._module_folder(folder, module.directory)
        changes = difference(load(self.store, module.base).files, take_draft(root, {}).files)
        return CheckpointTree(module.id, save_snapshot(self.store, root, Snapshot(None, changes)))

    def _import_attachments(self) -> None:
        copies: Counter[str] = Counter()
        for item in as_objects(self.record.get("attachments")):
            name = as_text(item.get("name"))
            path = self._path_inside(f"attachments/{as_text(item.get('id'))}-{name}")
            try:
                data = files.read_bytes(path, limits.ATTACHMENT)
                with self.store.read() as tx:
                    known = [a.digest for a in tx.workspaces.attachments(self.id)]
                at = _time(item.get("addedAt") or item.get("at"), self.session)
                content = digest(data)
                copies[content] += 1
                if known.count(content) < copies[content]:
                    save_attachment(self.store, self.id, name, data, at)
            except _DAMAGE as error:
                self.progress.skip(path, None, describe(error))
        copy_attachments(self.store, self.id)

    def _module_folder(self, part: str, directory: str) -> str:
        return self._path_inside(f"{part}/modules/{directory}")

    def _path_inside(self, relative: str) -> str:
        """Return a path in the session's folder, or raise if it leads out of there."""
        path = str(self.folder / relative.replace("\0", ""))
        if not paths.is_inside(path, str(self.folder)):
            raise InputError(f"{relative} leads out of the session's folder")
        return path


def _session(record: Object) -> Session:
    created = parse_time(record.get("createdAt")) or clock.now()
    fields: Object = {key: as_text(record.get(key)) for key in ("title", "brief")}
    fields |= {
        key: _optional_text(record.get(key)) for key in ("blueprint", "role", "driver", "model")
    }
    fields |= {"owner": record.get("owner"), "resume_ids": as_object(record.get("resumeIds"))}
    return edited(blank_session(as_text(record.get("id")), created), fields)._replace(
        state=record["state"] if record.get("state") in STATES else "draft",
        auto_continue=record.get("autoContinue") is not False,
        updated_at=parse_time(record.get("updatedAt")) or created,
        archived_at=parse_time(record.get("archivedAt")),
        rejected_at=parse_time(record.get("rejectedAt")),
        accepted_at=parse_time(record.get("ejectedAt")),
    )


def _entry(record: Object, session: Session) -> Entry:
    listed = record.get("attachments")
    if not isinstance(listed, list):
        listed = []
    # Each is a name, or an object with one.
    names = [as_text(as_object(item).get("name", item)) for item in listed]
    entry = Entry(
        kind=as_text(record.get("kind")),
        text=as_text(record.get("text")),
        role=_optional_text(record.get("role")),
        at=_time(record.get("at"), session),
        event=as_object(record.get("event")) or None,
        module=_optional_text(record.get("module")),
        handoff=as_object(record.get("handoff")) or None,
        decision=_optional_text(record.get("decision")),
        attachments=[attachment_name(name, ()) for name in names] or None,
        sequence=as_count(record.get("sequence")) or 0,
    )
    check_entry(entry)
    return entry


def _optional_text(value: object) -> str | None:
    return as_text(value) or None


def _time(value: object, session: Session) -> int:
    """Parse a time, or fall back on when the session was created."""
    return parse_time(value) or session.created_at
