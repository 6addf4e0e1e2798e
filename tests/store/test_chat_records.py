"""Transcript entries."""

import json


def test_chat_entries_are_numbered_and_can_be_followed(box):
    box.run("chat", "append", "--session", "s", "-", stdin="two\nlines\n")
    entry = box.json(
        "chat",
        "append",
        "--kind",
        "event",
        "--event",
        '{"type": "x"}',
        env={"REVIEWSTATE_SESSION": "s"},
    )
    assert entry["sequence"] == 2
    assert entry["event"] == {"type": "x"}
    box.run("chat", "append", "--session", "s", "--kind", "shout", "x", code=64)
    assert [e["text"] for e in box.json("chat", "show", "--session", "s", "--limit", 1)] == [
        "two\nlines"
    ]
    follower = box.spawn("chat", "show", "--session", "s", "--after", 1, "--follow", "--json")
    assert json.loads(follower.stdout.readline())["sequence"] == 2
    box.run("chat", "append", "--session", "s", "later")
    assert json.loads(follower.stdout.readline())["text"] == "later"


def test_chat_takes_an_event_from_stdin(box):
    entry = box.json("chat", "append", "--session", "s", "--event", "-", stdin='{"type": "x"}')
    assert entry["event"] == {"type": "x"}
