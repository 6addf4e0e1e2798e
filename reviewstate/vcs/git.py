"""Asking git about a repository, without changing it and without its settings hiding anything."""

import os
import re
import stat
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import NamedTuple

from reviewstate.config.paths import is_home
from reviewstate.model.files import ABSENT, File, Files, in_git
from reviewstate.util import limits
from reviewstate.util.errors import ToolError
from reviewstate.util.jsontext import as_count
from reviewstate.util.run import Completed, ProcessGroup, environment, require_program
from reviewstate.util.times import SECOND
from reviewstate.vcs.directory import without_installed

TIMEOUT = 45
_OPTIONS = ("--no-pager", "--no-optional-locks", "--no-replace-objects")
_FORCED_SETTINGS = {
    "core.fsmonitor": "false",
    "core.ignoreStat": "false",
    "core.trustctime": "true",
    "core.checkStat": "default",
    "log.follow": "false",
    "log.showSignature": "false",
}
_PATHS_PER_CALL = 200
_MOST_STASHES = 20
STASH = "refs/stash"


class GitStatus(NamedTuple):
    """What differs from HEAD."""

    head: str | None
    branch: str | None
    # Tracked paths that may differ from HEAD, including those that git was told not to check.
    changed: list[str]
    untracked: list[str]
    # Paths of a sparse checkout, whose absence is no deletion.
    sparse: list[str]
    # The index's version of each path where that is not HEAD's.
    staged: Files
    # The versions that are in conflict: the base, ours and theirs.
    unmerged: dict[str, list[File]]


def split(output: bytes) -> list[str]:
    """Split output that ends each item with a NUL."""
    return os.fsdecode(output).split("\0")[:-1]


def split_words(output: bytes) -> list[str]:
    """Split output at ASCII white space. A branch's name may hold any other kind."""
    return [os.fsdecode(word) for word in output.split()]


def lines_of(items: Iterable[str]) -> bytes:
    """Make input that has one item on each line."""
    return "".join(f"{item}\n" for item in items).encode()


def pathspecs(paths: Collection[str]) -> list[str]:
    """Limit a command to these paths, unless they are too many for a command line."""
    if len(paths) > _PATHS_PER_CALL:
        return []
    return sorted(paths)


