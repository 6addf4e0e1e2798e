"""The one boundary where errors become exit codes, and the choice of whether Typer is needed."""

import contextlib
import io
import sys
from types import SimpleNamespace
from typing import TYPE_CHECKING

from reviewstate.cli.everyday.parse import ParsedCommand, parse
from reviewstate.cli.output import ExitCode, PipeClosedError, UsageError, warn
from reviewstate.context import Context
from reviewstate.util.errors import Error, describe

if TYPE_CHECKING:
    import typer


def build_app() -> "typer.Typer":
    """Build the whole command line."""
    from reviewstate.cli import root

    return root.build_app()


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
        return _run(args, database, words)
    except ExitCode as ending:
        return ending.code
    except UsageError as error:
        from reviewstate.cli.root import path_in

        warn(f"{error} See `reviewstate {path_in(words)} --help`.")
        return 64
    except KeyboardInterrupt:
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


def _run(args: list[str], database: str | None, words: list[str]) -> int:
    call = parse(words)
    # Typer refuses an empty --db.
    if call and database != "":
        _run_everyday(call, Context(chosen_database=database, warn=warn))
        return 0
    from reviewstate.cli import root

    return root.run(args, _command_in(words))


def _run_everyday(call: ParsedCommand, context: Context) -> None:
    function = getattr(__import__(call.module, fromlist=[call.function]), call.function)
    if call.takes_context:
        function(SimpleNamespace(obj=context), **call.values)
    else:
        function(**call.values)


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
    from reviewstate.store import failures

    message = f"this is a bug ({describe(error)})."
    with contextlib.suppress(Error):
        database = context.database()
        failures.record(database, "command", "", error)
        message += f" The details are in {failures.log_path(database)}."
    warn(message)
