"""What one run of a test command came to."""

import base64
import json
import zlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

PASSED, FAILED, SKIPPED, DESELECTED = "passed", "failed", "skipped", "deselected"


class CaseResult(NamedTuple):
    """One test's result."""

    # The runner's own id.
    id: str
    status: str
    # Its file's path in the workspace, if the runner says.
    file: str = ""
    message: str = ""
    # The command that runs it alone.
    rerun: str = ""
    # It is no test, but a file or a package that could not be loaded or compiled.
    is_load: bool = False


class RunnerResults(NamedTuple):
    """What one runner reported."""

    cases: Sequence[CaseResult] = ()
    # It came to its end, and left no test out for another's failure.
    is_complete: bool = True
    # The runner can be told to run only some of its tests.
    can_narrow: bool = False
    # The files of the code that it loaded, if it says.
    modules: Sequence[str] = ()


class ChosenTests(NamedTuple):
    """The tests to run. A runner that cannot be told runs more."""

    files: Sequence[str]
    ids: Sequence[str] | None = None


class SuiteRun(NamedTuple):
    """The results of one run, by id. A command whose runner is not known has none."""

    code: int
    # The end of its output, if it failed.
    output: str
    cases: dict[str, CaseResult]
    is_complete: bool = True
    can_narrow: bool = False
    # It ran in a copy, and this is why it may not have run the copy's code.
    doubt: str = ""
    in_copy: bool = False

    def having(self, status: str) -> list[str]:
        """List the ids of the tests with this status."""
        return [case.id for case in self.cases.values() if case.status == status]

    def status_of(self, test: str) -> str | None:
        """Return a test's status, or None if it has no result."""
        case = self.cases.get(test)
        return case.status if case else None

    @property
    def is_green(self) -> bool:
        """Whether the command succeeded, and its results bear that out."""
        return not self.having(FAILED) and not self.fails_as_a_whole

    @property
    def fails_as_a_whole(self) -> bool:
        """Whether it failed in a way that no test explains, or no test passed."""
        if self.having(FAILED):
            return False
        if self.code or not self.is_complete:
            return True
        return bool(self.cases or self.can_narrow) and not self.having(PASSED)

    @property
    def left_tests_out(self) -> bool:
        """Whether a failure kept some tests from running."""
        has_load_error = any(self.cases[test].is_load for test in self.having(FAILED))
        return has_load_error or not self.is_complete

    def selecting(self, tests: Iterable[str]) -> ChosenTests | None:
        """Return the selection of some of its tests, or None if they cannot be run alone."""
        cases = [self.cases[test] for test in sorted(tests)]
        if not self.can_narrow or any(not case.file for case in cases):
            return None
        files = sorted({case.file for case in cases})
        if any(case.is_load for case in cases):
            return ChosenTests(files)
        return ChosenTests(files, [case.id for case in cases])

    def to_text(self) -> str:
        """Return the run as the cache stores it, packed since a suite may have thousands of ids."""
        cases = [case._asdict() for case in self.cases.values()]
        text = json.dumps(self._asdict() | {"cases": cases})
        return base64.b64encode(zlib.compress(text.encode())).decode()

    @classmethod
    def from_text(cls, text: str) -> "SuiteRun":
        """Read what `to_text` gave."""
        stored = json.loads(zlib.decompress(base64.b64decode(text)))
        cases = {each["id"]: CaseResult(**each) for each in stored["cases"]}
        return cls(**stored | {"cases": cases})


def by_id(cases: Iterable[CaseResult]) -> dict[str, CaseResult]:
    """Key results by id. A name that comes again gets a number, so that each test counts."""
    found: dict[str, CaseResult] = {}
    seen: dict[str, int] = {}
    for case in cases:
        seen[case.id] = seen.get(case.id, 0) + 1
        if seen[case.id] > 1:
            case = case._replace(id=f"{case.id} #{seen[case.id]}")
        found[case.id] = case
    return found
