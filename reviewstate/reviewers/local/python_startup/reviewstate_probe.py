"""Write down the result of each test that pytest or unittest runs.

This runs in the project's interpreter, and so imports nothing of ours. `REVIEWSTATE_RESULTS` names
a directory. `plan.json` in it says which tests to run, and each run adds a file of JSON Lines,
which `reviewers/tests/runners/probed.py` reads.
"""

from __future__ import annotations

import contextlib
import json
import os
import sys
from typing import Any

VARIABLE = "REVIEWSTATE_RESULTS"
# Has pytest print each result, for where this module is not loaded.
PRINTING_OPTION = "-rfEps"


class Recording:
    """One run's file of results."""

    def __init__(self, runner: str) -> None:
        # Taken out, so that a runner which a test starts writes nothing.
        directory = os.environ.pop(VARIABLE)
        self.runner = runner
        with open(os.path.join(directory, "plan.json"), encoding="utf-8") as file:
            self.plan = json.load(file)
        self.ids = None if self.plan["ids"] is None else set(self.plan["ids"])
        self.path = os.path.join(directory, f"{len(os.listdir(directory)):04}-{os.getpid()}.jsonl")
        self.write(start=True)

    def wants(self, test_id: str, file: str) -> bool:
        """Tell whether the plan includes a test."""
        if self.ids is not None:
            return test_id in self.ids
        return self.plan["files"] is None or os.path.realpath(file) in self.plan["files"]

    def write(self, **record: Any) -> None:
        """Add a record at once, since the next test may end the process."""
        with contextlib.suppress(OSError), open(self.path, "a", encoding="utf-8") as file:
            file.write(json.dumps(dict(record, runner=self.runner)) + "\n")

    def finish(self, is_complete: bool) -> None:
        """Close the run, and say where its code came from."""
        modules = list(sys.modules.values())
        files = [vars(each).get("__file__") for each in modules if type(each) is type(sys)]
        self.write(end=True, complete=is_complete, modules=[f for f in files if type(f) is str])


class PytestPlugin:
    """Narrows a run to the plan's tests, and records their reports."""

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.root = ""

    def pytest_configure(self, config: Any) -> None:
        self.root = str(config.rootdir)
        is_narrowed = self.recording.plan["files"] is not None
        if is_narrowed and getattr(config.option, "numprocesses", None):
            # The workers of xdist collect for themselves, and do not have this plugin.
            config.option.numprocesses, config.option.dist, config.option.tx = 0, "no", []
        if self.recording.plan["thorough"]:
            config.option.maxfail = 0
            config.option.continue_on_collection_errors = True

    def pytest_ignore_collect(self, collection_path: Any) -> bool | None:
        files = self.recording.plan["files"]
        if files is None or collection_path.is_dir() or collection_path.name == "__init__.py":
            return None
        return None if os.path.realpath(collection_path) in files else True

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        items[:] = [each for each in items if self.recording.wants(each.nodeid, self._file(each))]

    def pytest_deselected(self, items: list[Any]) -> None:
        for item in items:
            self.recording.write(id=item.nodeid, file=self._file(item), status="deselected")

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self._record(report, is_load=True)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.when == "call" or not report.passed:
            self._record(report, is_load=False)

    def pytest_sessionfinish(self, session: Any, exitstatus: int) -> None:
        was_cut_short = session.shouldstop or session.shouldfail
        self.recording.finish(exitstatus in (0, 1, 5) and not was_cut_short)

    def _record(self, report: Any, is_load: bool) -> None:
        self.recording.write(
            id=report.nodeid,
            file=self._file(report),
            status=report.outcome,
            message=str(report.longrepr)[-20_000:] if report.failed else "",
            is_load=is_load,
        )

    def _file(self, node: Any) -> str:
        return os.path.join(self.root, node.nodeid.partition("::")[0])


