"""What a host's `reviewer.py` must provide, and what those modules share."""

import os
from collections.abc import Callable, Mapping
from typing import NamedTuple

from reviewstate.config import paths
from reviewstate.util import files, jsontext
from reviewstate.util.errors import InputError, ToolError
from reviewstate.util.jsonc import without_comments, without_trailing_commas
from reviewstate.util.jsontext import Object, as_object


class Assignment(NamedTuple):
    """What a host is to review."""

    # Where the reviewed files are: the checkout, or a copy of its index.
    root: str
    project: str
    database: str
    # A private directory, which is removed after the review.
    scratch: str
    brief: str
    diff: str
    # In a follow-up, `diff` is only what is new, and the reviewer must be able to read this too.
    whole_diff: bytes | None = None
    # The checkout whose index `root` may be a copy of. In a linked worktree, it is not `project`.
    checkout: str = ""
    # The model that the user set for this reviewer, which the caller adds to the command.
    model: str = ""

    @property
    def places(self) -> list[str]:
        """The real paths at which the project's own settings may be, nearest first."""
        given = (self.root, self.checkout, self.project)
        return list(dict.fromkeys(os.path.realpath(place) for place in given if place))

    def project_settings(self, name: str) -> list[Object]:
        """Read the project's JSON settings of this name in each place, nearest last."""
        return [read_settings(os.path.join(place, name)) for place in reversed(self.places)]

    def write_whole_diff(self, directory: str) -> str | None:
        """Put a follow-up's whole change in a directory that the reviewer can read."""
        if self.whole_diff is None:
            return None
        path = os.path.join(directory, "reviewstate-whole-change.txt")
        write_text(path, self.whole_diff.decode(errors="replace"))
        return path

    def prompt(self, location: str, whole_diff_path: str | None = None) -> str:
        """Return the whole request, for a reviewer that finds the files in `location`."""
        where = f"The files are in {location}."
        if self.whole_diff is not None and whole_diff_path:
            where += f" The whole change is in {whole_diff_path}."
        # The diff never comes first, where a host would take `/name` or `!name` for a command.
        return f"{self.brief}\n\n{where}\n\nThe change:\n\n{self.diff}"


class ReviewerCommand(NamedTuple):
    """A program to run. `env` is added to the environment."""

    argv: list[str]
    cwd: str
    env: Mapping[str, str]
    stdin: str


class ModelReviewer(NamedTuple):
    """How to run a host as a model reviewer, and where to find its answer."""

    # Prepares a read-only run, confined as docs/model-reviewers.md describes.
    invocation: Callable[[Assignment], ReviewerCommand]
    # The key of the model's text in the run's JSON output. Empty if the run prints plain text.
    answer_key: str = ""

    def answer(self, output: str) -> str:
        """Return the model's text in a run's output."""
        try:
            printed = jsontext.parse_object(output, "the answer")
        except InputError:
            return output
        return jsontext.as_text(printed.get(self.answer_key)) or output


def read_text(path: str) -> str:
    """Read one of the user's settings files. A missing one is empty."""
    if not os.path.isfile(path):
        return ""
    try:
        return files.read_bytes(path).decode("utf-8-sig", errors="replace")
    except OSError as error:
        raise ToolError(f"cannot read {path}: {error.strerror}") from None


def read_settings(path: str) -> Object:
    """Read a JSON settings file, which may have comments and trailing commas."""
    text = without_trailing_commas(without_comments(read_text(path)))
    if not text.strip():
        return {}
    try:
        return jsontext.parse_object(text, path)
    except InputError as error:
        raise ToolError(str(error)) from None


def only(settings: Object, keys: tuple[str, ...]) -> Object:
    """Return the settings that have one of these keys."""
    return {key: settings[key] for key in keys if key in settings}


def nested(settings: Object, *keys: str) -> object:
    """Return the setting that these keys lead to, or None."""
    value: object = settings
    for key in keys:
        value = as_object(value).get(key)
    return value


def as_texts(value: object) -> list[str]:
    """Return the strings in a setting that should be a list of them."""
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, str)]


def merged(*layers: Object) -> Object:
    """Merge settings at every depth. The later ones win."""
    result: Object = {}
    for layer in layers:
        for key, value in layer.items():
            if isinstance(value, dict):
                result[key] = merged(as_object(result.get(key)), value)
            else:
                result[key] = value
    return result


def write_text(path: str, text: str) -> None:
    """Write a new file that only its owner can read, and the directories above it."""
    files.make_private_directory(os.path.dirname(path))
    files.create_private(path)
    with open(path, "w", encoding="utf-8") as file:
        file.write(text)


def link_if_present(path: str, directory: str) -> None:
    """Put a symbolic link to one of the user's files in a directory, if the file exists.

    With a link, no login token is copied, and one that the host refreshes is saved for the user.
    """
    if os.path.exists(path):
        os.symlink(os.path.abspath(path), os.path.join(directory, os.path.basename(path)))


def store_paths(assignment: Assignment) -> list[str]:
    """List the paths to hide from a reviewer so that it cannot read the store.

    That is the store's directory, or only the database's files if the review itself runs in there.
    """
    database = os.path.realpath(assignment.database)
    directory = os.path.dirname(database)
    needed = (assignment.root, assignment.scratch)
    if any(paths.is_inside(each, directory) for each in needed):
        return [database + ending for ending in ("", "-wal", "-shm")]
    return [directory]
