"""Prints, as JSON, all that a program may rely on in the installation that runs this."""

import hashlib
import inspect
import json
import sqlite3
import tempfile
from contextlib import closing

import typer

import reviewstate
from reviewstate.cli.root import build_app
from reviewstate.store.migrate import script_directory

METHODS = {
    "sessions": "create update show list archive reject restore delete set get incr",
    "cache": "key put get list drop",
    "ledger": "record show clear dismiss",
    "chat": "append show",
    "mail": "send reply read show counts settle",
}


def commands(command, words=()):
    options = [p for p in command.params if p.param_type_name == "option"]
    yield (
        " ".join(words),
        {
            "options": [name for p in options for name in p.opts + p.secondary_opts],
            "required": [p.opts[0] for p in command.params if p.required],
            "arguments": [p.name for p in command.params if p not in options],
        },
    )
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, (*words, name))


def parameters(function):
    found = inspect.signature(function).parameters.values()
    return [[p.name, p.kind.name, repr(p.default)] for p in found]


def functions(store):
    yield "open", parameters(reviewstate.open)
    for name in ("transaction", "read", "close"):
        yield f"store.{name}", parameters(getattr(store, name))
    with store.read() as tx:
        for repository, names in METHODS.items():
            for name in names.split():
                yield f"{repository}.{name}", parameters(getattr(getattr(tx, repository), name))


def views(path):
    with closing(sqlite3.connect(path)) as connection:
        for (view,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'view'"):
            yield view, [row[1] for row in connection.execute(f"PRAGMA table_info({view})")]


def surface():
    names = [name for name in reviewstate.__all__ if name.endswith("Error")]
    revisions = sorted((script_directory() / "versions").glob("*.py"))
    with tempfile.TemporaryDirectory() as scratch, reviewstate.open(f"{scratch}/new.db") as store:
        return {
            "commands": dict(commands(typer.main.get_command(build_app()))),
            "functions": dict(functions(store)),
            "errors": {name: getattr(reviewstate, name).exit_code for name in names},
            "views": dict(views(store.path)),
            "revisions": {p.name: hashlib.sha256(p.read_bytes()).hexdigest() for p in revisions},
        }


if __name__ == "__main__":
    print(json.dumps(surface(), indent=1))
