"""Taking a change through the reviewers, with the cache in front of each."""

import contextlib
import time
from collections.abc import Callable, Iterator
from functools import cached_property

from reviewstate import __version__
from reviewstate.core.config.merged import Config
from reviewstate.core.errors import InputError, ToolError, describe
from reviewstate.core.hashing import cache_key, digest_json
from reviewstate.core.review.findings import Finding
from reviewstate.core.review.policy import REVIEW_SECONDS, policy_of
from reviewstate.core.review.verdict import brief
from reviewstate.core.secrets.scan import redact
from reviewstate.core.text.strings import one_line
from reviewstate.gate.outcome import Outcome, secrets_note
from reviewstate.gate.reviewers import SELF, Reviewer, reviewer_named, version_of
from reviewstate.gate.runner import Job, run_reviewer
from reviewstate.gate.scan import secrets_in
from reviewstate.store.db.database import Store
from reviewstate.system import holders, lock
from reviewstate.system.config_files import PROJECT_FILE


class Review:
    """`ask_self` has the agent review its own change, given the cause; `check` has no agent.

    `still_there` says whether the files on disk are still those of the job.
    """

    def __init__(
        self,
        store: Store,
        config: Config,
        job: Job,
        still_there: Callable[[], bool],
        ask_self: Callable[[Outcome], Outcome] | None = None,
    ) -> None:
        self.store, self.config, self.job = store, config, job
        self.still_there, self.ask_self = still_there, ask_self
        self.policy = policy_of(config)
        self.deadline = time.monotonic() + REVIEW_SECONDS
        self.warning = ""

    def run(self) -> Outcome:
        """Reviewers run in order, up to the first that does not let the change through."""
        self.config.require("review.reviewers")
        if self.config.privacy.secret_scan == "block-all" and any(f.blocks for f in self._secrets):
            return Outcome("secrets", findings=tuple(self._secrets))
        outcomes = []
        for name in dict.fromkeys(self.config.review.reviewers):
            if name == SELF and self.ask_self is None:
                continue
            outcomes.append(self._judged(self._ask(name)))
            lenient = self.policy.reviewer_error == "allow" and not outcomes[-1].binding
            tolerated = outcomes[-1].failed and lenient
            if not (outcomes[-1].passed or tolerated):
                return outcomes[-1]._replace(warning=self.warning)
        return _together(outcomes)._replace(warning=self.warning)

    def has_passed(self) -> bool:
        """Whether the cache holds a pass from every reviewer."""
        try:
            keys = [self._key(reviewer_named(self.config, n)) for n in self.config.review.reviewers]
        except (InputError, ToolError, OSError):
            return False
        return bool(keys) and all(self._recall(key) == [] for key in keys)

    def _ask(self, name: str) -> Outcome:
        if name == SELF:
            return self._by_self(Outcome("self-review", SELF))
        try:
            reviewer = reviewer_named(self.config, name)
            if withheld := reviewer.external and self._withheld(name):
                self.warning = "" if withheld.binding else withheld.detail
                return withheld if withheld.binding else self._by_self(withheld)
            return self._through_cache(reviewer)
        except (InputError, ToolError, OSError) as error:
            detail = f"reviewer {name}: {one_line(redact(describe(error)), 800)}"
            failure = Outcome("reviewer-error", name, detail=detail)
            return (
                self._by_self(failure) if self.policy.reviewer_error == "self-review" else failure
            )

    def _withheld(self, name: str) -> Outcome | None:
        """Why the diff may not go to an external reviewer."""
        if self.config.privacy.external_review == "deny":
            source = self.config.source_of("privacy.external_review")
            detail = f"reviewer {name} is external, and {source} denies external review"
            return Outcome(
                "reviewer-error", name, detail=detail, binding=source.endswith(PROJECT_FILE)
            )
        if not self._secrets:
            return None
        note = secrets_note(self._secrets)
        if self.config.privacy.secret_scan == "warn":
            self.warning = f"{note} The change went to {name} all the same."
            return None
        detail = f"{note} The change was not sent to {name}."
        return Outcome("secrets", findings=tuple(self._secrets), detail=detail)

    def _by_self(self, cause: Outcome) -> Outcome:
        if self.ask_self and self.policy.self_review_counts:
            return self.ask_self(cause)
        if cause.reason == "self-review":
            cause = Outcome(
                "reviewer-error", SELF, detail="self-review does not count in strict-ci"
            )
        findings = tuple(finding._replace(severity="critical") for finding in cause.findings)
        # The project's mode took away a review that the user would have had.
        binding = self.config.source_of("policy.mode").endswith(PROJECT_FILE)
        return cause._replace(findings=findings, binding=binding)

    def _judged(self, outcome: Outcome) -> Outcome:
        """Dismissals apply after the cache, so that undoing one takes effect at once."""
        if outcome.reason != "findings":
            return outcome
        findings = self._open(list(outcome.findings))
        passed = "self-reviewed" if outcome.reviewer == SELF else "passed"
        reason = "findings" if any(finding.blocks for finding in findings) else passed
        return outcome._replace(reason=reason, findings=tuple(findings))

    def _through_cache(self, reviewer: Reviewer) -> Outcome:
        key = self._key(reviewer)
        known = self._recall(key)
        if known is None:
            with self._alone(key, reviewer):
                known = self._recall(key)
                if known is None:
                    findings = run_reviewer(reviewer, self.job, self.deadline)
                    self._remember(key, reviewer, findings)
                    return Outcome("findings", reviewer.name, tuple(findings))
        return Outcome("findings", reviewer.name, tuple(known), cached=True)

    def _recall(self, key: str) -> list[Finding] | None:
        with self.store.read() as tx:
            if tx.cache.get(key):
                return []
            stored = tx.cache.failure(key, self.config.retention.cache)
        return None if stored is None else [Finding(**finding) for finding in stored]

    def _remember(self, key: str, reviewer: Reviewer, findings: list[Finding]) -> None:
        if not self.still_there():  # the reviewer may have seen other content than the key names
            return
        with self.store.transaction() as tx:
            if any(finding.blocks for finding in findings):
                tx.cache.put_failure(key, [finding._asdict() for finding in findings])
            else:
                data = {
                    "reviewer": reviewer.name,
                    "project": self.job.project,
                    "level": self.job.level,
                }
                tx.cache.put(key, ttl=self.config.retention.cache, data=data)

    @contextlib.contextmanager
    def _alone(self, key: str, reviewer: Reviewer) -> Iterator[None]:
        """Of two processes gating one change, the second waits for the first one's result.

        If none comes within the reviewer's timeout, it goes on to review for itself.
        """
        path = f"{self.store.path}.review-{key[:16]}"
        holder = holders.of_lock_file(path)
        patience = 0 if holder and holder.is_suspended else reviewer.seconds
        with lock.transient(path, min(self.deadline, time.monotonic() + patience)):
            yield

    def _key(self, reviewer: Reviewer) -> str:
        names = [change.path for change in self.job.changes]
        settings = [
            reviewer.command,
            reviewer.format,
            reviewer.external,
            self.config.policy.mode,
        ]
        privacy = [self.config.privacy.external_review, self.config.privacy.secret_scan]
        return cache_key(
            {
                "diffHash": digest_json([self.job.project, self.job.identity]),
                "configHash": digest_json(settings),
                "promptHash": digest_json(brief(self.job.level, "")),
                "reviewerId": reviewer.name,
                "reviewerVersion": digest_json(version_of(reviewer, self.job.directory, names)),
                "model": reviewer.model,
                "level": self.job.level,
                "toolVersion": __version__,
                "privacyMode": " ".join(privacy),
            }
        )

    @cached_property
    def _secrets(self) -> list[Finding]:
        return self._open(secrets_in(self.job.changes, self.config.privacy.allow_paths))

    def _open(self, findings: list[Finding]) -> list[Finding]:
        with self.store.read() as tx:
            return tx.ledger.open(self.job.project, findings)


def _together(outcomes: list[Outcome]) -> Outcome:
    for outcome in outcomes:
        if outcome.failed:
            return outcome
    by_self = any(outcome.reason == "self-reviewed" for outcome in outcomes)
    return Outcome(
        "self-reviewed" if by_self else "passed",
        ", ".join(dict.fromkeys(outcome.reviewer or "" for outcome in outcomes)),
        tuple(finding for outcome in outcomes for finding in outcome.findings),
        cached=all(outcome.cached for outcome in outcomes),
        detail=" ".join(filter(None, (outcome.detail for outcome in outcomes))),
    )
