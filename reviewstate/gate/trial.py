"""Finding the tools that a project uses, and trying a reviewer in it."""

import posixpath
import re
import shlex
import time
from typing import Literal, NamedTuple

from reviewstate.gate.messages import end_of_output
from reviewstate.reviewers.local.task import has_settings, tasks_for
from reviewstate.reviewers.local.tool import Scan, Tool, is_writer
from reviewstate.reviewers.policy import matches
from reviewstate.reviewers.presets.plans import SubProject
from reviewstate.reviewers.spec import Reviewer
from reviewstate.reviewers.tree import Tree, on_disk
from reviewstate.secrets.scan import redact
from reviewstate.util.errors import InputError, ToolError, describe
from reviewstate.util.jsontext import Object
from reviewstate.util.strings import plural
from reviewstate.vcs.snapshots import take_for_review

# A tool that is given files is tried on this many in each sub-project.
_SAMPLE = 5
# Files that several tools read, and that are no sign of any language.
_DATA = ("*.json", "*.jsonc")
# Where a project says which tools it runs.
_DECLARING = (
    "pyproject.toml",
    "package.json",
    "Makefile",
    "justfile",
    "tox.ini",
    ".pre-commit-config.yaml",
    ".github/workflows/*",
)
_WRITES = "it changes files that git does not ignore, so from now on it runs in a scratch copy"


class Trial(NamedTuple):
    """Whether a reviewer works in a project."""

    name: str
    # `failing` is a check that runs, but does not pass as the project is.
    status: Literal["ok", "failing", "broken"]
    detail: str
    commands: tuple[str, ...] = ()
    seconds: float = 0

    def to_json(self) -> Object:
        """Return the trial as `gate on` prints it."""
        return {
            "name": self.name,
            "status": self.status,
            "detail": self.detail,
            "commands": list(self.commands),
            "seconds": round(self.seconds, 1),
        }


def project_tree(root: str) -> Tree:
    """Look at a workspace as it is now."""
    return on_disk(root, take_for_review(root, {}, filtered=False))


def is_used(reviewer: Reviewer, tree: Tree) -> bool:
    """Tell whether a project has files for a preset, and its settings or its own copy of it."""
    preset = reviewer.preset
    if preset is None:  # the user has given the name a command of their own
        return False
    files = [path for path in _files_for(reviewer, tree) if not matches(path, _DATA)]
    if preset.sign:
        declaring = (path for path in tree.versions if matches(path, _DECLARING))
        return bool(files) and any(re.search(preset.sign, tree.text(path)) for path in declaring)
    names = set(reviewer.settings)
    marked = {posixpath.dirname(p) for p in tree.versions if posixpath.basename(p) in names}
    configured = any(has_settings(preset, SubProject(tree, each)) for each in {"", *marked})
    for task in tasks_for(reviewer, tree, files):
        if not task.files:
            continue
        if reviewer.own_program(tree.root, posixpath.dirname(task.files[0])):
            return True
        if configured or (preset.standard and _is_installed(reviewer)):
            return True
    return False


def is_missing(reviewer: Reviewer, tree: Tree) -> bool:
    """Tell whether a tool is installed neither in the project nor on PATH."""
    tasks = tasks_for(reviewer, tree, _files_for(reviewer, tree))
    starts = (posixpath.dirname(task.files[0]) for task in tasks if task.files)
    has_own = any(reviewer.own_program(tree.root, start) for start in starts)
    return not has_own and not _is_installed(reviewer)


def try_out(reviewer: Reviewer, tree: Tree) -> Trial:
    """Run a local tool as a review would. A model is only looked for, since asking it costs."""
    started = time.monotonic()
    trial = _try_out(reviewer, tree)._replace(seconds=time.monotonic() - started)
    if trial.status == "broken" and reviewer.preset and reviewer.preset.needs:
        return trial._replace(detail=f"it needs version {reviewer.preset.needs}; {trial.detail}")
    return trial


def _try_out(reviewer: Reviewer, tree: Tree) -> Trial:
    commands: tuple[str, ...] = ()
    try:
        if reviewer.gives_verdict:
            return Trial(reviewer.name, "ok", "found", (reviewer.program(),))
        files = _files_for(reviewer, tree)
        if reviewer.is_given_files:
            tasks = tasks_for(reviewer, tree, files)
            files = [path for task in tasks for path in task.files[:_SAMPLE]]
        tool = Tool(reviewer, tree, files)
        if not tool.tasks:
            reviewer.program(tree.root)
            return Trial(reviewer.name, "ok", "found, but this project has nothing for it yet")
        commands = tuple(_commands(tool))
        trial = _judge(reviewer, tool.scan(time.monotonic() + reviewer.seconds), commands)
        if trial.status == "ok" and is_writer(reviewer, tree.root):
            return trial._replace(detail=f"{trial.detail}; {_WRITES}")
        return trial
    except (InputError, ToolError, OSError) as error:
        return Trial(reviewer.name, "broken", redact(describe(error)), commands)


def _judge(reviewer: Reviewer, scan: Scan, commands: tuple[str, ...]) -> Trial:
    if reviewer.format == "exit-code" and scan.findings:
        effect = "old failures will not block"
        if not reviewer.excuses_old_failures:
            effect = "it blocks until it passes"
        detail = f"it fails now; {effect}. {end_of_output(scan.findings[0].message)}"
        return Trial(reviewer.name, "failing", detail, commands)
    if scan.halted:
        return Trial(reviewer.name, "failing", f"it gives up at {scan.halted_at}", commands)
    detail = "works"
    if scan.findings:
        detail += f"; {plural(len(scan.findings), 'old finding')} will not block"
    return Trial(reviewer.name, "ok", detail, commands)


def _commands(tool: Tool) -> list[str]:
    lines = []
    for task in tool.tasks:
        program = tool.program(task).removeprefix(f"{tool.tree.root}/")
        words = [program, *task.plans[0].command[1:]]
        line = " ".join(word if "{" in word else shlex.quote(word) for word in words)
        lines.append(f"{line}  (in {task.directory})" if task.directory else line)
    return lines


def _files_for(reviewer: Reviewer, tree: Tree) -> list[str]:
    return sorted(path for path in tree.versions if reviewer.takes(path, tree))


def _is_installed(reviewer: Reviewer) -> bool:
    try:
        reviewer.program()
    except ToolError:
        return False
    return True
