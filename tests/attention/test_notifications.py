"""Notifications, and the status that stays open."""

import json
import sys

import pytest

from support.gating import ask_permission
from support.harness import wait_until


@pytest.fixture
def notified(box):
    """Return a function that lists what the user's own notifier has been given."""
    log = box.root / "notified"
    log.touch()
    box.config.write_text(f'[notify]\ncommand = ["sh", "-c", "cat >> {log}"]\n')
    return lambda: [json.loads(line) for line in log.read_text().splitlines()]


def test_each_item_is_notified_of_once(box, busy, notified):
    busy.stop("Is $(touch pwned) right?")
    assert wait_until(notified) == box.json("status")["needs_you"]
    box.run("mail", "send", "--from", busy.id, "--to", "user", "--kind", "request", "May I?")
    wait_until(lambda: len(notified()) > 1)
    other = box.agent().start()
    other.prompt()
    ask_permission(other)
    wait_until(lambda: len(notified()) > 2)
    assert [item["kind"] for item in notified()] == ["question", "request", "permission"]


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS has another notifier")
def test_the_desktop_gets_text_as_an_argument(box, busy):
    program = box.bin / "notify-send"
    program.write_text(
        f'#!/bin/sh\nprintf "%s\\n" "$@" > {box.root}/a; mv {box.root}/a {box.root}/b'
    )
    program.chmod(0o755)
    box.config.write_text("[notify]\ndesktop = true")
    busy.hook("StopFailure", error="--help <b>; rm x")
    wait_until((box.root / "b").exists)
    assert (box.root / "b").read_text().splitlines()[1:] == [
        "--",
        "reviewstate: claude-repo-1 (failed)",
        "--help &lt;b&gt;; rm x",
    ]


def test_a_notifier_that_hangs_holds_up_no_hook_and_one_that_fails_is_reported(box, busy):
    gate = box.root / "go"
    script = f"until [ -e {gate} ]; do sleep 0.05; done; exit 3"
    box.config.write_text(f'[notify]\ncommand = ["sh", "-c", "{script}"]\n')
    assert busy.stop("Which one?") == {}
    gate.touch()
    wait_until(lambda: box.json("status")["hook_failures"])
    assert "exit 3" in box.run("doctor", code=1).stdout


def test_a_project_cannot_name_a_notifier(box, busy):
    box.write(".reviewstate.toml", '[notify]\ncommand = ["touch", "pwned"]\n')
    assert "only the user's own config" in busy.stop("Which one?")["systemMessage"]


def test_watching_shows_and_notifies_of_a_death(box, busy, notified):
    watching = box.spawn("status", "--watch", "--json")
    assert json.loads(watching.stdout.readline()) == {"needs_you": []}
    busy.kill()
    [item] = json.loads(watching.stdout.readline())["needs_you"]
    assert item["kind"] == "died"
    assert wait_until(notified) == [item]
