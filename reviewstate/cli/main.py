"""The root command, and the one boundary where errors become exit codes."""

import contextlib
import importlib
import io
import sys
from typing import Annotated

import typer

from reviewstate import __version__
from reviewstate.cli import context
from reviewstate.cli.options import Invocation
from reviewstate.cli.output import PipeClosedError, warn
from reviewstate.commands.context import Context
from reviewstate.core.errors import Error, describe
from reviewstate.system import failures

# Each module and the commands it defines, in the order of the help. A command loads only its own.
MODULES = {
    "install": ("install", "uninstall"),
    "status": ("status", "who"),
    "session": ("session",),
    "chat": ("chat",),
    "search": ("search",),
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
    context.choose_database(db)
    ctx.obj = Context(chosen_database=db, warn=warn)


def build_app(command: str | None = None) -> typer.Typer:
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
    if sys.stdout is None or sys.stderr is None:  # closed by the caller
        return 74
    sys.stdin = sys.stdin or io.TextIOWrapper(io.BytesIO())
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        app = build_app(_command_in(args))
        code = typer.main.get_command(app).main(
            args or ["--help"], "reviewstate", standalone_mode=False
        )
        return code if isinstance(code, int) else 0
    except typer.TyperException as error:
        path = getattr(getattr(error, "ctx", None), "command_path", "reviewstate")
        warn(f"{error.format_message()} See `{path} --help`.")
        return 64
    except (KeyboardInterrupt, typer.Abort):
        return 130
    except PipeClosedError:
        return 74
    except (Error, OSError) as error:
        warn(describe(error))
        return error.exit_code if isinstance(error, Error) else 74
    except Exception as error:
        return _report_bug(error)


def _command_in(args: list[str]) -> str | None:
    words = args[2:] if args[:1] == ["--db"] else [a for a in args if not a.startswith("--db=")]
    return words[0] if words and not words[0].startswith("-") else None


def _report_bug(error: Exception) -> int:
    where = ""
    with contextlib.suppress(Error):
        failures.record(context.database(), "command", "", error)
        where = f" The details are in {failures.log_path(context.database())}."
    warn(f"this is a bug ({describe(error)}).{where}")
    return 70
