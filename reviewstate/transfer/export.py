"""`export`: writing the store out as versioned JSON Lines."""

import base64
import json
from collections.abc import Iterator
from typing import IO

from reviewstate.caller import require_person
from reviewstate.checkpoints.layout import draft_of
from reviewstate.context import Context
from reviewstate.model.files import Files
from reviewstate.reports.output_file import Write, output_file
from reviewstate.store.database import Store
from reviewstate.store.repositories.snapshots import pack
from reviewstate.transfer.redaction import Redaction, has_secret, private_paths
from reviewstate.util import limits
from reviewstate.util.errors import Error, ToolError, describe
from reviewstate.util.jsontext import Object
from reviewstate.vcs.directory import Directory
from reviewstate.vcs.snapshots import take_draft

FORMAT = "reviewstate-export"
VERSION = 1


def export(
    context: Context,
    session: str | None,
    path: str,
    *,
    stdout: Write,
    as_array: bool = False,
    exact: bool = False,
) -> None:
    """Write everything, or one session, as JSON Lines or as one array.

    If some work cannot be read, the rest is written and then this fails.
    """
    with context.open_store() as store:
        if exact:
            require_person(store, "export without redaction", may_name_session=True)
        if session:
            session = context.session(store, session)
        with output_file(store, path, stdout) as file:
            left_out = write_export(store, session, file, as_array=as_array, exact=exact)
    if left_out:
        raise ToolError("\n".join(f"the export is not whole: left out {part}" for part in left_out))


def write_export(
    store: Store, session: str | None, file: IO[bytes], *, as_array: bool, exact: bool
) -> list[str]:
    """Write the export, redacted unless `exact`, and list the work that could not be read.

    `file` must never block, as a pipe can: it is written inside one read transaction.
    """

    def write(record: Object) -> None:
        line = json.dumps(record, ensure_ascii=False)
        if as_array:
            line = _as_array_item(line, record["type"])
        # UTF-8 refuses only the raw bytes of a file's name, and this writes them as JSON escapes.
        file.write(line.encode(errors="backslashreplace") + b"\n")

    drafts = []
    left_out: list[str] = []
    with store.read() as tx:
        session_id = None
        if session is not None:
            session_id = tx.sessions.show(session).id
        redaction = None if exact else Redaction(tx, session_id)
        write({"type": "header", "format": FORMAT, "version": VERSION, "redacted": not exact})
        for record in tx.transfer.records(session_id):
            if record["type"] == "modules":
                drafts.append(record)
            shown = redaction.of_record(record) if redaction else record
            if shown is not None:
                write(shown)
    for module in drafts:
        for record in _draft_records(store, module, exact, left_out):
            write(record)
    write({"type": "end"})
    return left_out


def _as_array_item(line: str, kind: str) -> str:
    """Add the punctuation that makes one array of all lines, from the header to the end record."""
    if kind == "header":
        return f"[{line},"
    if kind == "end":
        return f"{line}]"
    return f"{line},"


def _draft_records(
    store: Store, module: Object, exact: bool, left_out: list[str]
) -> Iterator[Object]:
    """Yield a record for each file of a module's draft, and then one that counts the files.

    The count includes files that were left out, so that an import notices what is missing.
    What could not be read is added to `left_out`.
    """
    session_id, directory = module["session"], module["directory"]
    place = {"session": session_id, "directory": directory}
    files: Files = {}
    redacted = 0
    try:
        root = draft_of(store, session_id, directory)
        files = take_draft(root, {}).files
        private = set() if exact else private_paths(module["source"], list(files))
        reader = Directory(root)
        for path, file in files.items():
            if file.size > limits.SNAPSHOT_FILE:
                limit = limits.size_text(limits.SNAPSHOT_FILE)
                left_out.append(f"{root}/{path}, which is over {limit}")
                continue
            content = reader.read_exactly(path, file)
            if not exact and (path in private or has_secret(content, path)):
                redacted += 1
                continue
            data = base64.b64encode(pack(content)).decode()
            yield {"type": "draft_file", **place, "path": path, "mode": file.mode, "data": data}
    except (Error, OSError) as error:
        left_out.append(f"the draft {directory} of session {session_id}: {describe(error)}")
        if not files:  # an empty draft would pass for the deletion of every file
            return
    yield {"type": "draft", **place, "files": len(files), "redacted": redacted}
