"""The cache in front of each reviewer."""

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import PurePath

from reviewstate import __version__
from reviewstate.core.config.merged import Config
from reviewstate.core.hashing import cache_key, digest, digest_json
from reviewstate.core.review.findings import Finding
from reviewstate.core.review.verdict import brief
from reviewstate.reviewers.job import Job
from reviewstate.reviewers.spec import Reviewer
from reviewstate.store.db.database import Store
from reviewstate.system import files, holders, lock

_SCRIPTS = (".py", ".sh", ".js", ".mjs", ".ts", ".rb", ".pl", ".jar")


class CachedReview:
    """The place in the cache of one reviewer's result on one job."""

    def __init__(self, store: Store, config: Config, reviewer: Reviewer, job: Job) -> None:
        self.store = store
        self.config = config
        self.reviewer = reviewer
        self.job = job
        self.key = _key(config, reviewer, job)

    def recall(self) -> list[Finding] | None:
        """Return the stored findings, which a pass has none of, or None if nothing is stored."""
        with self.store.read() as tx:
            if tx.cache.get(self.key):
                return []
            stored = tx.cache.failure(self.key, self.config.retention.cache)
        if stored is None:
            return None
        return [Finding(**finding) for finding in stored]

    def remember(self, findings: list[Finding]) -> None:
        """Store a result, unless the reviewer may have seen other content than the key names."""
        if not self.job.is_current():
            return
        with self.store.transaction() as tx:
            if any(finding.blocks for finding in findings):
                tx.cache.put_failure(self.key, [finding._asdict() for finding in findings])
                return
            data = {
                "reviewer": self.reviewer.name,
                "project": self.job.project,
                "level": self.job.level,
            }
            tx.cache.put(self.key, ttl=self.config.retention.cache, data=data)

    @contextlib.contextmanager
    def exclusively(self, deadline: float) -> Iterator[None]:
        """Wait for any other process that is running this review, up to the reviewer's timeout."""
        path = f"{self.store.path}.review-{self.key[:16]}"
        holder = holders.of_lock_file(path)
        patience = self.reviewer.seconds
        if holder and holder.is_suspended:
            patience = 0
        with lock.transient(path, min(deadline, time.monotonic() + patience)):
            yield


def _key(config: Config, reviewer: Reviewer, job: Job) -> str:
    settings = [reviewer.command, reviewer.format, reviewer.external, config.policy.mode]
    version = [reviewer.version, *_program_stamps(reviewer), *_settings_digests(reviewer, job)]
    return cache_key(
        {
            "diffHash": digest_json([job.project, job.identity]),
            "configHash": digest_json(settings),
            "promptHash": digest_json(brief(job.level, "")),
            "reviewerId": reviewer.name,
            "reviewerVersion": digest_json("\n".join(version)),
            "model": reviewer.model,
            "level": job.level,
            "toolVersion": __version__,
            "privacyMode": f"{config.privacy.external_review} {config.privacy.secret_scan}",
        }
    )


def _program_stamps(reviewer: Reviewer) -> Iterator[str]:
    """These change with the program and any script it is given, and cost no process to learn."""
    scripts = filter(_is_script, reviewer.command[1:])
    for path in (reviewer.program(), *scripts):
        found = os.stat(path)
        yield f"{os.path.realpath(path)} {found.st_size} {found.st_mtime_ns}"


def _is_script(word: str) -> bool:
    """Other files named in a command may be the reviewer's own output."""
    if not os.path.isabs(word) or not os.path.isfile(word):
        return False
    return word.endswith(_SCRIPTS) or os.access(word, os.X_OK)


def _settings_digests(reviewer: Reviewer, job: Job) -> Iterator[str]:
    directories = {str(parent) for path in job.paths for parent in PurePath(path).parents}
    for directory in sorted(directories):
        for name in reviewer.settings:
            path = os.path.join(job.directory, directory, name)
            if os.path.isfile(path):
                yield f"{directory} {digest(files.read_bytes(path))}"
