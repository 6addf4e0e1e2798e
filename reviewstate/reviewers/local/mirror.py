"""Writing a tree out for a tool, and keeping the tool to that copy of the project's code."""

import contextlib
import glob
import os
import shutil
import stat
from collections.abc import Collection, Iterator, Mapping
from enum import Enum, auto

from reviewstate.config import paths
from reviewstate.reviewers import dependencies
from reviewstate.reviewers.tree import Tree
from reviewstate.util import limits
from reviewstate.util.run import scratch_directory

_MOST_NEIGHBOURS = 1000
_LARGEST_COPY = 16 * limits.MIB
# In node_modules: what tools write, as opposed to what a package manager does.
_TOOL_CACHES = (".cache", ".tmp", ".vite", ".vite-temp")
_PACKAGE_STORES = (".pnpm", ".store", ".bun", ".deno")
# In 1990, since a ZIP file can hold no time before 1980.
_LONG_AGO = 631_152_000

_SEARCH_PATHS = ("PYTHONPATH", "MYPYPATH", "NODE_PATH")
PYTHON_STARTUP = os.path.join(os.path.dirname(os.path.abspath(__file__)), "python_startup")
# These would install before they run, and so point the project's packages at the mirror.
_NO_INSTALLS = {"UV_NO_SYNC": "1", "pnpm_config_verify_deps_before_run": "false"}


class Depth(Enum):
    """How much is copied. The rest is a link to the workspace."""

    # The named files, for a tool that looks at one file at a time.
    FILES = auto()
    # All but packages and large ignored things.
    SOURCES = auto()
    # The same, for a tool that writes: large ignored things are left out.
    BUILD = auto()


@contextlib.contextmanager
def mirrored(
    tree: Tree, depth: Depth, names: Collection[str], left_out: Collection[str] = ()
) -> Iterator[str]:
    """Yield a scratch directory that holds `tree`, less the ignored paths that are `left_out`.

    `names` are copied whatever the depth.
    """
    with scratch_directory() as scratch:
        # Settings and packages may be above the workspace, or beside it, so its path is kept.
        top = f"{scratch}/tree"
        _link_surroundings(tree.root, top)
        mirror = _Mirror(tree, top + tree.root, depth, names)
        mirror.left_out.update(left_out)
        mirror.fill("")
        mirror.borrow_packages()
        mirror.replace()
        yield mirror.top


def _link_surroundings(root: str, top: str) -> None:
    os.makedirs(top + root)
    inner = root
    while inner != "/":
        outer = os.path.dirname(inner)
        with contextlib.suppress(OSError):
            names = os.listdir(outer)
            for name in names if len(names) <= _MOST_NEIGHBOURS else []:
                if name not in (os.path.basename(inner), ".git"):
                    os.symlink(os.path.join(outer, name), os.path.join(top + outer, name))
        inner = outer


def _is_written_by_tools(path: str) -> bool:
    """Tell whether a directory in node_modules is no package, so that a link to it is unsafe."""
    name = os.path.basename(path)
    if not name.startswith(".") or name in _PACKAGE_STORES or not os.path.isdir(path):
        return False
    return dependencies.files_if_small(path) is not None


