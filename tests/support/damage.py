"""Damaging a sandbox, and seeing what is left of it."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest


def two_drafts(box):
    """Make two sessions' drafts, and have the sandbox's commands obey permissions even as root."""
    if os.getuid() == 0:
        powerless = ["setpriv", "--bounding-set=-dac_override,-dac_read_search,-fowner"]
        if not shutil.which("setpriv") or subprocess.run([*powerless, "true"]).returncode:
            pytest.skip("needs setpriv")
        box.program = [*powerless, *box.program]
    box.write("orders/prices.py", "DISCOUNT = 0\n")
    created = [box.json("session", "create", "--id", id, "--module", "m=orders") for id in "ab"]
    return [Path(session["modules"][0]["path"]) for session in created]


APPEND = ("chat", "append", "--session", "s")


def texts(box, *db):
    return [entry["text"] for entry in box.json(*db, "chat", "show", "--session", "s")]


def faults(box, *flags):
    done = box.run("doctor", "--json", *flags, code=None)
    found = [d for d in json.loads(done.stdout) if d["status"] == "fault"]
    assert all(d["remedy"] for d in found)
    assert done.returncode == bool(found)
    return {d["check"] for d in found}


def corrupt(box):
    (page,) = box.sql("SELECT rootpage FROM sqlite_master WHERE name = 'chat'")[0]
    with box.db.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xa5" * 4096)
