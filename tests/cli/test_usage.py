"""Parsing a command line, and how errors end it."""

import subprocess
from pathlib import Path

import pytest

from reviewstate.records import cache

from support.harness import PYTHON, run_in_process


@pytest.mark.parametrize(
    "args",
    [
        "nope",
        "session",
        "session show",
        "cache put k --ttl 5",
        "who --limit 0",
        "--db",
        "chat show",
    ],
)
def test_bad_usage_is_one_line_and_64(box, args):
    done = box.run(*args.split(), code=64)
    assert done.stdout == ""
    assert done.stderr.count("\n") == 1


def test_shell_completion(fresh):
    for words, index, expected in (
        ("reviewstate se", 1, "session\nsearch"),
        ("reviewstate mail re", 2, "read\nreply"),
    ):
        env = {
            "_REVIEWSTATE_COMPLETE": "complete_bash",
            "COMP_WORDS": words,
            "COMP_CWORD": str(index),
        }
        assert fresh.run(env=env).stdout.strip() == expected
    assert not fresh.db.exists()


def test_an_empty_database_path_is_refused(fresh):
    assert "--db is empty" in fresh.run("--db=", "who", code=64).stderr
    assert not fresh.db.exists()


def test_a_bug_is_logged_beside_the_chosen_database(box, other, monkeypatch):
    monkeypatch.setattr(cache, "get", lambda *_: 1 / 0)
    done = run_in_process([*map(str, other), "cache", "get", "k"], "", box.repo, box.env)
    assert done.returncode == 70
    assert f"{other[1]}.log" in done.stderr
    assert "ZeroDivisionError" in Path(f"{other[1]}.log").read_text()


def test_the_everyday_commands_and_their_printing_load_no_typer_or_rich(box):
    everyday = ("values", "cache", "ledger", "chat", "mail", "mailbox", "search")
    modules = [f"reviewstate.cli.everyday.{name}" for name in everyday]
    script = f"import sys, {', '.join(modules)}; print(*sys.modules)"
    loaded = subprocess.check_output([PYTHON, "-c", script], env=box.env, text=True).split()
    assert {"typer", "rich"}.isdisjoint(loaded)
