"""Sends `hook` to its own light entry point, and everything else to Typer."""

import contextlib
import gc
import os
import sys


def _is_hook(args: list[str]) -> bool:
    if args[:1] == ["--db"]:
        args = args[2:]
    elif args and args[0].startswith("--db="):
        args = args[1:]
    return args[:1] == ["hook"] and "--help" not in args


def main() -> None:
    """Run the command line, and end the process with its exit code."""
    # Most processes end before their first collection is worth its time.
    gc.set_threshold(50_000)
    if _is_hook(sys.argv[1:]):
        from reviewstate.hooks.main import run_hook

        code = run_hook(sys.argv[1:])
    else:
        from reviewstate.cli.main import run_command

        code = run_command(sys.argv[1:])
        for stream in filter(None, (sys.stdout, sys.stderr)):
            with contextlib.suppress(OSError, ValueError):
                stream.flush()
    # Everything is committed and closed; tearing the interpreter down would only add delay.
    os._exit(code)


if __name__ == "__main__":
    main()
