"""The cache in front of each reviewer.

Passes chain: a file that passed from A to B, and from B to C, has passed from A to C.
"""

import contextlib
import os
import time
from collections.abc import Callable, Iterator
from typing import Any

from reviewstate import __version__
from reviewstate.config.load import Config
from reviewstate.findings.finding import Finding, from_stored, to_stored
from reviewstate.model.cache_key import cache_key
from reviewstate.reviewers.job import Job, ReviewerAnswer
from reviewstate.reviewers.spec import Reviewer
from reviewstate.reviewers.verdict import brief
from reviewstate.store.database import Store
from reviewstate.store.transaction import Transaction
from reviewstate.util import holders, lock
from reviewstate.util.hashing import digest_json
from reviewstate.util.jsontext import Object
from reviewstate.util.strings import list_names
from reviewstate.vcs.patch import version_of

_SCRIPTS = (".py", ".sh", ".js", ".mjs", ".ts", ".rb", ".pl", ".jar")

_KEPT_LINKS = 8
_MOST_STEPS = 200


class ReviewCache:
    """Reviewers' answers, and what tools found in whole trees."""

    def __init__(self, store: Store, config: Config) -> None:
        self.store = store
        self.config = config
        # Whether the files are still those of the job, by whether that was asked of all of them.
        self._current: dict[bool, bool] = {}

    def key(self, reviewer: Reviewer, job: Job, subject: object) -> str:
        """Make the key of an answer. `subject` is what the reviewer's scope says it depends on."""
        config = self.config
        settings = [reviewer.command, reviewer.format, reviewer.files, reviewer.external]
        level = job.level if reviewer.gives_verdict else "any"
        return cache_key(
            {
                "diffHash": digest_json([job.project, subject]),
                "configHash": digest_json([*settings, config.policy.mode]),
                "promptHash": digest_json(brief(level, "")),
                "reviewerId": reviewer.name,
                "reviewerVersion": reviewer.version,
                "model": reviewer.model,
                "level": level,
                "toolVersion": __version__,
                "privacyMode": f"{config.privacy.external_review} {config.privacy.secret_scan}",
            }
        )

    def recall(self, key: str) -> ReviewerAnswer | None:
        """Return the stored answer. A pass counts only while the public cache still has it."""
        with self.store.read() as tx:
            stored = tx.cache.details(key, self.config.retention.cache)
            if stored is None:
                return None
            findings = from_stored(stored["findings"])
            answer = ReviewerAnswer(findings, stored["covered"], stored["warning"])
            if answer.blocks or tx.cache.get(key):
                return answer
        return None

    def remember(self, key: str, answer: ReviewerAnswer, reviewer: Reviewer, job: Job) -> None:
        """Store an answer in place of any other.

        A local check's failure or warning is not stored, since its cause may be the environment.
        Nor is a verdict that rests on the agent's word.
        """
        is_sure = answer.may_be_cached and not (answer.blocks or answer.warning or answer.unparsed)
        if reviewer.gives_verdict:
            is_sure = not answer.withdrawn
        worth_keeping = is_sure and bool(answer.covered) and self._is_current(reviewer, job)
        self._current.clear()
        if not worth_keeping and job.use_cache:
            return
        with self.store.transaction() as tx:
            tx.cache.drop(key)
            if worth_keeping:
                stored = {"covered": answer.covered, "warning": answer.warning}
                tx.cache.put_details(key, stored | {"findings": to_stored(answer.findings)})
            if worth_keeping and not answer.blocks:
                data = {
                    "reviewer": reviewer.name,
                    "project": job.project,
                    "level": job.level,
                    "files": list_names(sorted(answer.covered), 3),
                }
                tx.cache.put(key, ttl=self.config.retention.cache, data=data)

    def recall_scan(self, key: str) -> Any:
        """Return what a tool found in a tree, or None."""
        with self.store.read() as tx:
            return tx.cache.details(f"scan {__version__} {key}", self.config.retention.cache)

    def remember_scan(self, key: str, scan: Object, reviewer: Reviewer, job: Job) -> None:
        """Store what a tool found in a tree, to be the earlier side of a later change."""
        if self._is_current(reviewer, job):
            with self.store.transaction() as tx:
                tx.cache.put_details(f"scan {__version__} {key}", scan)

    @contextlib.contextmanager
    def exclusively(self, key: str, reviewer: Reviewer, deadline: float) -> Iterator[None]:
        """Wait for any other process that is running this review, up to the reviewer's timeout."""
        path = f"{self.store.path}.review-{key[:16]}"
        holder = holders.of_lock_file(path)
        patience = reviewer.seconds
        if holder and holder.is_suspended:
            patience = 0
        with lock.transient(path, min(deadline, time.monotonic() + patience)):
            self._current.clear()
            yield

    def _is_current(self, reviewer: Reviewer, job: Job) -> bool:
        """Whether the files still match the job, so that the reviewer saw what the key names."""
        whole_tree = reviewer.scope == "project"
        if whole_tree not in self._current:
            self._current[whole_tree] = job.is_current(whole_tree)
        return self._current[whole_tree]


