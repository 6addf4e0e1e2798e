"""The same review for pre-commit and CI. It shares the cache, and touches no session."""

import contextlib
import os
from collections.abc import Callable, Iterator

from reviewstate.core.config.merged import Config
from reviewstate.core.errors import InputError
from reviewstate.core.files.patch import FileChange, identity
from reviewstate.core.files.snapshot import Snapshot
from reviewstate.core.review.state import Review as Record
from reviewstate.gate.change import change_between
from reviewstate.gate.elsewhere import exported_index
from reviewstate.gate.outcome import Outcome
from reviewstate.gate.review import Review
from reviewstate.gate.reviewers import SELF, reviewer_named
from reviewstate.gate.runner import Job
from reviewstate.gate.scan import level_for
from reviewstate.gate.trust import refuse_inside
from reviewstate.snapshot.take import take_for_review
from reviewstate.store.db.database import Store
from reviewstate.system import clock, paths
from reviewstate.system.git import Git


def check(
    database: str, config: Config, root: str, base: str | None, staged: bool
) -> tuple[Record, Outcome]:
    started = clock.now()
    refuse_inside(root, database, config.path)
    _require_reviewers(config)
    if not paths.is_checkout(root):
        raise InputError(f"{root} is not in a git repository, so there is no HEAD to check against")
    # `git commit -a` and `git commit FILE` hand their hook a temporary index.
    index = os.environ.get("GIT_INDEX_FILE") if staged else None
    git = Git(root, index and os.path.join(root, index))
    old = Snapshot(_base(git, base), {})
    on_disk = take_for_review(root, {}, filtered=False)
    new = Snapshot(old.commit, git.staged(old.commit)) if staged else on_disk
    with Store(database) as store:
        changes = change_between(store, root, old, new)
        outcome = Outcome("not-needed" if changes else "unchanged")
        if level := level_for(changes, config):
            with _files_to_review(git, changes, on_disk, staged) as (directory, still_there):
                project = paths.project_of(root)
                job = Job(directory, project, changes, identity(changes), level, database)
                outcome = Review(store, config, job, still_there).run()
        refused = outcome.failed or bool(outcome.blocking)
        record = outcome.as_review(None, "block" if refused else "allow", started)
        with store.transaction() as tx:
            tx.ledger.remember(paths.project_of(root), outcome.findings)
            tx.gates.log(record)
    return record, outcome


def _require_reviewers(config: Config) -> None:
    config.require("review.reviewers")
    names = [name for name in config.review.reviewers if name != SELF]
    if not names:
        raise InputError(
            "no reviewer is set that can run without an agent: "
            f"run `reviewstate install --reviewer ruff`, or edit {config.path}"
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
    # From where the branches parted: what the base gained since is not this change.
    parted = git.merge_base(commit, head) if head else commit
    if parted is None:
        raise InputError(f"--base {revision} shares no commit with HEAD: fetch more history")
    return parted


@contextlib.contextmanager
def _files_to_review(
    git: Git, changes: list[FileChange], on_disk: Snapshot, staged: bool
) -> Iterator[tuple[str, Callable[[], bool]]]:
    if staged and not all(_is_on_disk(change, on_disk) for change in changes):
        with exported_index(git) as copy:
            yield copy, lambda: True
        return
    names = [change.path for change in changes]
    yield (
        git.root,
        lambda: take_for_review(git.root, on_disk.files, False).agrees_with(on_disk, names),
    )


def _is_on_disk(change: FileChange, on_disk: Snapshot) -> bool:
    file = on_disk.files.get(change.path)
    if file is not None and file.object_id is not None:  # a submodule, which no copy would hold
        return True
    return file is not None and file.digest == (change.new.digest if change.new else "")
