"""The everyday commands read their arguments as Typer does, without it."""

import contextlib
import functools
import random
import re

import pytest
import typer

from reviewstate.cli.everyday.parse import parse
from reviewstate.cli.root import JOBS

from tasks import everyday_table

EVERYDAY = (
    *("session get", "session set", "session incr", "session unset"),
    *("cache key", "cache get", "cache put", "ledger record", "chat append"),
    *("mail send", "mail read", "mail counts", "search", "status"),
)
TEXTS = ("s", "two words", "", "-", "a=b", "é", "1", "0", " 2", "1_0", "1.5", "4294967296")
ODDITIES = ("--", "-1", "-x", "--js", "--db", "---", "--json=1", "-\n")


@functools.cache
def commands():
    return {" ".join(words): command for words, command, _ in everyday_table.everyday_commands()}


def typers_reading(command, words):
    """Return what Typer would call the function with, or None if it would not."""
    with contextlib.suppress(typer.TyperException, typer.Exit):
        values = command.make_context("x", list(words)).params
        return {name: list(v) or None if isinstance(v, tuple) else v for name, v in values.items()}
    return None


def any_words(command, pick):
    flags = [flag for each in command.params for flag in each.opts if flag.startswith("-")]
    words = []
    for _ in range(pick.randrange(5)):
        flag, text = pick.choice(flags), pick.choice(TEXTS)
        anything = pick.choice([text, pick.choice(flags), pick.choice(ODDITIES)])
        words += pick.choice([[text], [text], [flag, anything], [f"{flag}={anything}"], [anything]])
    return words


def test_the_table_is_current():
    assert everyday_table.TARGET.read_text() == everyday_table.generate(), "run scripts/generate"
    assert sorted(commands()) == sorted(EVERYDAY)


@pytest.mark.parametrize("name", EVERYDAY)
def test_both_read_any_arguments_alike(name):
    command = commands()[name]
    pick = random.Random(name)
    read = 0
    for _ in range(500):
        words = any_words(command, pick)
        call = parse([*name.split(), *words])
        expected = typers_reading(command, words)
        if call:
            assert call.values == expected, words
            read += 1
        elif expected:
            # Only these commands take a word that looks like an option for text.
            assert name in ("search", "session set"), words
            assert any(word.startswith("-") for word in words)
    assert read >= 50


@pytest.mark.parametrize(
    ("args", "hint"),
    [
        ("session get", "reviewstate session get --help"),
        ("session set s k 1 --text x", "reviewstate session set --help"),
        ("cache get", "reviewstate cache get --help"),
        ("ledger record --escalate-after 0", "reviewstate ledger record --help"),
        ("export a --session b", "reviewstate export --help"),
        ("--db= cache get k", "--db is empty"),
    ],
)
def test_a_mistake_points_to_the_commands_help(box, args, hint):
    assert hint in box.run(*args.split(), code=64).stderr


def test_text_goes_in_and_out_as_it_is(box):
    assert "--text" in box.run("session", "set", "s", "branch", "main", code=64).stderr
    for text in ("main", "12", "", '"é"\n\tnull', "--json"):
        box.run("session", "set", "s", "k", "--text", text)
        assert box.json("session", "get", "s", "k") == text
        assert box.run("session", "get", "s", "k", "--raw").stdout == text + "\n"
    box.run("session", "set", "--session", "s", "k", "--text", "-", stdin="piped\n")
    box.run("session", "set", "s", "list", "[1]")
    assert box.run("session", "get", "s", "list", "--raw").stdout == "[1]\n"
    assert box.sql("SELECT * FROM v_values") == [("s", "k", '"piped"'), ("s", "list", "[1]")]


def test_unset_removes_one_key_and_creates_nothing(box):
    assert box.json("session", "unset", "s", "k") == {"key": "k", "removed": False}
    assert box.json("session", "list") == []
    for key in ("k", "other"):
        box.run("session", "set", "s", key, "null")
    assert box.json("session", "unset", "s", "k")["removed"]
    assert box.run("session", "get", "s", "k", "--raw", code=1).stdout == ""
    assert box.json("session", "get", "s") == {"other": None}


def test_the_cache_list_says_what_each_pass_was_for(gated):
    gated.write("app.py", "fine = 1\n")
    gated.run("check")
    gated.run("cache", "put", "k", "--data", '{"suite": "slow"}')
    listed = gated.run("cache", "list").stdout
    assert f" on app.py in {gated.repo}" in listed
    assert '{"suite": "slow"}' in listed


def test_the_help_of_sql_lists_the_views(box):
    shown = box.run("sql", "--help").stdout
    views = box.sql("SELECT name FROM sqlite_master WHERE type = 'view' AND name LIKE 'v%'")
    assert [view for (view,) in views if view not in shown] == []


def test_the_help_has_every_command_under_its_job(box):
    shown = box.run("--help").stdout
    listed = re.findall(r"(?m)^  (\w+)  ", shown.partition("Every day:")[2])
    assert listed == [name for job in JOBS.values() for name in job]
    assert listed[-2:] == ["module", "attachment"]


@pytest.mark.parametrize("command", [*JOBS["Every day"], "session undo"])
def test_the_help_of_an_everyday_command_has_an_example(box, command):
    examples = box.run(*command.split(), "--help").stdout.partition("Examples:\n")[2]
    assert examples.split()[: len(command.split()) + 1] == ["reviewstate", *command.split()]
