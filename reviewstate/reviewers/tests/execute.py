"""Running a test command on one tree, and gathering its results."""

import contextlib
import functools
import os
import shlex
import time
from collections.abc import Collection, Sequence
from xml.etree.ElementTree import ParseError

from reviewstate.config import paths
from reviewstate.reviewers.formats import plain, text_of
from reviewstate.reviewers.formats.exit_code import end_of
from reviewstate.reviewers.local.mirror import Depth, mirrored
from reviewstate.reviewers.local.task import TaskRun, cache_directory
from reviewstate.reviewers.local.tool import Tool, build_copy, watched
from reviewstate.reviewers.spec import Reviewer
from reviewstate.reviewers.tests import isolation
from reviewstate.reviewers.tests.command_line import launcher
from reviewstate.reviewers.tests.results import (
    CaseResult,
    ChosenTests,
    RunnerResults,
    SuiteRun,
    by_id,
)
from reviewstate.reviewers.tests.runners import (
    Finished,
    cargo,
    go,
    jest,
    junit,
    probed,
    pytest_summary,
    with_probes,
    write_plan,
)
from reviewstate.reviewers.tree import Tree
from reviewstate.secrets.scan import redact
from reviewstate.util.errors import InputError
from reviewstate.util.run import scratch_directory

_KEPT_MESSAGE = 4000


def run_as_it_is(
    reviewer: Reviewer, tree: Tree, deadline: float, selection: ChosenTests | None = None
) -> SuiteRun:
    """Run the tests of the change itself: in the workspace, where that is the tree."""
    with Tool(reviewer, tree, []).directory() as top:
        watching = contextlib.nullcontext() if selection else watched(reviewer, tree.root, top)
        with watching:
            return _execute(reviewer, tree, top, deadline, selection, changed=None)


def run_in_copy(
    reviewer: Reviewer,
    tree: Tree,
    deadline: float,
    selection: ChosenTests | None,
    left_out: Collection[str],
) -> SuiteRun:
    """Run the tests of another version in a copy, which lacks the ignored paths `left_out`."""
    with mirrored(tree, Depth.BUILD, [], left_out) as top:
        return _execute(reviewer, tree, top, deadline, selection, changed=list(tree.replaced))


def _execute(
    reviewer: Reviewer,
    tree: Tree,
    top: str,
    deadline: float,
    selection: ChosenTests | None,
    changed: Sequence[str] | None,
) -> SuiteRun:
    """`changed` are the paths at which a copy of another version differs from the workspace."""
    in_copy = changed is not None
    build_copy(reviewer, tree, top, deadline)
    deadline = min(deadline, time.monotonic() + reviewer.seconds)
    (task,) = Tool(reviewer, tree, []).tasks
    running = TaskRun(reviewer, tree, task, {"cwd": top}, deadline)
    with scratch_directory() as results:
        write_plan(results, top, selection, thorough=in_copy)

        def extend(given: dict[str, str]) -> dict[str, str]:
            has_go = any(os.path.basename(path) == "go.mod" for path in tree.versions)
            env = with_probes(given, results, has_go)
            if in_copy:
                isolation.watch_for_containers(env, results)
            if top != tree.root and any(path.endswith("Cargo.toml") for path in tree.versions):
                # In a folder that it shares, cargo may run the other version's binary.
                env["CARGO_TARGET_DIR"] = cache_directory(paths.project_of(tree.root), "cargo")
            return env

        began = time.time_ns()
        done = running.run_whole(extend)
        output = text_of(done)
        starter = functools.partial(launcher, reviewer.command, tree)
        found = _results(Finished(top, results, output, starter, reviewer.reports, began))
        doubt = ""
        if changed is not None:
            doubt = isolation.doubt_about(reviewer, tree, top, results, found, changed)

    def cleaned(case: CaseResult) -> CaseResult:
        if not case.message:
            return case
        message = running.redirect.without_top(redact(plain(case.message[: 4 * _KEPT_MESSAGE])))
        rerun = case.rerun or shlex.join(reviewer.command)
        return case._replace(message=message.strip("\n")[:_KEPT_MESSAGE], rerun=redact(rerun))

    run = SuiteRun(
        code=done.code,
        output="",
        cases=by_id(cleaned(case) for each in found for case in each.cases),
        is_complete=all(each.is_complete for each in found),
        can_narrow=bool(found) and all(each.can_narrow for each in found),
        doubt=doubt,
        in_copy=in_copy,
    )
    if run.is_green:
        return run
    return run._replace(output=running.redirect.without_top(end_of(output)))


def _results(finished: Finished) -> list[RunnerResults]:
    """Ask each runner's reader. If one fails there are no results, and the exit code decides."""
    try:
        if finished.reports:
            return junit.read(finished)
        found = probed.read(finished) or pytest_summary.read(finished)
        return [*found, *jest.read(finished), *go.read(finished), *cargo.read(finished)]
    except (OSError, ValueError, LookupError, TypeError, ParseError, InputError):
        return []
