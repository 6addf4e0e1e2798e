"""Who continues after an agent's turn."""

import json

S = ("--session", "s")


def hand_off(box, kind):
    """Hand off, and tell whether the next turn may start unattended."""
    handoff = json.dumps({"kind": kind, "role": "backend", "reason": "next"})
    box.run("chat", "append", *S, "--kind", "agent", "--handoff", handoff, "Done")
    return box.json("session", "show", "s")["next"]["unattended"]


def test_three_turns_may_follow_unattended(box):
    assert [hand_off(box, "continue") for _ in range(4)] == [True, True, True, False]


def test_the_persons_word_closes_a_handoff(box):
    hand_off(box, "continue")
    box.run("chat", "append", *S, "Go on")
    assert box.json("session", "show", "s")["next"] is None


def test_an_approval_waits_for_a_person(box):
    assert not hand_off(box, "approval")
    assert "backend (approval; waits for a person): next" in box.run("session", "show", "s").stdout


def test_a_session_may_turn_unattended_turns_off(box):
    box.run("session", "create", "--id", "s")
    box.run("session", "update", "s", "--no-auto-continue")
    assert not hand_off(box, "continue")


def test_an_unknown_kind_of_handoff_is_refused(box):
    box.run("chat", "append", *S, "--kind", "agent", "--handoff", '{"kind": "x"}', "Done", code=64)
