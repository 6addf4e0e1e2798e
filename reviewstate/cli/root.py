"""The root command: its options, its help, and running it through Typer."""

import functools
import importlib
import os
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from reviewstate import __version__
from reviewstate.cli.options import Invocation
from reviewstate.cli.output import INTERRUPTED, warn
from reviewstate.context import Context
from reviewstate.util.errors import InputError

# The commands by job, as the help lists them, each with its module. A command loads only its own.
JOBS = {
    "Every day": {
        "status": "status",
        "web": "web",
        "session": "session",
        "search": "search",
        "blame": "turns",
        "who": "status",
        "mail": "mail",
    },
    "The review gate": {"gate": "gate", "check": "gate"},
    "For your own hooks": {"cache": "cache", "ledger": "ledger", "chat": "chat"},
    "History": {
        "receipt": "turns",
        "usage": "usage",
        "report": "history",
        "import": "history",
        "export": "history",
        "sql": "sql",
    },
    "Setup and upkeep": {
        "install": "install",
        "uninstall": "install",
        "doctor": "admin",
        "config": "gate",
        "prune": "admin",
        "db": "admin",
    },
    "Run by the agents": {"hook": "entry_points", "mcp": "entry_points"},
    "Workspaces": {"checkpoint": "checkpoint", "module": "module", "attachment": "attachment"},
}
_MODULES = {name: module for job in JOBS.values() for name, module in job.items()}


class _GroupedByJob(TyperGroup):
    """The root command, whose help lists the commands in the sections of `JOBS`."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.commands = {name: self.commands[name] for name in _MODULES if name in self.commands}
        for job, names in JOBS.items():
            for name in names.keys() & self.commands.keys():
                vars(self.commands[name])["rich_help_panel"] = job

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """Write the sections in plain help too: Typer itself writes them only at a terminal."""
        help_width = formatter.width - 6 - max(map(len, _MODULES))
        for job, names in JOBS.items():
            with formatter.section(job):
                rows = [
                    (name, self.commands[name].get_short_help_str(help_width)) for name in names
                ]
                formatter.write_dl(rows)


def _version(shown: bool) -> None:
    if shown:
        print(f"reviewstate {__version__}")
        raise typer.Exit


def _root(
    ctx: Invocation,
    db: Annotated[
        str | None,
        typer.Option(
            metavar="PATH", help="The database. Default: REVIEWSTATE_DB, else your state directory."
        ),
    ] = None,
    version: Annotated[
        bool, typer.Option("--version", is_eager=True, callback=_version, help="Show the version.")
    ] = False,
) -> None:
    """Shared memory for coding agents' hooks: a review gate, mail and checkpoints."""
    if db == "":  # an unset variable in a script must not fall through to the real database
        raise InputError("--db is empty: give a path")
    ctx.obj = Context(chosen_database=db, warn=warn)


def build_app(command: str | None = None) -> typer.Typer:
    """Build the command line, with only what `command` needs if it is one of ours."""
    app = typer.Typer(
        callback=_root,
        cls=_GroupedByJob,
        rich_markup_mode="rich" if sys.stdout.isatty() else None,
        pretty_exceptions_enable=False,
        add_completion=command is None,
    )
    modules = list(dict.fromkeys(_MODULES.values()))
    if command in _MODULES:
        modules = [_MODULES[command]]
    for module in modules:
        app.add_typer(importlib.import_module(f"reviewstate.cli.{module}").app)
    return app


def run(args: list[str], command: str | None) -> int:
    """Run a command line whose first word after the root's options is `command`."""
    root = _built(command, sys.stdout.isatty())
    try:
        code = root.main(args or ["--help"], "reviewstate", standalone_mode=False)
    except typer.TyperException as error:
        context = getattr(error, "ctx", None)  # only a usage error knows its command
        path = getattr(context, "command_path", "reviewstate")
        warn(f"{error.format_message()} See `{path} --help`.")
        return os.EX_USAGE
    except typer.Abort:
        return INTERRUPTED
    return code if isinstance(code, int) else 0


def path_in(words: list[str]) -> str:
    """Name the command, with its group if it has one, that these words have run."""
    command = _built(words[0], sys.stdout.isatty()).commands.get(words[0])
    if isinstance(command, TyperGroup):
        return " ".join(words[:2])
    return words[0]


@functools.cache
def _built(command: str | None, at_terminal: bool) -> TyperGroup:
    """Build the root command once.

    `at_terminal` is only part of the cache's key, since help is drawn differently there.
    """
    root = typer.main.get_command(build_app(command))
    assert isinstance(root, TyperGroup)
    return root