class Git:
    """One checkout. Only with `fetching` may a partial clone ask its remote for what it lacks."""

    def __init__(self, root: str, index: str | None = None, fetching: bool = False) -> None:
        self.root, self.program = root, require_program("git")
        self.env = environment(
            LC_ALL="C",
            # Git must find the repository itself: given GIT_DIR, it does not check who owns it.
            GIT_CEILING_DIRECTORIES=os.path.dirname(root),
            GIT_WORK_TREE=root,
            GIT_NO_LAZY_FETCH=str(int(not fetching)),
            GIT_TERMINAL_PROMPT="0",
        )
        if index:
            self.env["GIT_INDEX_FILE"] = index
        self._inherited_settings = as_count(self.env.get("GIT_CONFIG_COUNT")) or 0
        self._configure(_FORCED_SETTINGS)

    def start(self, *args: str, stdin: bytes = b"") -> ProcessGroup:
        """Start a command."""
        return ProcessGroup([self.program, *_OPTIONS, *args], self.root, self.env, stdin)

    def finish(self, started: ProcessGroup) -> bytes:
        """Wait for a command that was started, and return its output or raise."""
        return self._output(started.finish(TIMEOUT, limits.GIT_OUTPUT))

    def attempt(self, *args: str, stdin: bytes = b"") -> Completed:
        """Run a command that may fail."""
        with self.start(*args, stdin=stdin) as group:
            return group.finish(TIMEOUT, limits.GIT_OUTPUT)

    def run(self, *args: str, stdin: bytes = b"") -> bytes:
        """Run a command, and return its output or raise."""
        return self._output(self.attempt(*args, stdin=stdin))

    def words(self, *args: str, stdin: Iterable[str] = ()) -> list[str]:
        """Run a command on these lines of input, and split its output at white space."""
        return split_words(self.run(*args, stdin=lines_of(stdin)))

    def commit(self, revision: str) -> str | None:
        """Return the commit that a revision names, if any."""
        found = self.attempt(
            "rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}"
        )
        if found.code not in (0, 1):
            self._output(found)
        return found.stdout.decode().strip() or None

    def time_of(self, commit: str | None) -> int:
        """Return when a commit was made, or 0 for none."""
        if commit is None:
            return 0
        return int(self.words("log", "-1", "--format=%ct", commit, "--")[0]) * SECOND

    def merge_base(self, one: str, *others: str) -> str | None:
        """Return the newest commit that one has in common with any of the others."""
        return self.attempt("merge-base", one, *others).stdout.decode().strip() or None

    def has_committed(self, content: bytes) -> bool:
        """Tell whether a commit on any branch has had a file with this content."""
        object_id = self.run("hash-object", "--no-filters", "--stdin", stdin=content).decode()
        options = ("--all", "--max-count=1", "--format=%H", f"--find-object={object_id.strip()}")
        return bool(self.attempt("log", *options).stdout)

    def tracks(self, directory: str) -> bool:
        """Tell whether the index has any file in a directory."""
        return bool(self.run("--literal-pathspecs", "ls-files", "-z", "--", directory))

    def unmerged_branches(self, most: int) -> list[str]:
        """List the latest local and remote branches that HEAD does not contain, by full name."""
        options = ("--no-merged=HEAD", "--sort=-committerdate", f"--count={most}")
        kinds = ("refs/heads", "refs/remotes")
        return self.words("for-each-ref", *options, "--format=%(refname)", *kinds)

    def commits_since(self, at: int, tip: str, known: Iterable[str]) -> list[str]:
        """List the first-parent commits of `tip` from a time on, less the `known`, newest first."""
        options = ("--first-parent", "--ignore-missing", f"--max-age={at // SECOND}", "--stdin")
        return self.words("rev-list", *options, stdin=[tip, *(f"^{each}" for each in known)])

    def sizes_when_staged(self, paths: Collection[str]) -> dict[tuple[str, str], int]:
        """Return the sizes that files had on disk when they were staged, by path and object id."""
        options = ("ls-files", "-z", "--stage", "--debug", "--", *pathspecs(paths))
        listed = self.run("--literal-pathspecs", *options)
        entries = re.findall(rb"(?s)(\w+) 0\t([^\0]+)\0.*?size: (\d+)", listed)
        return {(os.fsdecode(path), name.decode()): int(size) for name, path, size in entries}

    def ignored_among(self, paths: Collection[str]) -> list[str]:
        """Pick those of some paths that git ignores."""
        asked = b"".join(os.fsencode(path) + b"\0" for path in paths)
        return split(self.attempt("check-ignore", "-z", "--stdin", stdin=asked).stdout)

    def line_times(self, path: str, since: int, commit: str | None = None) -> dict[int, int]:
        """Map each line's index to a time by which git had it. Before `since` it is not exact."""
        self._distrust_settings()
        options = ("--incremental", "--no-textconv", f"--since=@{since // SECOND} +0000")
        file = ("--", path) if commit is None else (commit, "--", path)
        listed = self.attempt("blame", *options, "--ignore-revs-file=", *file).stdout
        committed_at: dict[bytes, int] = {}
        times: dict[int, int] = {}
        for header, facts in re.findall(rb"(?ms)^(\w{40,} \d+ \d+ \d+)\n(.*?)^filename ", listed):
            origin, _, first, count = header.split()
            if found := re.search(rb"(?m)^committer-time (\d+)", facts):
                committed_at[origin] = (int(found[1]) + 1) * SECOND
            if origin.strip(b"0"):  # all zeros stand for what is not committed
                indexes = range(int(first) - 1, int(first) - 1 + int(count))
                times |= dict.fromkeys(indexes, committed_at[origin])
        return times

    def stashes(self) -> list[str]:
        """List the newest stashes, of which there must be one."""
        return self.words("rev-list", "--walk-reflogs", f"--max-count={_MOST_STASHES}", STASH, "--")

    def status(self, filtered: bool = True) -> GitStatus:
        """Ask what has changed. `filtered` adds each file whose change a filter could hide."""
        options = ["--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"]
        # What a repository of dotfiles does not track is all that the person owns.
        options.append("-uno" if is_home(self.root) else "-uall")
        # The listing reads no file and so runs no filter: it need not wait for the settings.
        with self.start("ls-files", "-z", "-v") as listing:
            self._distrust_settings()
            with self.start("status", *options, "--ignore-submodules=none") as status:
                flags = re.findall(rb"\0([a-zS]) ([^\0]+)", b"\0" + self.finish(listing))
                suspects = self._filtered_paths() if filtered else []
                found = _parse_status(self.finish(status))
        is_sparse = self._settings.get("core.sparsecheckout", "false") != "false"
        for flag, path in flags:
            if is_sparse and flag in b"sS":
                found.sparse.append(os.fsdecode(path))
            else:
                found.changed.append(os.fsdecode(path))
        found.changed.extend(set(suspects).difference(found.sparse))
        return found._replace(untracked=without_installed(self.root, found.untracked))

    def ignored_paths(self) -> list[str]:
        """List what is ignored. Whole directories end in a slash."""
        self._distrust_settings()
        options = ("--porcelain", "-z", "--no-renames", "-unormal", "--ignored=matching")
        return [line[3:] for line in split(self.run("status", *options)) if line.startswith("!! ")]

    def tree(self, commit: str | None, paths: Collection[str] | None = None) -> Files:
        """List the files of a commit: all of them, or at least those at `paths`.

        They have no sizes, for which git would need blobs that a partial clone lacks.
        """
        if commit is None or (paths is not None and not paths):
            return {}
        arguments = ("--literal-pathspecs", "ls-tree", "-rz", commit, "--", *pathspecs(paths or ()))
        found = {}
        for line in split(self.run(*arguments)):
            facts, path = line.split("\t", 1)
            mode, _, object_id = facts.split()
            found[path] = in_git(int(mode, 8), object_id)
        return found

    def changed_between(self, old: str | None, new: str | None) -> list[str]:
        """List the paths at which two commits differ."""
        if old == new:
            return []
        if old is None or new is None:
            return list(self.tree(old or new))
        options = ("-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none")
        return split(self.run("diff-tree", *options, old, new))

    def staged(self, base: str | None, conflicts: bool = True) -> Files:
        """Return what the index has that `base` has not. A conflict is an error, or is left out."""
        base = base or self.words("hash-object", "-t", "tree", "--stdin")[0]
        options = ("-z", "--no-renames", "--ignore-submodules=none", "--ita-invisible-in-index")
        fields = split(self.run("diff-index", "--cached", *options, base))
        found = {}
        for facts, path in zip(fields[::2], fields[1::2], strict=True):
            _, mode, _, object_id, change = facts.split()
            if change == "U" and conflicts:
                raise ToolError(f"{path} has unresolved conflicts: resolve them first")
            if change == "U":
                continue
            found[path] = file_in_git(mode, object_id)
        return found

    def export_index(self, directory: str) -> None:
        """Write the index out as files."""
        self._distrust_settings()
        self.run("checkout-index", "--all", f"--prefix={directory}/")

    def sizes(self, wanted: Iterable[File]) -> dict[str, int]:
        """Return the sizes of files by digest, leaving out those that git does not have."""
        pending = _ids(wanted)
        found = {}
        while pending:
            result = self.attempt(
                "cat-file", "--batch-check=%(objectsize)", stdin=lines_of(pending)
            )
            answers = result.stdout.decode().splitlines()
            for object_id, size in zip(pending, answers, strict=False):
                if size.isdigit():
                    found[in_git(1, object_id).digest] = int(size)
            # In a partial clone, some versions of git stop at the first object that they lack.
            pending = pending[len(answers) + 1 :]
        return found

    def contents(self, wanted: Iterable[File]) -> dict[str, bytes]:
        """Return the contents of files by digest."""
        output = self.run("cat-file", "--batch", stdin=lines_of(_ids(wanted)))
        found, position = {}, 0
        while position < len(output):
            start = output.index(b"\n", position) + 1
            object_id, *_, size = output[position:start].decode().split()
            if not size.isdigit():
                raise ToolError(f"git no longer has the object {object_id}, in {self.root}")
            found[in_git(1, object_id).digest] = output[start : start + int(size)]
            position = start + int(size) + 1
        return found

    def converted(self, path: str, file: File) -> bytes:
        """A committed file with the line endings that a checkout gives it. No filter runs."""
        self._distrust_settings()
        return self.run("cat-file", "--filters", f"--path={path}", file.object_id or "")

    def decoder_of(self, driver: str) -> str:
        """Return the command with which a filter would check files out, or "" if it has none."""
        process = self._settings.get(f"filter.{driver}.process", "")
        return process or self._settings.get(f"filter.{driver}.smudge", "")

    def _filtered_paths(self) -> list[str]:
        # Real LFS files are many and large, and their pointers change whenever they do.
        cleaners = (self._settings.get(f"filter.lfs.{key}", "") for key in ("clean", "process"))
        is_real = all(command.startswith("git-lfs ") for command in cleaners if command)
        harmless = ["!filter !ident", *(["filter=lfs !ident"] if is_real else [])]
        return split(self.run("ls-files", "-z", *(f":(exclude,attr:{a})" for a in harmless)))

    @cached_property
    def _settings(self) -> dict[str, str]:
        pattern = r"^filter\.|^core\.sparsecheckout$"
        lines = split(self.attempt("config", "-z", "--get-regexp", pattern).stdout)
        return {key: value for key, _, value in (line.partition("\n") for line in lines)}

    @property
    def filters(self) -> list[str]:
        """The names of the filters that its settings define."""
        keys = (key for key in self._settings if key.startswith("filter."))
        return sorted({key.removeprefix("filter.").rpartition(".")[0] for key in keys})

    def _distrust_settings(self) -> None:
        off = {"clean": "", "smudge": "", "process": "", "required": "false"}
        settings = {f"filter.{name}.{key}": off[key] for name in self.filters for key in off}
        # Where every file is executable, as on a Windows drive, modes mean nothing.
        head = os.path.join(self.root, ".git", "HEAD")
        if not (os.path.exists(head) and os.stat(head).st_mode & stat.S_IXUSR):
            settings["core.fileMode"] = "true"
        self._configure(_FORCED_SETTINGS | settings)

    def _configure(self, settings: dict[str, str]) -> None:
        self.env["GIT_CONFIG_COUNT"] = str(self._inherited_settings + len(settings))
        for number, (key, value) in enumerate(settings.items(), self._inherited_settings):
            self.env[f"GIT_CONFIG_KEY_{number}"] = key
            self.env[f"GIT_CONFIG_VALUE_{number}"] = value

    def _output(self, result: Completed) -> bytes:
        if result.code:
            raise ToolError(f"git failed in {self.root} ({result.complaint})")
        return result.stdout


