"""The command lines that start reviewstate from hosts and at night."""

import compileall
import os
import shlex
import sys
from pathlib import Path

from reviewstate.hosts.install import Setup

PRUNE_HOUR = 3
PRUNE_MINUTE = 17
_PACKAGE = Path(__file__).parents[1]


def own_program(database: str) -> list[str]:
    """Return the command line that starts this installation, whatever the PATH."""
    # -E and -P keep the agent's environment and directory from supplying Python modules.
    options = ["-E", "-P"]
    has_bytecode = (_PACKAGE / "hooks" / "__pycache__").is_dir()
    if not has_bytecode and not os.access(_PACKAGE, os.W_OK):
        # Where Python can neither find nor write byte code, every hook would compile afresh.
        options += ["-X", f"pycache_prefix={os.path.dirname(database)}/bytecode"]
    return [sys.executable, *options, "-m", "reviewstate"]


def prune_command(setup: Setup) -> list[str]:
    """Return the command line of the nightly prune."""
    return [*setup.program, "--db", setup.database, "prune", "--quiet"]


def crontab_line(setup: Setup) -> str:
    """Return a line for cron that prunes every night."""
    command = shlex.join(prune_command(setup))
    schedule = f"{PRUNE_MINUTE} {PRUNE_HOUR} * * *"
    line = f"{schedule} REVIEWSTATE_CONFIG={shlex.quote(setup.config)} {command}"
    return line.replace("%", "\\%")


def compile_package() -> None:
    """Compile the package, which some installers leave to the first hook of each kind."""
    if os.access(_PACKAGE, os.W_OK):
        compileall.compile_dir(_PACKAGE, quiet=2)
