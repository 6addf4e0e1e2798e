"""Writing an export: versioned JSON Lines."""

import base64
import json
from collections.abc import Iterator
from typing import IO

from reviewstate.core import limits
from reviewstate.core.errors import Error, describe
from reviewstate.core.files.snapshot import Files
from reviewstate.core.text.jsontext import Object
from reviewstate.snapshot.take import take_draft
from reviewstate.store.db.database import Store
from reviewstate.store.repositories.snapshots import pack
from reviewstate.system.tree import Directory
from reviewstate.workspace.layout import draft_of

FORMAT = "reviewstate-export"
VERSION = 1
_IN_ARRAY = {"header": "[{},", "end": "{}]"}


def export(store: Store, session: str | None, file: IO[bytes], as_array: bool) -> list[str]:
    """Write the export, and return what was left out of it and why.

    `file` must never block, as a pipe can: it is written inside one read transaction.
    """

    def write(record: Object) -> None:
        # The only characters that UTF-8 refuses are a file name's raw bytes, as JSON escapes.
        line = json.dumps(record, ensure_ascii=False)
        if as_array:
            line = _IN_ARRAY.get(record["type"], "{},").format(line)
        file.write(line.encode(errors="backslashreplace") + b"\n")

    drafts = []
    left_out: list[str] = []
    with store.read() as tx:
        session_id = None
        if session is not None:
            session_id = tx.sessions.show(session).id
        write({"type": "header", "format": FORMAT, "version": VERSION})
        for record in tx.transfer.records(session_id):
            write(record)
            if record["type"] == "modules":
                drafts.append((record["session"], record["directory"]))
    for owner, directory in drafts:
        for record in _draft(store, owner, directory, left_out):
            write(record)
    write({"type": "end"})
    return left_out


def _draft(store: Store, session_id: str, directory: str, left_out: list[str]) -> Iterator[Object]:
    place = {"session": session_id, "directory": directory}
    files: Files = {}
    try:
        root = draft_of(store, session_id, directory)
        for path, file in take_draft(root, {}).files.items():
            if file.size > limits.SNAPSHOT_FILE:
                limit = limits.size_text(limits.SNAPSHOT_FILE)
                left_out.append(f"{root}/{path}, which is over {limit}")
            else:
                files[path] = file
        reader = Directory(root)
        for path, file in files.items():
            data = base64.b64encode(pack(reader.read_exactly(path, file))).decode()
            yield {"type": "draft_file", **place, "path": path, "mode": file.mode, "data": data}
    except (Error, OSError) as error:
        left_out.append(f"the draft {directory} of session {session_id}: {describe(error)}")
        if not files:  # an empty draft would pass for the deletion of every file
            return
    yield {"type": "draft", **place, "files": len(files)}
