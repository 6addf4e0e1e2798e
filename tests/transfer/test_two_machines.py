"""One session that went on in two stores, which exchange their exports."""

import json

import pytest

EDITS = "SELECT prompt, path FROM v_turns JOIN v_edits USING (session, turn) ORDER BY 1, 2"
DESKTOP = ()


def edits_of(*names):
    return [(f"{name} ask", f"{name}.py") for name in names]


def begin_work(box, name):
    agent = box.agent(session="s").start()
    agent.prompt(f"{name} ask")
    return agent


def finish_work(agent, name):
    agent.write(f"{name}.py", f"{name}_value = compute()\n")
    agent.stop()
    agent.hook("end")
    agent.box.commit()


def work(box, name):
    agent = begin_work(box, name)
    finish_work(agent, name)
    return agent


def send(box, source, target, code=0):
    exported = box.run(*source, "export", "--exact").stdout
    return box.run(*target, "import", "--from", "export", stdin=exported, code=code)


def rows(box, database, query):
    return [tuple(row.values()) for row in box.json(*database, "sql", query)]


@pytest.fixture
def laptop(box, other):
    """The second store. It shares turn 1, and each has a turn 2 of its own."""
    box.commit({"app.py": "x = 1\n"})
    work(box, "first")
    send(box, DESKTOP, other)
    work(box, "desktop")
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(box.env, "REVIEWSTATE_DB", str(other[1]))
        work(box, "laptop")
    return other


def test_both_keep_the_turns_of_both_however_often_they_travel(box, laptop):
    for _ in range(2):
        send(box, laptop, DESKTOP)
        send(box, DESKTOP, laptop)
    for database in (DESKTOP, laptop):
        assert rows(box, database, EDITS) == edits_of("desktop", "first", "laptop")
    assert box.sql("SELECT turn FROM v_turns ORDER BY 1") == [(1,), (2,), (3,)]
    assert "laptop ask" in box.run("blame", "laptop.py").stdout
    first_entries = "SELECT prompt = text FROM turns t JOIN chat c ON c.sequence = t.sequence + 1"
    assert box.sql(first_entries) == [(1,)] * 3


def test_no_turn_comes_in_behind_one_that_is_under_way(box, laptop):
    agent = begin_work(box, "live")
    assert "import again once it has stopped" in send(box, laptop, DESKTOP, code=1).stderr
    finish_work(agent, "live")
    send(box, laptop, DESKTOP)
    assert box.sql(EDITS) == edits_of("desktop", "first", "laptop", "live")


@pytest.mark.parametrize("damage", [{"prompt": None}, {"number": "two"}])
def test_the_edits_of_a_damaged_turn_wait_for_a_sound_export(box, laptop, damage):
    lines = []
    for record in box.json(*laptop, "export", "--exact"):
        is_hit = record["type"] == "turns" and record["number"] == 2
        lines.append(json.dumps(record | damage if is_hit else record))
    box.run("import", "--from", "export", stdin="\n".join(lines) + "\n", code=1)
    assert box.sql(EDITS) == edits_of("desktop", "first")
    send(box, laptop, DESKTOP)
    assert box.sql(EDITS) == edits_of("desktop", "first", "laptop")


def test_a_turn_is_one_whether_a_hook_or_its_transcript_told_of_it(box, other):
    box.commit({"app.py": "x = 1\n"})
    first = work(box, "first")
    box.run("session", "undo", "s")
    second = work(box, "second")
    for agent in (first, second):
        box.run(*other, "import", "--from", "claude", agent.transcript)
    send(box, other, DESKTOP)
    send(box, DESKTOP, other)
    for database in (DESKTOP, other):
        prompts = rows(box, database, "SELECT prompt FROM v_turns ORDER BY 1")
        assert prompts == [("Undo of turn 1",), ("first ask",), ("second ask",)]