class _Mirror:
    def __init__(self, tree: Tree, top: str, depth: Depth, names: Collection[str]) -> None:
        self.tree = tree
        self.top = top
        self.depth = depth
        self.names = set(names)
        self.entered = {
            parent for path in (*names, *tree.replaced) for parent in dependencies.parents(path)
        }
        self.borrowed = dependencies.borrowed_packages(tree.workspace)
        self.left_out = set(self.borrowed)
        self.made = {top}

    def fill(self, directory: str) -> None:
        """Copy or link what is in one directory of the workspace."""
        with os.scandir(os.path.join(self.tree.root, directory)) as listing:
            entries = list(listing)
        for entry in entries:
            path = os.path.join(directory, entry.name)
            if path in self.left_out:
                continue
            if path in self.tree.replaced and not entry.is_dir(follow_symlinks=False):
                continue
            # What has gone meanwhile, or may not be read, is missing on both sides.
            with contextlib.suppress(FileNotFoundError, PermissionError):
                self._add(path, entry)

    def borrow_packages(self) -> None:
        """Give a worktree that has no packages those of the main checkout."""
        if self.depth == Depth.FILES:
            return
        for directory, source in self.borrowed.items():
            self._add_packages(directory, source, paths.project_of(self.tree.root))

    def replace(self) -> None:
        """Write the files in which the tree differs from the workspace."""
        for path, content in self.tree.replaced.items():
            if content is None:
                continue
            target = self._target(path)
            if os.path.islink(target):
                os.unlink(target)
            if stat.S_ISLNK(content.mode):
                os.symlink(content.data, os.fsencode(target))
                continue
            with open(target, "xb") as file:
                file.write(content.data)
            os.chmod(target, stat.S_IMODE(content.mode))

    def _add(self, path: str, entry: os.DirEntry[str]) -> None:
        if path == ".git":
            self._add_git()
        elif entry.is_dir(follow_symlinks=False) and path in self.entered:
            self.fill(path)
        elif self.depth == Depth.FILES and path not in self.names:
            self._link(path, entry.path)
        elif entry.name == "node_modules" and entry.is_dir():
            self._add_packages(path, entry.path, self.tree.root)
        elif entry.is_symlink():
            self._link(path, self._redirected(entry.path, self.tree.root))
        elif entry.is_dir():
            self._add_directory(path, entry.path)
        elif entry.is_file():
            self._add_file(path, entry)

    def _add_directory(self, path: str, source: str) -> None:
        if dependencies.is_environment(source) or paths.is_checkout(source):
            self._link(path, source)
        elif dependencies.is_cache(source):
            return
        elif path not in self.tree.workspace.ignored or dependencies.files_if_small(source):
            self.fill(path)
        elif self.depth != Depth.BUILD:
            self._link(path, source)

    def _add_file(self, path: str, entry: os.DirEntry[str]) -> None:
        found = entry.stat()
        may_be_built = self.depth == Depth.BUILD and path not in self.tree.versions
        if found.st_size > _LARGEST_COPY and path not in self.names and not may_be_built:
            self._link(path, entry.path)
        elif not path.endswith((".tsbuildinfo", ".eslintcache")):
            # Not its times: a tool with a cache must see that the file may have changed.
            target = shutil.copyfile(entry.path, self._target(path))
            if found.st_mode & stat.S_IXUSR:
                os.chmod(target, 0o755)
            if may_be_built:  # so that make takes it to be out of date
                os.utime(target, (_LONG_AGO, _LONG_AGO))

    def _add_packages(self, directory: str, source: str, checkout: str) -> None:
        """Link each package by itself, since some are links back into their `checkout`."""
        for name in os.listdir(source):
            path, package = f"{directory}/{name}", f"{source}/{name}"
            if name == ".bin" or (name.startswith("@") and os.path.isdir(package)):
                self._add_packages(path, package, checkout)
            elif name in _TOOL_CACHES or name.endswith(".tsbuildinfo"):
                continue
            elif _is_written_by_tools(package):
                states = shutil.ignore_patterns("*.tsbuildinfo")
                shutil.copytree(package, self._target(path), symlinks=True, ignore=states)
            else:
                self._link(path, self._redirected(package, checkout))

    def _add_git(self) -> None:
        """Make the mirror a worktree with its own index, of which the repository knows nothing."""
        own = self._target(".git")
        os.mkdir(own)
        with open(f"{own}/commondir", "wb") as file:
            file.write(os.fsencode(paths.common_git_directory(self.tree.root)))
        source = paths.git_directory(self.tree.root)
        if os.path.isdir(f"{source}/reftable"):  # HEAD is in there
            shutil.copytree(f"{source}/reftable", f"{own}/reftable")
        for name in ("HEAD", *glob.glob("sharedindex.*", root_dir=source), "index"):
            shutil.copyfile(f"{source}/{name}", f"{own}/{name}")

    def _redirected(self, source: str, checkout: str) -> str:
        """Where a path leads; but if that is to the checkout's own code, then to the copy."""
        if not os.path.islink(source):
            return source
        real = os.path.realpath(source)
        if "/node_modules/" in real.removeprefix(checkout):
            return real
        if real == checkout or real.startswith(f"{checkout}/"):
            return self.top + real.removeprefix(checkout)
        return real

    def _link(self, path: str, source: str) -> None:
        os.symlink(source, self._target(path))

    def _target(self, path: str) -> str:
        """Directories are made only for a file, since an empty one can pass for a package."""
        target = f"{self.top}/{path}"
        parent = os.path.dirname(target)
        if parent not in self.made:
            # Through a link, we would write into the workspace.
            if os.path.realpath(parent) != parent:
                raise NotADirectoryError(f"{path} is below a symlink")
            os.makedirs(parent, exist_ok=True)
            self.made.add(parent)
        return target


class Redirect:
    """From the workspace `root` and its main checkout to `top`, where the tool runs."""

    def __init__(self, root: str, top: str) -> None:
        self.root = root
        self.top = top
        # A worktree may be inside the main checkout, so it comes first.
        self.originals = list(dict.fromkeys([root, paths.project_of(root)]))

    def word(self, word: str) -> str:
        """Redirect a path into the project's own code. Its packages stay where they are."""
        if not os.path.isabs(word) or "/node_modules/" in word:
            return word
        if dependencies.is_environment(os.path.dirname(os.path.dirname(word))):
            return word
        real = os.path.realpath(word)
        for original in self.originals:
            if paths.is_inside(real, original):
                moved = os.path.normpath(os.path.join(self.top, os.path.relpath(real, original)))
                return moved if os.path.exists(moved) else word
        return word

    def environment(self, given: Mapping[str, str]) -> dict[str, str]:
        """Redirect the search paths, and have each Python redirect its editable installs."""
        env = dict(given)
        if self.originals == [self.top]:
            return env
        for name in _SEARCH_PATHS:
            if name in env:
                env[name] = ":".join(map(self.word, env[name].split(":")))
        env["PYTHONPATH"] = ":".join(filter(None, [PYTHON_STARTUP, env.get("PYTHONPATH")]))
        env["REVIEWSTATE_REDIRECT"] = "\n".join([self.top, *self.originals])
        if self.top != self.root:
            env |= _NO_INSTALLS
        return env

    def without_top(self, message: str) -> str:
        """Make the paths in a message relative, so that it reads the same wherever the tool ran."""
        for top in (self.top, *self.originals):
            message = message.replace(f"{top}/", "")
        return message

    def through_link(self, file: str) -> str:
        """Give a file in a package that the mirror only links to its path in the workspace."""
        for original in self.originals:
            inside = file.removeprefix(f"{original}/")
            if inside != file and os.path.realpath(f"{self.top}/{inside}") == file:
                return inside
        return file
