"""The root command: its options, its help, and running it through Typer."""

import functools
import importlib
import os
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from reviewstate import __version__
from reviewstate.cli.examples import EXAMPLES, examples_of
from reviewstate.cli.options import Invocation
from reviewstate.cli.output import INTERRUPTED, warn
from reviewstate.context import Context
from reviewstate.util.errors import InputError

# The commands by job, as the help lists them, each with its module. A command loads only its own.
JOBS = {
    "Every day": {
        "status": "status",
        "web": "web",
        "gate": "gate",
        "check": "gate",
        "session": "session",
        "search": "search",
        "blame": "turns",
        "mail": "mail",
    },
    "Set up and maintain": {
        "install": "install",
        "import": "history",
        "doctor": "admin",
        "config": "gate",
        "prune": "admin",
        "db": "admin",
        "uninstall": "install",
    },
    "Find out what happened": {
        "who": "status",
        "chat": "chat",
        "receipt": "turns",
        "usage": "usage",
        "report": "history",
        "export": "history",
        "sql": "sql",
    },
    "For hook authors": {
        "cache": "cache",
        "ledger": "ledger",
        "hook": "entry_points",
        "mcp": "entry_points",
    },
    "Checkpoints and drafts": {
        "checkpoint": "checkpoint",
        "module": "module",
        "attachment": "attachment",
    },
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
        for name, command in self.commands.items():
            _add_examples(name, command)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """Write the sections in plain help too: Typer itself writes them only at a terminal."""
        for job, names in JOBS.items():
            with formatter.section(job):
                rows = [(name, self.commands[name].get_short_help_str(200)) for name in names]
                formatter.write_dl(rows)


def _add_examples(name: str, command: Any) -> None:
    """End a command's help with its examples. In a group, the commands that have some lead."""
    if lines := examples_of(name):
        # The mark keeps plain help from wrapping the lines.
        mark = "" if sys.stdout.isatty() else "\b\n"
        command.epilog = mark + "\n  ".join(["Examples:", *lines])
    if isinstance(command, TyperGroup):
        leading = [each.partition(" ")[2] for each in EXAMPLES if each.startswith(f"{name} ")]
        order = dict.fromkeys([*leading, *command.commands])
        command.commands = {inner: command.commands[inner] for inner in order}
        for inner in leading:
            _add_examples(f"{name} {inner}", command.commands[inner])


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
    """Check your coding agents' work, see what needs you, and find out later why."""
    if db == "":  # an unset variable in a script must not fall through to the real database
        raise InputError("--db is empty: give a path")
    ctx.obj = Context(chosen_database=db, warn=warn)


def build_app(command: str | None = None) -> typer.Typer:
    """Build the command line, with only what `command` needs if it is one of ours."""
    app = typer.Typer(
        callback=_root,
        epilog="New here? Run `reviewstate install`, then `reviewstate gate on` in a project.",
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
