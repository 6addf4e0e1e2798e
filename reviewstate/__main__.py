"""The program's entry point: `hook` has a light one of its own, and all else goes to `cli`."""

import contextlib
import gc
import os
import sys


def main() -> None:
    """Run the command line, and end the process with its exit code."""
    # Collect garbage rarely: most of our processes end too soon for it to be worth its time.
    gc.set_threshold(50_000)
    # Each branch imports its own code, since a hook must start without the command line's.
    if _is_hook(sys.argv[1:]):
        from reviewstate.hooks.main import run_hook

        code = run_hook(sys.argv[1:])
    else:
        from reviewstate.cli.main import run_command

        code = run_command(sys.argv[1:])
        _flush_output()
    # Everything is committed and closed; tearing the interpreter down would only add delay.
    os._exit(code)


def _is_hook(args: list[str]) -> bool:
    """Tell whether the arguments, after any `--db`, are a host's call of `hook`."""
    if args[:1] == ["--db"]:
        args = args[2:]
    elif args and args[0].startswith("--db="):
        args = args[1:]
    return args[:1] == ["hook"] and "--help" not in args


def _flush_output() -> None:
    for stream in (sys.stdout, sys.stderr):
        if stream is not None:
            with contextlib.suppress(OSError, ValueError):
                stream.flush()


if __name__ == "__main__":
    main()
