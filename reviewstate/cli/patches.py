"""Printing changes as a patch."""

from reviewstate.cli.output import show_json, write_data
from reviewstate.vcs.patch import FileChange, render


def show_patch(changes: list[FileChange], wants_json: bool) -> None:
    """Print a patch that git can apply, in JSON with a list of its files."""
    patch = render(changes, with_binary=True)
    if not wants_json:
        write_data(patch)
        return
    files = [{"path": change.path, "change": _kind_of(change)} for change in changes]
    show_json({"files": files, "patch": patch.decode(errors="replace")})


def _kind_of(change: FileChange) -> str:
    if not change.new:
        return "deleted"
    if not change.old:
        return "added"
    return "modified"
