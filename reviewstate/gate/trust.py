"""A repository must not be able to supply the gate's database or its config."""

import os
import pwd

from reviewstate.core.errors import ToolError
from reviewstate.system import paths


def refuse_inside(root: str, database: str, config: str) -> None:
    """Raise if the workspace holds the database or the config."""
    if is_real_home(root):
        return
    for what, path in (("database", database), ("config", config)):
        if paths.is_inside(path, root) or paths.is_inside(os.path.dirname(path), root):
            raise UntrustedError(
                f"the {what} {path} is inside the workspace {root}, which could then pass itself. "
                "Move it out."
            )


def is_real_home(root: str) -> bool:
    """Whether this is the home on record, since a repository's settings can change $HOME."""
    try:
        return os.path.realpath(pwd.getpwuid(os.getuid()).pw_dir) == root
    except KeyError:
        return False


class UntrustedError(ToolError):
    """The workspace could pass itself."""
