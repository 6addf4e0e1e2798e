"""The cache in front of each reviewer."""

import contextlib
import os
import time
from collections.abc import Iterator
from typing import Any

from reviewstate import __version__
from reviewstate.core.config.merged import Config
from reviewstate.core.hashing import cache_key, digest_json
from reviewstate.core.review.findings import Finding
from reviewstate.core.review.verdict import brief
from reviewstate.core.text.jsontext import Object
from reviewstate.core.text.strings import list_names
from reviewstate.reviewers.job import Answer, Job
from reviewstate.reviewers.spec import Reviewer
from reviewstate.store.db.database import Store
from reviewstate.system import holders, lock

_SCRIPTS = (".py", ".sh", ".js", ".mjs", ".ts", ".rb", ".pl", ".jar")


class Cache:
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

    def recall(self, key: str) -> Answer | None:
        """Return the stored answer. A pass counts only while the public cache still has it."""
        with self.store.read() as tx:
            stored = tx.cache.details(key, self.config.retention.cache)
            if stored is None:
                return None
            findings = [Finding(*fields) for fields in stored["findings"]]
            answer = Answer(findings, stored["covered"], stored["warning"])
            if _blocks(answer) or tx.cache.get(key):
                return answer
        return None

    def remember(self, key: str, answer: Answer, reviewer: Reviewer, job: Job) -> None:
        """Store an answer in place of any other.

        Not a local check's failure or doubt, whose cause may be the environment, and not a
        verdict that rests on the agent's word.
        """
        is_sure = not (_blocks(answer) or answer.warning or answer.unparsed)
        if reviewer.gives_verdict:
            is_sure = not answer.withdrawn
        worth_keeping = is_sure and bool(answer.covered) and self._is_current(reviewer, job)
        self._current.clear()
        if not worth_keeping and job.use_cache:
            return
        with self.store.transaction() as tx:
            tx.cache.drop(key)
            if worth_keeping:
                tx.cache.put_details(key, answer._asdict())
            if worth_keeping and not _blocks(answer):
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


def _blocks(answer: Answer) -> bool:
    return any(finding.blocks for finding in answer.findings)