def program_stamps(reviewer: Reviewer, program: str) -> Iterator[str]:
    """Yield what changes with a program and the scripts it is given, at the cost of no process."""
    for path in (program, *filter(_is_script, reviewer.command[1:])):
        found = os.stat(path)
        yield f"{os.path.realpath(path)} {found.st_size} {found.st_mtime_ns}"


def _is_script(word: str) -> bool:
    """Whether a command's word names a script. Any other file may be the reviewer's output."""
    if not os.path.isabs(word) or not os.path.isfile(word):
        return False
    return word.endswith(_SCRIPTS) or os.access(word, os.X_OK)


class Chain:
    """The passes of single files, which join up into a pass of a longer change.

    `context_of` names what else a file's pass depends on, or gives None where it does not chain.
    """

    def __init__(
        self, cache: ReviewCache, reviewer: Reviewer, job: Job, context_of: Callable[[str], object]
    ) -> None:
        self.cache = cache
        self.ttl = cache.config.retention.cache
        self.reviewer = reviewer
        self.job = job
        self.context_of = context_of
        # Each file's first and last version. One that changed its type has two changes.
        self.ends: dict[str, tuple[str, str]] = {}
        for change in job.changes:
            old, _ = self.ends.get(change.path, (str(version_of(change.old)), ""))
            self.ends[change.path] = old, str(version_of(change.new))

    def recall(self, files: list[str]) -> ReviewerAnswer | None:
        """Return a pass if every one of these files has an unbroken chain."""
        if self.reviewer.scope == "project" or not files or not self.job.use_cache:
            return None
        findings: list[Finding] = []
        with self.cache.store.read() as tx:
            for path in files:
                found = self._follow(tx, path)
                if found is None:
                    return None
                findings += found
        standing = {each.fingerprint: each for each in findings if self.job.tree.still_has(each)}
        return ReviewerAnswer(list(standing.values()), files)

    def remember(self, key: str, answer: ReviewerAnswer) -> None:
        """Add a link for each file that an answer covers, if that is in the cache under `key`."""
        if self.reviewer.scope == "project":
            return
        blocking = [each for each in answer.findings if each.blocks]
        with self.cache.store.transaction() as tx:
            is_stored = tx.cache.details(key, self.ttl) is not None
            if not is_stored or tx.ledger.open(self.job.project, blocking):
                return
            for path in answer.covered:
                if path not in self.ends or self.context_of(path) is None:
                    continue
                old, new = self.ends[path]
                own = [each for each in answer.findings if each.file == path or each.blocks]
                link = {
                    "old": old,
                    "level": self.job.level,
                    "pass": key,
                    "findings": to_stored(own),
                }
                links = tx.cache.details(self._key(path, new), self.ttl) or []
                tx.cache.put_details(self._key(path, new), [link, *links][:_KEPT_LINKS])

    def _follow(self, tx: Transaction, path: str) -> list[Finding] | None:
        """Go back from the file's last version to its first, and gather the advice on the way."""
        if path not in self.ends or self.context_of(path) is None:
            return None
        first, last = self.ends[path]
        reached: dict[str, list[Finding]] = {last: []}
        pending = [last]
        while pending and len(reached) < _MOST_STEPS:
            version = pending.pop(0)
            for link in tx.cache.details(self._key(path, version), self.ttl) or []:
                findings = from_stored(link["findings"])
                if link["old"] in reached or not self._holds(tx, link, findings):
                    continue
                reached[link["old"]] = reached[version] + findings
                pending.append(link["old"])
            if first in reached:
                return reached[first]
        return None

    def _holds(self, tx: Transaction, link: Any, findings: list[Finding]) -> bool:
        """A link lasts as long as its pass, or the dismissals that made it one."""
        if self.reviewer.gives_verdict and self.job.level == "deep" and link["level"] != "deep":
            return False
        blocking = [each for each in findings if each.blocks]
        if not blocking:
            return tx.cache.get(link["pass"]) is not None
        is_stored = tx.cache.details(link["pass"], self.ttl) is not None
        return is_stored and not tx.ledger.open(self.job.project, blocking)

    def _key(self, path: str, version: str) -> str:
        subject = [path, version, self.context_of(path)]
        return f"link {self.cache.key(self.reviewer, self.job._replace(level='single'), subject)}"
