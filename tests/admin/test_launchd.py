"""The nightly prune on macOS."""

import plistlib
import subprocess

import pytest

from reviewstate.admin import launchd

from support.harness import run_in_process


@pytest.fixture
def macos(monkeypatch):
    monkeypatch.setattr(launchd, "is_available", lambda: True)


def run(box, *args, code=0):
    done = run_in_process(list(args), "", box.repo, box.env)
    assert done.returncode == code, done.stderr
    return done.stdout + done.stderr


def plist(box):
    return box.home / "Library/LaunchAgents/reviewstate.prune.plist"


def test_the_agent_is_offered_in_place_of_cron_and_written_only_on_request(box, macos):
    offer = run(box, "install", "--host", "claude")
    assert "--launchd" in offer
    assert "crontab" not in offer
    assert '"17 3 * * * ' in run(box, "install", "--host", "claude", "--json")
    assert str(plist(box)) in run(box, "install", "--host", "claude", "--launchd", "--dry-run")
    assert not plist(box).exists()
    assert "launchctl bootstrap" in run(box, "install", "--host", "claude", "--launchd")
    assert "launchctl" not in run(box, "install", "--host", "claude", "--launchd")
    assert "--launchd" not in run(box, "install", "--host", "claude")


def test_the_agent_prunes_from_odd_paths_and_goes_with_a_full_uninstall(box, macos):
    database = box.db.rename(box.db.with_name("it's <100%> & more.db"))
    run(box, "--db", str(database), "install", "--host", "claude", "--launchd")
    job = plistlib.loads(plist(box).read_bytes())
    assert job["StartCalendarInterval"] == {"Hour": 3, "Minute": 17}
    variables = {"HOME": str(box.home), **job["EnvironmentVariables"]}
    done = subprocess.run(job["ProgramArguments"], env=variables, cwd="/", capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    run(box, "uninstall", "--host", "claude")
    assert plist(box).exists()
    assert "launchctl bootout" in run(box, "uninstall")
    assert not plist(box).exists()


def test_other_systems_refuse_the_agent_and_write_nothing(box, monkeypatch):
    monkeypatch.setattr(launchd, "is_available", lambda: False)
    assert "only macOS" in run(box, "install", "--host", "claude", "--launchd", code=64)
    assert not (box.home / ".claude").exists()
    assert "crontab -e" in run(box, "install", "--host", "claude")
