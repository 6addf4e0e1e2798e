"""Search by a question: what ranks first, and what must still match exactly."""

import pytest


@pytest.fixture
def say(box, store):
    def say(session, *texts, kind="user"):
        with store.transaction() as tx:
            for text in texts:
                tx.chat.append(session, text, kind=kind)

    return say


def found(box, *args):
    return [hit["session"] for hit in box.json("search", *args)]


def test_a_question_finds_what_was_said_before_tool_output(box, say):
    say("talk", "We keep getting merge conflicts in the lock file.")
    say("aside", "Which file has the logo?")
    say("tools", *["merging lock file conflicting"] * 30, kind="event")
    box.run("session", "update", "talk", "--title", "Lock trouble")
    question = "Why was merging the lock file conflicting?"
    assert found(box, question) == ["talk", "aside", "tools", "tools", "tools"]
    best = box.json("search", question)[0]
    words = [best["snippet"][start:end] for start, end in best["highlights"]]
    assert (best["title"], words) == ("Lock trouble", ["merge", "conflicts", "lock", "file"])
    assert box.run("search", question).stdout.startswith("Lock trouble  talk\n  #1 user")
    assert found(box, question, "--exact") == []


def test_an_identifier_must_be_there_as_it_was_typed(box, say):
    say("other", "The cache of ticket 123 in getUser is stale")
    say("right", "Ticket 12 is about getUsers")
    assert found(box, "the stale cache of ticket 12") == ["right"]
    assert found(box, "where is getUsers stale") == ["right"]
    assert found(box, "stale cache in src/cache.py") == []


def test_a_pasted_error_is_not_crowded_out(box, say):
    for number in range(30):
        say(f"talk-{number}", "The connection is fine")
    say("tools", "connection reset by peer", kind="event")
    assert found(box, "connection reset by peer")[-1] == "tools"


def test_a_rare_word_is_found_behind_thousands_of_common_ones(box, say):
    say("old", "The quokka cache")
    say("new", *["cache"] * 2100)
    assert found(box, "quokka cache")[0] == "old"


def test_one_session_has_three_hits_unless_it_is_the_only_one_asked_for(box, say):
    say("s", *["retry"] * 5)
    say("s", "retry", kind="agent")
    say("s", "retry", kind="event")
    assert len(found(box, "retry")) == 3
    assert len(found(box, "retry", "--session", "s")) == 7
    assert len(found(box, "retry", "--kind", "agent", "--kind", "event")) == 2
