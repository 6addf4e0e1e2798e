"""A pytest plugin: each sandbox's repository ignores letter case, and reviewstate sees no /proc."""

import sys
from pathlib import Path

import pytest

from support import harness, without_proc

# The mount is far slower than a disk, and hooks have deadlines.
PATIENT = f"""
import sys
sys.path.append({str(Path(__file__).parents[1])!r})
from support.forks import be_patient
be_patient()
"""


@pytest.fixture(scope="session", autouse=True)
def program_without_proc(tmp_path_factory):
    program = tmp_path_factory.mktemp("bin") / "reviewstate"
    source = Path(without_proc.__file__).read_text()
    program.write_text(f"#!{harness.PYTHON}\n{PATIENT}\n{source}")
    program.chmod(0o755)
    harness.PROGRAM = str(program)


@pytest.fixture(autouse=True)
def repository_that_ignores_case(request, tmp_path_factory):
    has_plain_repository = "fresh" in request.fixturenames and "mac" not in request.fixturenames
    if not has_plain_repository or request.node.get_closest_marker("moves_repository"):
        yield
        return
    box = request.getfixturevalue("fresh")
    program = [sys.executable, Path(__file__).with_name("casefs.py")]
    server = box.spawn(tmp_path_factory.mktemp("backing"), box.repo, "--fast", program=program)
    harness.wait_until(lambda: box.repo.is_mount() or server.poll() is not None)
    assert box.repo.is_mount(), server.stderr.read()
    yield
    server.terminate()
    server.wait()
