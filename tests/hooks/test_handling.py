"""Events that are not handled, or not at once."""

import sqlite3
from contextlib import closing

from reviewstate.hooks.events import HANDLERS
from reviewstate.hosts.events import EventKind

from support import spoken


def test_every_kind_of_event_has_a_handler():
    assert set(HANDLERS) == set(EventKind)


def test_a_locked_database_is_reported_and_caught_up_with(box):
    agent = box.agent().start()
    agent.prompt("one")
    with closing(sqlite3.connect(box.db, isolation_level=None)) as shell:
        shell.execute("BEGIN IMMEDIATE")
        assert "busy" in agent.stop("two")["systemMessage"]
        assert agent.hook("end") == {}
    agent.prompt("three")
    assert spoken(box, agent.id) == [("user", "one"), ("agent", "two")]
    assert "busy" in box.run("doctor", code=1).stdout


def test_a_reviewers_own_hooks_do_nothing(fresh):
    fresh.agent().hook("start", env={"REVIEWSTATE_REVIEWER": "1"})
    assert not fresh.db.parent.exists()


def test_another_programs_event_does_nothing(fresh):
    fresh.agent().hook("start", cursor_version="1")
    assert not fresh.db.parent.exists()


def test_an_event_in_an_excluded_directory_does_nothing(fresh):
    fresh.config.write_text(f'[hooks]\nexclude = ["{fresh.repo}"]')
    inner = fresh.write("inner/file", "").parent
    assert fresh.agent(cwd=inner).hook("start") == {}
    assert not fresh.db.parent.exists()
