"""The plans of the presets for Go and Rust."""

import os
import re

from reviewstate.reviewers.presets.plans import Plan, SubProject, is_under

_GOLANGCI_SETTINGS = (".golangci.yml", ".golangci.yaml", ".golangci.toml", ".golangci.json")
# Writing a file sets both of its times at once. Moving it sets only one.
_MOVED_NS = 10**9


def golangci(project: SubProject, command: list[str]) -> list[Plan]:
    """It reports nothing in a generated file, and its settings may leave out more than Go does."""
    texts = (each.text(name) for each in (project, *project.above()) for name in _GOLANGCI_SETTINGS)
    settings = next(filter(None, texts), "")
    takes_tests = re.search(r'(?m)(^|[{,])\s*"?tests"?\s*[:=]\s*false', settings) is None

    def checks(path: str) -> bool:
        text = project.text(path)
        if re.search(r"(?m)^// Code generated .* DO NOT EDIT\.$", text):
            return False
        if "build-tags" in settings and re.search(r"(?m)^//go:build .*!", text):
            return False
        return takes_tests or not path.endswith("_test.go")

    return [Plan(command, checks)]


def gofmt(project: SubProject, command: list[str]) -> list[Plan]:
    """Leave out the directories that `go fmt ./...` does."""
    return [Plan(command, skips=lambda path: is_under(path, ["**/testdata", "**/vendor", "**/_*"]))]


def clippy(project: SubProject, command: list[str]) -> list[Plan]:
    """Run once for a whole Cargo workspace, and leave its lock file as it is."""
    if _is_workspace_member(project):
        return []

    def checks(path: str) -> bool:
        """The compiler lists a file that turns itself off as one of its sources."""
        return re.search(r"(?m)^#!\[cfg\((?!test\))", project.text(path)) is None

    # Cargo goes by times, and so misses a file that was moved in. Other arguments make it look.
    command = [*command, f"--cfg=moved_{_last_move(project)}"]
    # An ignored lock file is not kept in step with the manifest, so cargo must be free to mend it.
    if "Cargo.lock" in project.paths():
        return [Plan([*command[:2], "--locked", *command[2:]], checks)]
    return [Plan(command, checks, writes=True)]


def rustfmt(project: SubProject, command: list[str]) -> list[Plan]:
    """Run once for a whole Cargo workspace."""
    return [] if _is_workspace_member(project) else [Plan(command)]


def _is_workspace_member(project: SubProject) -> bool:
    return any("[workspace" in outer.text("Cargo.toml") for outer in project.above())


def _last_move(project: SubProject) -> int:
    """Return when a source file last arrived with an older time than that, or 0."""
    sources = (path for path in project.paths() if path.endswith(".rs"))
    on_disk = (os.path.join(project.tree.root, project.directory, path) for path in sources)
    times = [os.stat(path) for path in on_disk if os.path.exists(path)]
    moves = (each.st_ctime_ns for each in times if each.st_ctime_ns - each.st_mtime_ns > _MOVED_NS)
    return max(moves, default=0)