def _probe_pytest(module: Any) -> None:
    get_config = module.get_config

    def get_config_with_plugin(*args: Any, **options: Any) -> Any:
        config = get_config(*args, **options)
        if VARIABLE in os.environ:
            # A pytest too old for our hooks is left to print its results.
            with contextlib.suppress(Exception):
                if hasattr(config, "stash"):
                    config.pluginmanager.register(PytestPlugin(Recording("pytest")))
                    added = os.environ.pop("PYTEST_ADDOPTS", "")
                    if others := added.replace(PRINTING_OPTION, "", 1).strip():
                        os.environ["PYTEST_ADDOPTS"] = others
        return config

    module.get_config = get_config_with_plugin


def _probe_unittest(module: Any) -> None:
    run = module.TextTestRunner.run

    def run_and_record(runner: Any, suite: Any) -> Any:
        if VARIABLE not in os.environ:
            return run(runner, suite)
        recording = Recording("unittest")
        if recording.plan["thorough"]:
            runner.failfast = False
        tests = _narrow(suite, recording)
        result = run(runner, suite)
        _record_unittest(recording, tests, result)
        return result

    module.TextTestRunner.run = run_and_record


def _file_of(test: Any) -> str:
    return getattr(sys.modules.get(type(test).__module__), "__file__", None) or ""


def _is_load_error(test: Any) -> bool:
    return type(test).__name__ in ("_FailedTest", "_ErrorHolder")


def _narrow(suite: Any, recording: Recording) -> list[tuple[str, str]]:
    """Drop the tests that the plan leaves out, and list the ids and files of the rest."""
    if not hasattr(suite, "_tests"):
        if not hasattr(suite, "id"):  # such as Django's parallel suite
            return [each for inner in suite for each in _narrow(inner, recording)]
        is_wanted = _is_load_error(suite) or recording.wants(suite.id(), _file_of(suite))
        return [(suite.id(), _file_of(suite))] if is_wanted else []
    inner_tests = [(inner, _narrow(inner, recording)) for inner in suite._tests]
    suite._tests = [inner for inner, tests in inner_tests if tests]
    return [each for _, tests in inner_tests for each in tests]


def _record_unittest(recording: Recording, tests: list[tuple[str, str]], result: Any) -> None:
    """Unittest lists all but the passes. The rest passed only if every test has run."""
    outcomes = [("failed", test, text) for test, text in result.errors + result.failures]
    outcomes += [
        ("failed", test, "It was expected to fail.") for test in result.unexpectedSuccesses
    ]
    outcomes += [("skipped", test, "") for test, _ in result.skipped + result.expectedFailures]
    files = dict(tests)
    left_out = []
    for status, test, message in outcomes:
        test_id = getattr(test, "test_case", test).id()  # a subtest counts for its test
        is_load = _is_load_error(test)
        file = files.pop(test_id, _file_of(test))
        recording.write(id=test_id, file=file, status=status, message=message, is_load=is_load)
        if type(test).__name__ == "_ErrorHolder":  # such as `setUpClass (shop.Tests)`
            left_out.append(test_id.partition("(")[2].rstrip(")") + ".")
    if not result.shouldStop:
        for test_id, file in files.items():
            if not test_id.startswith(tuple(left_out)):
                recording.write(id=test_id, file=file, status="passed")
    recording.finish(not result.shouldStop)


class _Watcher:
    """An import hook that changes a runner's module once it is loaded."""

    def __init__(self) -> None:
        self.probes = {"_pytest.config": _probe_pytest, "unittest.runner": _probe_unittest}

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        probe = self.probes.pop(name, None)
        if probe is None:
            return None
        import importlib.util

        spec: Any = importlib.util.find_spec(name)
        if spec is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_probe(module: Any) -> None:
            execute(module)
            if module.__name__ == name:
                with contextlib.suppress(Exception):
                    probe(module)

        spec.loader.exec_module = execute_and_probe
        return spec


def install() -> None:
    """Watch for a test runner to be imported."""
    sys.meta_path.insert(0, _Watcher())
