"""A repository must not be able to supply the gate's database or its config."""

import os

from reviewstate.core.errors import ToolError
from reviewstate.system import paths


def refuse_inside(root: str, database: str, config: str) -> None:
    """Raise if the workspace holds the database or the config, or passes for the home directory."""
    for what, path in (("database", database), ("config", config)):
        if is_supplied_by(root, path):
            raise UntrustedError(
                f"the {what} {path} is inside the workspace {root}, which could then pass itself. "
                "Move it out."
            )
    if paths.is_checkout(root) and paths.is_home(root) and root != paths.account_home():
        raise UntrustedError(
            f"HOME is set to the workspace {root}, whose new files would then go unreviewed. "
            "Set it to your own."
        )


def is_supplied_by(root: str, path: str) -> bool:
    """Tell whether a file of ours is in a workspace, other than the account's home directory."""
    if root == paths.account_home():
        return False
    return paths.is_inside(path, root) or paths.is_inside(os.path.dirname(path), root)


class UntrustedError(ToolError):
    """The workspace could pass itself."""