def _ids(wanted: Iterable[File]) -> list[str]:
    return list({file.object_id for file in wanted if file.object_id})


def _parse_status(output: bytes) -> GitStatus:
    headers = {}
    status = GitStatus(None, None, changed=[], untracked=[], sparse=[], staged={}, unmerged={})
    for line in split(output):
        if line[0] == "#":
            _, name, value = line.split(" ", 2)
            if value not in ("(initial)", "(detached)"):
                headers[name] = value
        elif line[0] == "?":
            status.untracked.append(line[2:].rstrip("/"))
        elif line[0] == "1":
            _, states, _, _, mode, _, _, object_id, path = line.split(" ", 8)
            status.changed.append(path)
            if states[0] != "." and int(mode, 8):
                status.staged[path] = in_git(int(mode, 8), object_id)
        elif line[0] == "u":
            *fields, path = line.split(" ", 10)
            status.changed.append(path)
            stages = zip(fields[3:6], fields[7:10], strict=True)
            status.unmerged[path] = [file_in_git(mode, object_id) for mode, object_id in stages]
    return status._replace(head=headers.get("branch.oid"), branch=headers.get("branch.head"))


def file_in_git(mode: str, object_id: str) -> File:
    """Describe a file by what git prints of it."""
    if not int(mode, 8):
        return ABSENT
    return in_git(int(mode, 8), object_id)
