"""The root command, and the one boundary where errors become exit codes."""

import contextlib
import importlib
import io
import sys
from typing import Annotated

import typer

from reviewstate import __version__
from reviewstate.cli.options import Invocation
from reviewstate.cli.output import PipeClosedError, warn
from reviewstate.commands.context import Context
from reviewstate.core.errors import Error, InputError, describe
from reviewstate.system import failures

# Each module and the commands it defines, in the order of the help. A command loads only its own.
MODULES = {
    "install": ("install", "uninstall"),
    "status": ("status", "who"),
    "session": ("session",),
    "chat": ("chat",),
    "search": ("search",),
    "usage": ("usage",),
    "turns": ("blame",),
    "gate": ("check", "gate", "config"),
    "ledger": ("ledger",),
    "cache": ("cache",),
    "mail": ("mail",),
    "checkpoint": ("checkpoint",),
    "module": ("module",),
    "attachment": ("attachment",),
    "history": ("import", "export", "report"),
    "sql": ("sql",),
    "upkeep": ("prune", "doctor", "db"),
    "entry_points": ("hook", "mcp"),
}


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
        rich_markup_mode="rich" if sys.stdout.isatty() else None,
        pretty_exceptions_enable=False,
        add_completion=command is None,
    )
    wanted = [module for module, commands in MODULES.items() if command in commands]
    for module in wanted or MODULES:
        app.add_typer(importlib.import_module(f"reviewstate.cli.{module}").app)
    return app


def run_command(args: list[str]) -> int:
    """Run a command line, and return its exit code."""
    if sys.stdout is None or sys.stderr is None:  # closed by the caller
        return 74
    sys.stdin = sys.stdin or io.TextIOWrapper(io.BytesIO())
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    database, words = _split_database(args)
    try:
        app = build_app(_command_in(words))
        code = typer.main.get_command(app).main(
            args or ["--help"], "reviewstate", standalone_mode=False
        )
    except typer.TyperException as error:
        path = getattr(getattr(error, "ctx", None), "command_path", "reviewstate")
        warn(f"{error.format_message()} See `{path} --help`.")
        return 64
    except (KeyboardInterrupt, typer.Abort):
        return 130
    except PipeClosedError:
        return 74
    except Error as error:
        warn(describe(error))
        return error.exit_code
    except OSError as error:
        warn(describe(error))
        return 74
    except Exception as error:
        _report_bug(Context(chosen_database=database), error)
        return 70
    return code if isinstance(code, int) else 0


def _command_in(words: list[str]) -> str | None:
    if not words or words[0].startswith("-"):
        return None
    return words[0]


def _split_database(args: list[str]) -> tuple[str | None, list[str]]:
    """Return the path that the leading `--db` options choose, and the arguments after them."""
    database = None
    while args:
        if args[0].startswith("--db="):
            database, args = args[0].removeprefix("--db="), args[1:]
        elif args[0] == "--db" and len(args) > 1:
            database, args = args[1], args[2:]
        else:
            break
    return database, args


def _report_bug(context: Context, error: Exception) -> None:
    message = f"this is a bug ({describe(error)})."
    with contextlib.suppress(Error):
        database = context.database()
        failures.record(database, "command", "", error)
        message += f" The details are in {failures.log_path(database)}."
    warn(message)
