"""Sends `hook` to its own light entry point, and everything else to Typer."""

import sys


def _is_hook(args: list[str]) -> bool:
    if args[:1] == ["--db"]:
        args = args[2:]
    elif args and args[0].startswith("--db="):
        args = args[1:]
    return args[:1] == ["hook"] and "--help" not in args


def main() -> None:
    if _is_hook(sys.argv[1:]):
        from reviewstate.hook.main import run_hook

        run_hook(sys.argv[1:])
    else:
        from reviewstate.cli.main import run_command

        sys.exit(run_command(sys.argv[1:]))


if __name__ == "__main__":
    main()
