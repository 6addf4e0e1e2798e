"""Running a command line, and turning its errors into exit codes.

`cli.root` is imported only where it is needed, since it loads Typer, which is slow and which the
everyday commands do without.
"""

import contextlib
import io
import os
import sys
from types import SimpleNamespace

from reviewstate.cli.everyday.parse import ParsedCommand, parse
from reviewstate.cli.output import INTERRUPTED, ExitCode, PipeClosedError, UsageError, warn
from reviewstate.context import Context
from reviewstate.util.errors import Error, describe


def run_command(args: list[str]) -> int:
    """Run a command line, and return its exit code."""
    if sys.stdout is None or sys.stderr is None:  # closed by the caller
        return os.EX_IOERR
    if sys.stdin is None:
        sys.stdin = io.TextIOWrapper(io.BytesIO())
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
        return os.EX_USAGE
    except KeyboardInterrupt:
        return INTERRUPTED
    except PipeClosedError:
        return os.EX_IOERR
    except Error as error:
        warn(describe(error))
        return error.exit_code
    except OSError as error:
        warn(describe(error))
        return os.EX_IOERR
    except Exception as error:
        _report_bug(Context(chosen_database=database), error)
        return os.EX_SOFTWARE


def _run(args: list[str], database: str | None, words: list[str]) -> int:
    call = parse(words)
    # An empty --db is left to the root command, which refuses it.
    if call and database != "":
        _run_everyday(call, Context(chosen_database=database, warn=warn))
        return 0
    from reviewstate.cli import root

    return root.run(args, _command_in(words))


def _run_everyday(call: ParsedCommand, context: Context) -> None:
    module = __import__(call.module, fromlist=[call.function])
    function = getattr(module, call.function)
    if call.takes_context:
        # The commands use nothing of Typer's context but its `obj`.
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
    from reviewstate.store import failures  # which a command that succeeds does not need

    message = f"this is a bug ({describe(error)})."
    with contextlib.suppress(Error):
        database = context.database()
        failures.record(database, "command", "", error)
        message += f" The details are in {failures.log_path(database)}."
    warn(message)
