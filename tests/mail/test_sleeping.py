"""A waiter sleeps, and still misses nothing. It runs in a thread, so its checks can be put off."""

import errno
import os
import queue
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import reviewstate
from reviewstate.config.load import load_config
from reviewstate.mail import waiter
from reviewstate.mail.runs import MISSED_STOP
from reviewstate.model.records import Presence
from reviewstate.store import failures, wake_pipes
from reviewstate.store.maintenance.backup import back_up, restore
from reviewstate.util import process

NEVER = 600
SOON = 0.02


def arrive(box, store, session, state="idle"):
    """Record a running session, and return its agent's process."""
    agent = box.spawn(program=["cat"])
    fields = dict.fromkeys(Presence._fields) | {"shared": False, "subagents": 0}
    fields |= {"id": session, "state": state, "process": process.token_of(agent.pid)}
    with store.transaction() as tx:
        tx.sessions.create(session)
        tx.presence.save(Presence(**fields))
    return agent


def send(store, to="s", **options):
    with store.transaction() as tx:
        return tx.mail.send(to, "Hello.", **options)


def pipes(box):
    return list(box.db.parent.glob("state.db.waiters/*"))


@pytest.fixture
def asleep(box, monkeypatch):
    """Start the waiter of session `s`, and return its future once it sleeps."""
    pauses, ended = queue.Queue(), threading.Event()
    wait = wake_pipes.WakePipe.wait

    def noting(pipe, seconds):
        assert not ended.is_set()
        pauses.put(seconds)
        return wait(pipe, seconds)

    def run(token):
        with reviewstate.open(box.db) as own:
            return waiter.wait_for_mail(own, load_config(), "s", agent=token, starting=False)

    def start(agent, check=NEVER, watch=NEVER):
        monkeypatch.setattr(waiter, "_CHECK_SECONDS", check)
        monkeypatch.setattr(waiter, "_WATCH_SECONDS", watch)
        future = pool.submit(run, process.token_of(agent.pid))
        pauses.get(timeout=20)
        return future

    monkeypatch.setattr(wake_pipes.WakePipe, "wait", noting)
    with ThreadPoolExecutor() as pool:
        yield start
        ended.set()
        wake_pipes.poke(str(box.db), ["s"])


def test_mail_from_the_python_api_wakes_at_once_and_leaves_no_pipe(box, store, asleep):
    woken = asleep(arrive(box, store, "s"))
    assert len(pipes(box)) == 1
    send(store)
    assert woken.result(20)
    assert pipes(box) == []


def test_the_end_of_the_session_ends_the_sleep(box, store, asleep):
    woken = asleep(arrive(box, store, "s"))
    with store.transaction() as tx:
        tx.presence.remove("s")
    assert not woken.result(20)


def test_going_idle_with_mail_left_over_wakes(box, store, asleep):
    agent = arrive(box, store, "s", state="busy")
    send(store)
    woken = asleep(agent)
    with store.transaction() as tx:
        tx.presence.save(tx.presence.get("s")._replace(state="idle"))
    assert woken.result(20)


def test_the_agents_death_ends_the_sleep(box, store, asleep):
    agent = arrive(box, store, "s")
    woken = asleep(agent, check=SOON)
    agent.kill()
    assert not woken.result(20)


def test_mail_from_a_sender_that_does_not_poke_still_wakes(box, store, asleep):
    woken = asleep(arrive(box, store, "s"), check=SOON)
    pipes(box)[0].unlink()
    send(store)
    assert woken.result(20)


def test_mail_wakes_where_no_pipe_can_be_made(box, store, asleep, monkeypatch):
    def unsupported(*_):
        raise OSError(errno.EPERM, "no named pipes here")

    monkeypatch.setattr(os, "mkfifo", unsupported)
    woken = asleep(arrive(box, store, "s"), check=SOON)
    send(store)
    assert woken.result(20)


def test_mail_that_a_restore_brings_back_wakes(box, store, asleep):
    agent = arrive(box, store, "s")
    mail = send(store)
    back_up(str(box.db), str(box.root / "backup"))
    with store.transaction() as tx:
        tx.inbox.mark_read([mail])
    store.close()
    woken = asleep(agent, check=SOON)
    restore(str(box.db), str(box.root / "backup"))
    assert woken.result(20)


def test_mail_whose_reader_died_wakes(box, store, asleep):
    agent, reader = arrive(box, store, "s"), box.spawn(program=["cat"])
    mail = send(store)
    claim = "UPDATE mail SET claimed_by = ?, claimed_at = ?"
    box.sql(claim, process.token_of(reader.pid), mail.ts)
    woken = asleep(agent, watch=SOON)
    reader.kill()
    assert woken.result(20)


def test_a_debtors_death_is_noticed(box, store, asleep):
    agent, debtor = arrive(box, store, "s"), arrive(box, store, "debtor")
    send(store, "debtor", sender="s", kind="ask")
    woken = asleep(agent, watch=SOON)
    debtor.kill()
    assert woken.result(20)


def test_a_run_that_ends_with_no_write_is_noticed(box, store, asleep):
    agent = arrive(box, store, "s", state="busy")
    send(store)
    woken = asleep(agent, watch=SOON)
    failures.record(str(box.db), MISSED_STOP, "s", OSError("the disk was full"))
    assert woken.result(20)


def test_a_poke_reaches_one_session_and_a_full_pipe_holds_nobody_up(box):
    database = str(box.db)
    with wake_pipes.WakePipe(database, "a") as one, wake_pipes.WakePipe(database, "b") as other:
        wake_pipes.poke(database, ["a"])
        assert [one.wait(0), one.wait(0), other.wait(0)] == [True, False, False]
        for path in pipes(box):
            with open(os.open(path, os.O_WRONLY | os.O_NONBLOCK), "wb", buffering=0) as pipe:
                while pipe.write(bytes(4096)):
                    pass
        wake_pipes.poke(database, ["a"])
        assert one.wait(0)


def test_the_next_waiter_removes_the_pipe_of_a_killed_one_and_nothing_else(box):
    directory = box.db.with_name("state.db.waiters")
    directory.mkdir()
    os.mkfifo(directory / "left")
    (directory / "notes").write_text("kept")
    with wake_pipes.WakePipe(str(box.db), "s"):
        pass
    assert pipes(box) == [directory / "notes"]
