"""Where our files are, and which checkout and project a directory belongs to."""

import os
import pwd
from typing import Literal

from reviewstate.util.errors import ToolError
from reviewstate.util.strings import folded

# Where the hosts keep their own files inside a project. No snapshot holds these.
AGENT_DIRECTORIES = (".claude", ".codex", ".gemini", ".pi", ".opencode", ".copilot", ".qwen")


def user_directory(kind: Literal["state", "config", "cache"]) -> str:
    """Return our directory in the place that the platform has for this kind of file."""
    import platformdirs  # here for start-up time: an installed hook is given both of its paths

    if kind == "state":
        return platformdirs.user_state_dir("reviewstate")
    if kind == "cache":
        return platformdirs.user_cache_dir("reviewstate")
    return platformdirs.user_config_dir("reviewstate")


def database_path(given: str | None = None) -> str:
    """Choose the database: the given one, the environment's, or the user's default."""
    path = given or os.environ.get("REVIEWSTATE_DB")
    if not path:
        path = os.path.join(user_directory("state"), "state.db")
    return absolute(path)


def workspaces_path(database: str) -> str:
    """Return the directory that holds the draft workspaces of a database's sessions."""
    return os.path.join(os.path.dirname(database), "workspaces")


def bell_path(database: str) -> str:
    """Return the doorbell: an empty file that exists while a busy session has unread mail."""
    return os.path.realpath(database) + ".bell"


def config_path(fallback: str | None = None) -> str:
    """Choose the config file: the environment's, `fallback`, or the user's default."""
    path = os.environ.get("REVIEWSTATE_CONFIG") or fallback
    if not path:
        path = os.path.join(user_directory("config"), "config.toml")
    return absolute(path)


def absolute(path: str) -> str:
    """Expand `~` and make `path` absolute, without following links."""
    path = os.path.expanduser(path)
    if not os.path.isabs(path):
        require_cwd()
    return os.path.abspath(path)


def cwd() -> str | None:
    """Return the working directory, or None if it has been removed."""
    try:
        return os.getcwd()
    except OSError:
        return None


def require_cwd() -> str:
    """Return the working directory, or fail if it has been removed."""
    directory = cwd()
    if directory is None:
        raise ToolError("the working directory no longer exists: change to another one")
    return directory


def is_inside(path: str, directory: str) -> bool:
    """Tell whether `path` is `directory` or below it, however links and case spell them."""
    top = os.path.realpath(directory).rstrip("/")
    parts = os.path.realpath(path).split("/")
    start = "/".join(parts[: top.count("/") + 1])
    if start == top:
        return True
    if folded(start) != folded(top):
        return False
    try:
        return os.path.samefile(start, top)
    except OSError:
        # If both are gone, there is no telling, and they may have been the same directory.
        return not os.path.exists(start) and not os.path.exists(top)


def is_checkout(directory: str) -> bool:
    """Tell whether `directory` is the top of a git checkout."""
    dot_git = os.path.join(directory, ".git")
    return os.path.isfile(dot_git) or os.path.exists(os.path.join(dot_git, "HEAD"))


def account_home() -> str | None:
    """Return the home directory on record. $HOME can be changed by a repository's settings."""
    try:
        return os.path.realpath(pwd.getpwuid(os.getuid()).pw_dir)
    except KeyError:
        return None


def is_home(directory: str) -> bool:
    """Tell whether this is the user's home directory, by $HOME or by the record."""
    return directory in (os.path.realpath(os.path.expanduser("~")), account_home())


def workspace_root(directory: str) -> str:
    """Find the top of the checkout that holds `directory`; outside git, that is itself.

    A repository of dotfiles lies above every folder in the home. It holds those that it tracks.
    """
    start = path = os.path.realpath(directory)
    while not is_checkout(path):
        if path == "/":
            return start
        path = os.path.dirname(path)
    if path != start and is_home(path) and not _tracks(path, start):
        return start
    return path


def _tracks(root: str, directory: str) -> bool:
    """Tell whether a checkout has any file in `directory`."""
    from reviewstate.vcs.git import Git  # few people keep a repository at home

    try:
        return Git(root).tracks(directory)
    except ToolError:
        return False


def project_of(directory: str) -> str:
    """Name a repository, its subdirectories and its worktrees by the main checkout's path."""
    root = workspace_root(directory)
    common = common_git_directory(root)
    if common == git_directory(root):
        return root
    return common.removesuffix("/.git")


def common_git_directory(root: str) -> str:
    """Find the git directory that all worktrees of a repository share."""
    own = git_directory(root)
    common = _first_line(os.path.join(own, "commondir"))
    if not common:
        return own
    return os.path.realpath(os.path.join(own, common))


def git_directory(root: str) -> str:
    """Find a checkout's own git directory, to which `.git` may only point."""
    pointer = _first_line(os.path.join(root, ".git")).removeprefix("gitdir:").strip()
    return os.path.join(root, pointer or ".git")


def branch_of(root: str) -> str | None:
    """Name the branch that is checked out, without asking git. None if there is no telling."""
    line = _first_line(os.path.join(git_directory(root), "HEAD"))
    # A repository that uses reftable has `refs/heads/.invalid` here, whatever the branch.
    if not line.startswith("ref: refs/heads/") or line.endswith("/.invalid"):
        return None
    return line.removeprefix("ref: refs/heads/")


def _first_line(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.readline(4096).replace(b"\0", b"")).strip()
    except OSError:
        return ""


def with_tilde(path: str) -> str:
    """Write a path in the home directory as people do."""
    home = os.path.realpath(os.path.expanduser("~"))
    if path.startswith(f"{home}/"):
        return "~" + path.removeprefix(home)
    return path
