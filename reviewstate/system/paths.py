"""Where our files are, and which checkout and project a directory belongs to."""

import os
import sys

from reviewstate.core.errors import ToolError
from reviewstate.core.text.spelling import folded

_XDG = {"state": ("XDG_STATE_HOME", "~/.local/state"), "config": ("XDG_CONFIG_HOME", "~/.config")}


def user_directory(kind: str) -> str:
    variable, default = _XDG[kind]
    base = os.environ.get(variable) or os.path.expanduser(default)
    # Importing platformdirs costs as much as a whole hook, so the plain Linux case, which a
    # test pins to its answer, goes without it.
    if sys.platform == "linux" and os.path.isabs(base):
        return os.path.join(base, "reviewstate")
    import platformdirs

    directories = platformdirs.PlatformDirs("reviewstate")
    return directories.user_state_dir if kind == "state" else directories.user_config_dir


def database_path(given: str | None = None) -> str:
    path = given or os.environ.get("REVIEWSTATE_DB")
    return absolute(path or os.path.join(user_directory("state"), "state.db"))


def workspaces_path(database: str) -> str:
    return os.path.join(os.path.dirname(database), "workspaces")


def bell_path(database: str) -> str:
    """The doorbell: an empty file that exists while a busy session has unread mail."""
    return os.path.realpath(database) + ".bell"


def config_path(fallback: str | None = None) -> str:
    path = os.environ.get("REVIEWSTATE_CONFIG") or fallback
    return absolute(path or os.path.join(user_directory("config"), "config.toml"))


def absolute(path: str) -> str:
    path = os.path.expanduser(path)
    return os.path.normpath(path if os.path.isabs(path) else os.path.join(require_cwd(), path))


def cwd() -> str | None:
    try:
        return os.getcwd()
    except OSError:
        return None


def require_cwd() -> str:
    directory = cwd()
    if directory is None:
        raise ToolError("the working directory no longer exists: change to another one")
    return directory


def is_inside(path: str, directory: str) -> bool:
    """Whether `path` is `directory` or below it, however links and letter case spell them."""
    top = os.path.realpath(directory).rstrip("/")
    parts = os.path.realpath(path).split("/")
    start = "/".join(parts[: top.count("/") + 1])
    if start == top:
        return True
    if folded(start) != folded(top):
        return False
    try:
        return os.path.samefile(start, top)
    except OSError:  # where neither is left to ask, they may have been one
        return not os.path.exists(start) and not os.path.exists(top)


def is_checkout(directory: str) -> bool:
    dot_git = os.path.join(directory, ".git")
    return os.path.isfile(dot_git) or os.path.exists(os.path.join(dot_git, "HEAD"))


def workspace_root(directory: str) -> str:
    """The top of the git checkout that holds `directory`; outside git, `directory` itself."""
    start = path = os.path.realpath(directory)
    while not is_checkout(path):
        if path == "/":
            return start
        path = os.path.dirname(path)
    return path


def project_of(directory: str) -> str:
    """One name for a repository, its subdirectories and its worktrees: the main checkout's path."""
    root = workspace_root(directory)
    common = common_git_directory(root)
    return root if common == git_directory(root) else common.removesuffix("/.git")


def common_git_directory(root: str) -> str:
    """The one that all worktrees share."""
    own = git_directory(root)
    common = _first_line(os.path.join(own, "commondir"))
    return os.path.realpath(os.path.join(own, common)) if common else own


def git_directory(root: str) -> str:
    pointer = _first_line(os.path.join(root, ".git")).removeprefix("gitdir:").strip()
    return os.path.join(root, pointer or ".git")


def _first_line(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.readline(4096).replace(b"\0", b"")).strip()
    except OSError:
        return ""
