"""What the tests share, and lend to the demo and the benchmarks. Start at `harness`."""

import io
import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

DATA = Path(__file__).parents[1] / "data"
SAMPLES = DATA / "samples"
CHECKOUT = Path(__file__).parents[2]
SUPPORT = Path(__file__).parent
VIEWS = ("v_sessions", "v_cache", "v_findings", "v_dismissals", "v_chat", "v_mail", "v_reviews")
VIEWS += ("v_turns", "v_edits", "v_usage", "v_values")


def read_jsonl(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def vectors(name):
    return read_jsonl(DATA / "vectors" / f"{name}.jsonl")


def spoken(box, session):
    """A session's entries, with an event's type in place of its text."""
    entries = box.json("chat", "show", "--session", session)
    return [(e["kind"], e["event"]["type"] if e["event"] else e["text"]) for e in entries]


def age(box, days):
    """Move every stored time into the past."""
    times = """
        SELECT t.name, c.name FROM pragma_table_list t, pragma_table_info(t.name) c
        WHERE t.type = 'table' AND (c.name = 'at' OR c.name GLOB '*_at')
    """
    with closing(sqlite3.connect(box.db, timeout=30)) as db, db:
        for table, column in db.execute(times).fetchall():
            db.execute(f"UPDATE {table} SET {column} = {column} - {round(days * 86_400_000)}")


def saved_as(text):
    """The same text, as editors and PowerShell save it."""
    windows = text.replace("\n", "\r\n")
    return [
        b"\xef\xbb\xbf" + text.encode(),
        ("\r\n" + windows + "\r\n\r\n").encode(),
        windows.encode("utf-16"),
        b"\xfe\xff" + windows.encode("utf-16-be"),
    ]


def tree(root, mode_bits=0o177777):
    """The mode and content of every file and symlink, outside `.git`."""
    found = {}
    for directory, directories, names in os.walk(root):
        directories[:] = [name for name in directories if name != ".git"]
        for path in (Path(directory, name) for name in directories + names):
            if path.is_symlink() or path.is_file():
                content = os.readlink(path) if path.is_symlink() else path.read_bytes()
                found[str(path.relative_to(root))] = (path.lstat().st_mode & mode_bits, content)
    return found


def take_back(data, edits):
    """Return a file as it was before some line edits."""
    lines = io.BytesIO(data).readlines()
    for edit in reversed(edits):
        lines[edit.written.start - 1 : edit.written.stop - 1] = edit.removed
    return b"".join(lines)
