"""Telling whether a process lives, with /proc and without it."""

import os
import signal

import psutil
import pytest

from reviewstate.hosts.claude.waker import WAKER
from reviewstate.util import process

from support.harness import wait_until


@pytest.fixture(params=["/proc", "psutil"])
def source(request, monkeypatch):
    if request.param == "psutil":
        monkeypatch.setattr(process, "_HAS_PROC", False)
    process._namespace_and_boot.cache_clear()
    yield
    process._namespace_and_boot.cache_clear()


def waiting_shell(box, *arguments):
    child = box.spawn("-c", "echo; read line", *arguments, program=["/bin/sh"])
    child.stdout.readline()
    return child


def test_liveness_needs_proof_of_death(source):
    token = process.token_of(os.getpid())
    pid, started, namespace, boot = token.split("|")
    assert process.is_alive(token)
    assert not process.is_alive(f"{pid}|{started}0|{namespace}|{boot}")
    assert process.is_alive(f"{2**22 + 9}|1|pid:[1]|{boot}")


def test_a_process_is_followed_from_its_start_to_its_end(fresh, source):
    child = waiting_shell(fresh)
    token = process.token_of(child.pid)
    assert process.probe(child.pid).parent == os.getpid()
    child.send_signal(signal.SIGSTOP)
    wait_until(lambda: process.probe(child.pid).suspended)
    assert process.is_alive(token)
    child.kill()
    wait_until(lambda: process.probe(child.pid).zombie)
    assert not process.is_alive(token)
    assert process.arguments(child.pid) == [""]
    child.wait()
    assert process.probe(child.pid) is None
    assert process.arguments(child.pid) == [""]
    assert not process.is_alive(token)


def test_ancestors_begin_with_the_parent(source):
    assert next(process.ancestors()).token == process.token_of(os.getppid())


@pytest.mark.parametrize(("argument", "waits"), [("use mkdir -p", True), ("-p", False)])
def test_an_option_inside_a_prompt_does_not_make_a_run_headless(fresh, source, argument, waits):
    agent = waiting_shell(fresh, "claude", argument)
    assert WAKER.can_wait(process.token_of(agent.pid)) == waits


@pytest.mark.parametrize("source", ["psutil"], indirect=True)
def test_a_token_made_from_ps_still_names_its_process_after_the_clock_is_set(source, monkeypatch):
    def create_time_on_macos(self, monotonic=False):
        clock_step = 0 if monotonic else 3
        return 1_796_374_800.9 + clock_step

    monkeypatch.setattr(psutil._psplatform.Process, "create_time", create_time_on_macos)
    released = f"{os.getpid()}|Fri Dec 4 09:00:00 2026||"
    assert process.token_of(os.getpid()) == released
    assert process.is_alive(released)


def test_a_command_name_cannot_confuse_the_reading_of_proc():
    fields = " ".join(map(str, range(4, 30)))
    assert process.parse_stat(7, f"7 (a) Z (b) S {fields}") == (7, 4, "22", False, False)
