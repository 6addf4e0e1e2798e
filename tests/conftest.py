import gc
import json
import os
import shutil
import sys

import pytest
from hypothesis import HealthCheck, settings

import reviewstate

from support import SUPPORT
from support.gating import working
from support.harness import Sandbox, wait_until

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=50,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

HOST_PREFIXES = ("CLAUDE", "CODEX", "GEMINI", "PI_", "OPENCODE", "COPILOT", "QWEN")
INHERITED = (*HOST_PREFIXES, "XDG_", "GIT_", "REVIEWSTATE")


def pytest_collection_finish():
    """Keep the garbage collector from going over all that is loaded, again and again."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    """No test can reach the real home directory, or learn of an agent that runs the suite."""
    for name in [name for name in os.environ if name.startswith(INHERITED)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    path = tmp_path_factory.mktemp("template") / "state.db"
    reviewstate.open(path).close()
    return path


@pytest.fixture
def fresh(tmp_path):
    """A sandbox with no database yet."""
    sandbox = Sandbox(tmp_path, in_process=True)
    yield sandbox
    sandbox.close()


@pytest.fixture
def box(fresh, template):
    fresh.db.parent.mkdir(parents=True, mode=0o700)
    shutil.copy(template, fresh.db)
    return fresh


@pytest.fixture
def other(box, template):
    """The arguments that choose a second, empty database."""
    (box.root / "other").mkdir()
    return "--db", shutil.copy(template, box.root / "other/state.db")


@pytest.fixture
def store(box):
    with reviewstate.open(box.db) as opened:
        yield opened


@pytest.fixture
def tx(store):
    with store.transaction() as transaction:
        yield transaction


@pytest.fixture
def gated(box):
    """A repository whose reviewer, `fake_reviewer.py`, objects to added lines that say BUG."""
    reviewer, log = SUPPORT / "fake_reviewer.py", box.root / "reviews"
    log.mkdir()

    def configure(extra="", reviewers='["mine"]', review="", own=""):
        box.config.write_text(
            f"[review]\nreviewers = {reviewers}\n{review}\n[reviewers.mine]\n{own}\n"
            f'command = ["{sys.executable}", "-IS", "{reviewer}", "{{jobPath}}", "{log}"]\n{extra}'
        )

    box.configure = configure
    box.reviewed = lambda: [p.read_text(errors="replace") for p in sorted(log.iterdir())]
    box.reasons = lambda: [row[0] for row in box.sql("SELECT reason FROM v_reviews")]
    configure()
    box.commit({"app.py": "one = 1\ntwo = 2\n", ".gitignore": "*.log\n"})
    return box


@pytest.fixture
def model(gated):
    """The same repository, with the incremental reviewer of `stand_in_model.py`."""
    script, log = SUPPORT / "stand_in_model.py", gated.root / "reviews"

    def configure(*seed, own="incremental = true", review=""):
        command = [sys.executable, "-IS", str(script), "{jobPath}", str(log), *map(str, seed)]
        gated.config.write_text(
            f'[review]\nreviewers = ["model"]\n{review}\n'
            f"[reviewers.model]\ncommand = {json.dumps(command)}\n{own}"
        )

    gated.configure = configure
    gated.jobs = lambda: [json.loads(text) for text in gated.reviewed()]
    configure()
    return gated


@pytest.fixture
def agent(gated):
    return working(gated)


@pytest.fixture
def upstream(gated):
    """Someone else's clone, which has pushed a change to the top of a shared file."""
    lines = "".join(f"line {n}\n" for n in range(30))
    gated.commit({"shared.py": lines})
    gated.git("clone", "-q", "--bare", gated.repo, gated.root / "origin")
    gated.git("remote", "add", "origin", gated.root / "origin")
    gated.git("push", "-qu", "origin", "main")
    gated.git("clone", "-q", gated.root / "origin", gated.root / "theirs")
    gated.commit({"theirs.py": "BUG\n", "shared.py": "BUG\n" + lines}, cwd=gated.root / "theirs")
    gated.git("push", "-q", cwd=gated.root / "theirs")
    return lines


@pytest.fixture
def mac(box):
    """A sandbox whose repository is on a disk that ignores letter case."""
    backing, mount = box.root / "backing", box.root / "disk"
    backing.mkdir()
    mount.mkdir()
    server = box.spawn(backing, mount, program=[sys.executable, SUPPORT / "casefs.py"])
    wait_until(lambda: mount.is_mount() or server.poll() is not None)
    if not mount.is_mount():
        pytest.skip("needs FUSE and libfuse2")
    box.repo = mount / "Shop"
    box.repo.mkdir()
    yield box
    server.terminate()
    server.wait()
