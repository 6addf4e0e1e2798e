"""Printing changes as a patch."""

from reviewstate.cli.output import show, write_data
from reviewstate.core.files.patch import FileChange, render


def show_patch(changes: list[FileChange], as_json: bool) -> None:
    patch = render(changes, with_binary=True)
    if not as_json:
        write_data(patch)
        return
    files = [
        {
            "path": c.path,
            "change": "modified" if c.old and c.new else "added" if c.new else "deleted",
        }
        for c in changes
    ]
    show({"files": files, "patch": patch.decode(errors="replace")}, True, None)
