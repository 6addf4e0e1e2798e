"""Passes chain: a file that passed from A to B, and from B to C, has passed from A to C."""

from collections.abc import Callable
from typing import Any

from reviewstate.core.files.patch import version_of
from reviewstate.core.review.findings import Finding
from reviewstate.reviewers.cache import Cache
from reviewstate.reviewers.job import Answer, Job
from reviewstate.reviewers.spec import Reviewer
from reviewstate.store.db.transaction import Transaction

_KEPT_LINKS = 8
_MOST_STEPS = 200


class Chain:
    """`context_of` names what else a file's pass depends on, or is None where it does not chain."""

    def __init__(
        self, cache: Cache, reviewer: Reviewer, job: Job, context_of: Callable[[str], object]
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

    def recall(self, files: list[str]) -> Answer | None:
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
        return Answer(list(standing.values()), files)

    def remember(self, key: str, answer: Answer) -> None:
        """Add a link for each file that an answer covers, if that is in the cache under `key`."""
        if self.reviewer.scope == "project":
            return
        with self.cache.store.transaction() as tx:
            blocking = [each for each in answer.findings if each.blocks]
            if tx.cache.details(key, self.ttl) is None or tx.ledger.open(
                self.job.project, blocking
            ):
                return
            for path in answer.covered:
                if self.context_of(path) is None:
                    continue
                old, new = self.ends[path]
                own = [each for each in answer.findings if each.file == path or each.blocks]
                link = {"old": old, "level": self.job.level, "pass": key, "findings": own}
                links = tx.cache.details(self._key(path, new), self.ttl) or []
                tx.cache.put_details(self._key(path, new), [link, *links][:_KEPT_LINKS])

    def _follow(self, tx: Transaction, path: str) -> list[Finding] | None:
        """Go back from the file's last version to its first, and gather the advice on the way."""
        if self.context_of(path) is None:
            return None
        first, last = self.ends[path]
        reached: dict[str, list[Finding]] = {last: []}
        pending = [last]
        while pending and len(reached) < _MOST_STEPS:
            version = pending.pop(0)
            for link in tx.cache.details(self._key(path, version), self.ttl) or []:
                findings = [Finding(*fields) for fields in link["findings"]]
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
