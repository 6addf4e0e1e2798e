"""`check`: the gate's review for pre-commit and CI. It shares the cache, and needs no session."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from reviewstate.config import paths
from reviewstate.config.load import Config, load_config, refuse_inside
from reviewstate.context import Context
from reviewstate.gate import lifecycle
from reviewstate.gate.recheck import close_passed
from reviewstate.gate.review import Change, review
from reviewstate.model.files import Snapshot
from reviewstate.model.gate import SILENCED, Action, Reason, tests_json
from reviewstate.reviewers.outcome import Outcome
from reviewstate.reviewers.policy import matches
from reviewstate.reviewers.spec import SELF, gives_verdict, reviewer_named
from reviewstate.reviewers.tree import in_index, on_disk
from reviewstate.store.database import Store
from reviewstate.turns.versions import Versions
from reviewstate.util import clock, process
from reviewstate.util.errors import InputError
from reviewstate.util.jsontext import Object
from reviewstate.util.strings import list_names
from reviewstate.vcs.git import Git
from reviewstate.vcs.pairs import pairs_between
from reviewstate.vcs.snapshots import take_for_review

# `--all-files` and `--files`, also when they are shortened or joined with `-v`.
_NAMES_FILES = re.compile(r"-v*av*|--a[a-z-]*|--fil[a-z]*(=.*)?")


class Request(NamedTuple):
    """What `check` is to review."""

    base: str | None = None
    staged: bool = False
    use_cache: bool = True
    # Only the project's own tools are run, and no model is asked.
    tools_only: bool = False


class Checked(NamedTuple):
    """The result of `check`."""

    outcome: Outcome

    @property
    def action(self) -> Action:
        """Whether the change may go ahead."""
        if self.outcome.failed or self.outcome.blocking:
            return Action.BLOCK
        return Action.ALLOW

    def to_json(self) -> Object:
        """Return the result as the command prints it."""
        return {
            "action": self.action,
            "reason": SILENCED
            if self.outcome.passed and self.outcome.weakened
            else self.outcome.reason,
            "cached": self.outcome.cached,
            "findings": [finding.to_json() for finding in self.outcome.findings],
            "reviewer": self.outcome.reviewer,
            "uncovered": list(self.outcome.uncovered),
            "tests": tests_json(self.outcome.tests),
            "weakened": [each._asdict() for each in self.outcome.weakened],
        }


def check_change(context: Context, request: Request, reviewers: Sequence[str] = ()) -> Checked:
    """Review the files, or the index, against HEAD or against where it left a base."""
    started = clock.now()
    root = paths.workspace_root(paths.require_cwd())
    config = context.config()
    if reviewers:
        config = config.with_reviewers(reviewers)
    if not config.is_broken("review.reviewers"):  # that one is about to be raised
        for problem in config.problems:
            context.warn(problem)
    if request.tools_only:
        config = _without_models(config)
    database = context.database()
    if not paths.is_checkout(root):
        raise InputError(f"{root} is not in a git repository, so there is no HEAD to check against")
    if request.staged and is_in_commit_hook() and not config.gate_is_on:
        # A project's hook runs for all who commit to it, and not all of them use the gate.
        return Checked(Outcome(Reason.NOT_COVERED, detail="the gate is off here"))
    refuse_inside(root, database, config.path)
    require_reviewers(config)

    with Store(database) as store:
        change = _change_to_check(store, _git(root, request.staged), request)
        reviewed = review(store, config, change, use_cache=request.use_cache)
        checked = Checked(_failed_if_unread(config, reviewed.outcome))
        if reviewed.panel and _has_the_gates_reviewers(config, root):
            close_passed(reviewed.panel, checked.outcome)
        lifecycle.record_check(store, change.project, checked.outcome, checked.action, started)
    if checked.outcome.warning:
        context.warn(checked.outcome.warning)
    return checked


def _without_models(config: Config) -> Config:
    config.require("review.reviewers")
    names = [name for name in config.review.reviewers if not gives_verdict(config, name)]
    narrowed = config.with_reviewers(names)
    narrowed.trusts_project = config.trusts_project
    return narrowed


def _change_to_check(store: Store, git: Git, request: Request) -> Change:
    base = request.base
    if request.staged and base is None:
        base = base_for_pre_commit(git)
    old = Snapshot(_base(git, base), {})
    files = take_for_review(git.root, {}, filtered=False)
    if request.staged:
        new, tree = Snapshot(old.commit, git.staged(old.commit)), in_index(git, files)
    else:
        new, tree = files, on_disk(git.root, files)
    versions = Versions(store, git, new.files)
    pairs = pairs_between(git, old, new, versions.contents)
    staged = git if request.staged else None
    return Change(
        paths.project_of(git.root), pairs, versions, tree, git.time_of(old.commit), staged
    )


def _failed_if_unread(config: Config, outcome: Outcome) -> Outcome:
    """Make it an error that a tool could not check all of its part. CI has no person to tell."""
    names = [name for name in config.review.reviewers if name != SELF]
    kinds = [glob for name in names for glob in reviewer_named(config, name).files]
    unread = [*outcome.unparsed, *(path for path in outcome.unread if matches(path, kinds))]
    outcome = outcome.with_unread_as_uncovered()
    if not (unread or outcome.inconclusive) or not outcome.owes_nothing:
        return outcome
    detail = outcome.warning
    if unread:
        detail = f"{list_names(unread)} could not be checked. {detail}".strip()
    return outcome._replace(reason=Reason.REVIEWER_ERROR, detail=detail, warning="")


def _has_the_gates_reviewers(config: Config, root: str) -> bool:
    """Tell whether this check ran all of the gate's reviewers, and so may close open changes.

    The one that rejected such a change may be `self`, or one that `--reviewer` left out.
    """
    configured = load_config(root, config.path)
    if configured.is_broken("review.reviewers"):
        return False
    return set(configured.review.reviewers) <= set(config.review.reviewers) - {SELF}


def _git(root: str, staged: bool) -> Git:
    # `git commit -a` and `git commit FILE` hand their hook a temporary index.
    index = os.environ.get("GIT_INDEX_FILE")
    if staged and index:
        return Git(root, os.path.join(root, index), fetching=True)
    return Git(root, fetching=True)


def require_reviewers(config: Config) -> None:
    """Raise unless some reviewer can run without an agent."""
    config.require("review.reviewers")
    names = [name for name in config.review.reviewers if name != SELF]
    if not names:
        raise InputError(
            "no reviewer is set that can run without an agent: "
            f"run `reviewstate gate on` here, or edit {config.path}"
        )
    for name in names:
        reviewer_named(config, name)


def _base(git: Git, revision: str | None) -> str | None:
    head = git.commit("HEAD")
    if revision is None:
        return head
    commit = git.commit(revision)
    if commit is None:
        raise InputError(f"--base {revision} is not a commit in {git.root}")
    if head is None:
        return commit
    # From where the branches parted: what the base gained since is not this change.
    parted = git.merge_base(commit, head)
    if parted is None:
        raise InputError(f"--base {revision} shares no commit with HEAD: fetch more history")
    return parted


def is_in_commit_hook() -> bool:
    """Tell whether git, or the pre-commit tool, has started this process."""
    return bool(os.environ.get("PRE_COMMIT") or os.environ.get("GIT_INDEX_FILE"))


def base_for_pre_commit(git: Git) -> str | None:
    """Return the base that pre-commit was asked to check from; refuse what has no base."""
    # Git names the index to the hooks of a commit, which may well be an empty one.
    if not os.environ.get("PRE_COMMIT") or os.environ.get("GIT_INDEX_FILE"):
        return None
    start, end = (os.environ.get(f"PRE_COMMIT_{side}_REF") for side in ("FROM", "TO"))
    head = git.commit("HEAD")
    is_staged = bool(git.staged(head))
    if start and end:
        if git.commit(end) != head:
            raise InputError(f"only what is checked out can be reviewed: check out {end} first")
        if is_staged:
            raise InputError("staged changes would count as part of those commits: stash them")
        return start
    asked = process.arguments(os.getppid())
    if not is_staged or any(map(_NAMES_FILES.fullmatch, asked)):
        raise InputError(
            "this hook reviews a change, and pre-commit was not asked about one: "
            "stage it, or use `pre-commit run --from-ref REV --to-ref HEAD`. "
            "To leave this hook out, set SKIP=reviewstate-check"
        )
    return None
