"""The faults that doctor finds, and those that it fixes."""

import pytest

from reviewstate.util.times import DAY

from support import tree
from support.damage import APPEND, faults
from support.harness import PYTHON


def test_doctor_finds_without_changing_and_then_fixes(box):
    box.run(*APPEND, "walrus")
    box.run("install", "--host", "claude", "--host", "gemini")
    assert faults(box) == set()
    box.run("--db", box.root / "other.db", "install", "--host", "codex")
    settings = box.home / ".gemini/settings.json"
    settings.write_text(settings.read_text().replace(PYTHON, "/gone/python"))
    settings = box.home / ".claude/settings.json"
    settings.write_text(settings.read_text().replace('"Stop"', '"Stopped"'))
    box.sql("INSERT INTO chat_search (chat_search) VALUES ('delete-all')")
    box.sql("INSERT INTO session_values VALUES ('nobody', 'k', '1')")
    box.db.chmod(0o644)
    box.run("hook", "--host", "claude", stdin="{")
    box.config.write_text(
        '[review]\nreviewers = ["x"]\nblok_cap = 1\n[reviewers.x]\ncommand = ["gone"]'
    )
    lasting = {"codex hooks", "foreign keys", "config", "reviewer x"}
    before = tree(box.home)
    fixable = {
        "claude hooks",
        "gemini hooks",
        "search index",
        "permissions",
        "hook failures",
    }
    assert faults(box) == lasting | fixable
    assert tree(box.home) == before
    assert faults(box, "--fix") == lasting
    assert box.sql("SELECT count(*) FROM chat_search('walrus')") == [(1,)]


@pytest.mark.parametrize("dropped", ["TABLE cache", "VIEW v_chat", "TRIGGER chat_search_insert"])
def test_doctor_names_what_the_schema_lacks(box, dropped):
    box.sql(f"DROP {dropped}")
    (fault,) = (found for found in box.json("doctor", code=1) if found["status"] == "fault")
    assert dropped.split()[1] in fault["detail"]


def test_doctor_sees_that_the_hooks_config_has_moved(box):
    old = box.write(box.root / "old.toml", "")
    box.run("install", "--host", "claude", env={"REVIEWSTATE_CONFIG": str(old)})
    assert "another config" in box.run("doctor", code=1).stdout
    old.rename(box.config)
    assert "their config is gone" in box.run("doctor", code=1).stdout
    box.run("doctor", "--fix")
    assert str(old) not in (box.home / ".claude/settings.json").read_text()


def diagnosis(box, check):
    [found] = (found for found in box.json("doctor", code=None) if found["check"] == check)
    return found


def test_doctor_sees_that_codex_has_hooks_switched_off(box):
    config = box.write(box.home / ".codex/config.toml", "[features]\nhooks = false\n")
    box.run("install", "--host", "codex")
    found = diagnosis(box, "codex hooks")
    assert (found["status"], found["remedy"]) == ("fault", f"Edit {config}.")


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        ('"asyncRewake": true', '"asyncRewake": false', "fault"),
        (" || true", "", "fault"),
        ('"timeout": 60', '"timeout": 6', "fault"),
        ('"timeout": 60', '"timeout": 600', "ok"),
        (" || true", " || true; say-done", "ok"),
    ],
)
def test_doctor_sees_hooks_that_lack_something(box, old, new, status):
    box.run("install", "--host", "claude")
    settings = box.home / ".claude/settings.json"
    settings.write_text(settings.read_text().replace(old, new))
    assert diagnosis(box, "claude hooks")["status"] == status


def test_doctor_sees_that_a_prune_is_long_overdue(box):
    box.config.write_text('[retention]\nsessions = "90d"')
    box.run(*APPEND, "walrus")
    age = "UPDATE sessions SET created_at = created_at - ?1, updated_at = updated_at - ?1"
    box.sql(age, 100 * DAY)
    assert diagnosis(box, "prune")["status"] == "ok"
    box.sql(age, 5 * DAY)
    assert diagnosis(box, "prune")["detail"] == "2 records expired over 14 days ago"
    box.run("prune")
    assert diagnosis(box, "prune")["status"] == "ok"
