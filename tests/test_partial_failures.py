"""One part that fails is named, and the rest is done."""

import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from support import vectors

from reviewstate import InputError
from reviewstate.core.hashing import cache_key
from reviewstate.core.text import jsontext


@pytest.fixture
def drafts(box):
    """Two sessions' drafts, in a sandbox whose commands obey permissions even as root."""
    if os.getuid() == 0:
        powerless = ["setpriv", "--bounding-set=-dac_override,-dac_read_search,-fowner"]
        if not shutil.which("setpriv") or subprocess.run([*powerless, "true"]).returncode:
            pytest.skip("needs setpriv")
        box.program = [*powerless, *box.program]
    box.write("orders/prices.py", "DISCOUNT = 0\n")
    created = [box.json("session", "create", "--id", id, "--module", "m=orders") for id in "ab"]
    return [Path(session["modules"][0]["path"]) for session in created]


def test_prune_finishes_past_a_draft_that_cannot_be_deleted(box, drafts):
    workspace = drafts[0].parents[1]
    workspace.chmod(0o500)
    done = box.run("prune", "--older-than", "0s", "--json")
    assert f"could not remove {workspace}" in done.stderr
    assert json.loads(done.stdout)["sessions"] == 2
    assert not drafts[1].exists()
    assert box.json("status")["last_prune"]


def test_export_finishes_past_a_draft_that_cannot_be_read(box, drafts):
    (drafts[0] / "prices.py").chmod(0)
    done = box.run("export", "--json")
    records = json.loads(done.stdout)
    assert "left out the draft m of session a" in done.stderr
    assert [r["session"] for r in records if r["type"].startswith("draft")] == ["b", "b"]
    assert records[-1] == {"type": "end"}


def test_prune_says_when_a_reader_keeps_the_log(box):
    with closing(sqlite3.connect(box.db, isolation_level=None)) as shell:
        shell.execute("BEGIN")
        shell.execute("SELECT count(*) FROM v_sessions").fetchall()
        box.run("chat", "append", "--session", "s", "hi")
        assert "a reader kept the log" in box.run("prune", "--quiet").stderr
    assert box.run("prune", "--quiet").stderr == ""


def test_exporting_there_and_back_doubles_nothing(box, other):
    def send(source, target):
        box.run(*target, "import", "--from", "export", stdin=box.run(*source, "export").stdout)

    def texts(db):
        return sorted(entry["text"] for entry in box.json(*db, "chat", "show", "--session", "s"))

    box.run("chat", "append", "--session", "s", "both")
    send((), other)
    for db, text in (((), "here"), (other, "there")):
        box.run(*db, "chat", "append", "--session", "s", text)
    for _ in range(2):
        send((), other)
        send(other, ())
    assert texts(()) == texts(other) == ["both", "here", "there"]


def test_an_empty_key_part_is_hashed():
    parts = vectors("cache-keys")[0]["parts"]
    keys = {cache_key(parts | {name: ""}) for name in parts}
    assert len(keys) == len(parts)


@pytest.mark.parametrize("item", ["{}", "[]", '"ab"', "1.5"])
def test_a_flood_of_tiny_values_is_refused_before_it_is_parsed(item):
    with pytest.raises(InputError, match="1,000,000 values"):
        jsontext.parse("[" + f"{item}," * 1_000_001, "the input")


def test_marks_inside_strings_are_no_values():
    text = '\\",{[' * 400_000
    assert jsontext.parse(json.dumps([text]), "the input") == [text]
