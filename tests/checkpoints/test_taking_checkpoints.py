"""Taking checkpoints, and which of them are kept."""

import random
from pathlib import Path

import pytest
from checkpoint_support import restore_checkpoint, take_checkpoint

from reviewstate.checkpoints.drafts.modules import create_with_modules

S = ("--session", "s")


def test_checkpoints_share_their_content(box, store):
    generator = random.Random(1)
    for n in range(600):
        box.write(f"m/{n}", generator.randbytes(1500).hex())
    draft = Path(create_with_modules(store, "s", {}, [("m", str(box.repo / "m"))]).cwd, "modules/m")
    pages = box.sql("PRAGMA page_count")[0][0]
    for n in range(25):
        (draft / str(n)).write_text(generator.randbytes(1500).hex())
        take_checkpoint(store, "s", str(n), None)
    assert box.sql("PRAGMA page_count")[0][0] < 1.2 * pages


def test_the_limit_spares_the_first_and_the_one_being_restored(box, store, draft):
    for n in range(25):
        (draft / str(n)).write_text("x")
        take_checkpoint(store, "s", "on request", None)
    restore_checkpoint(store, "s", 3, force=False)
    assert [c["sequence"] for c in box.json("checkpoint", "list", *S)] == [0, *range(3, 27)]


def test_automatic_checkpoints_are_taken_at_the_start_and_after_a_change(box):
    box.commit()
    box.config.write_text("[checkpoints]\nauto = true")
    agent = box.agent(session="s").start()
    agent.stop()
    agent.edit("new.py", "x")
    agent.stop()
    agent.stop()
    assert [c["sequence"] for c in box.json("checkpoint", "list", *S)] == [0, 5]


def test_a_database_inside_the_checkout_is_in_no_checkpoint(repo):
    db = ("--db", repo.repo / "state/s.db")
    for command in (
        "session create --id s",
        "checkpoint create --session s",
        "checkpoint restore 1 --session s",
    ):
        repo.run(*db, *command.split())
    assert len(repo.json(*db, "chat", "show", *S)) == 3


@pytest.fixture
def agent(box):
    """An agent that works in the draft of session `s`, with automatic checkpoints."""
    box.commit({"m/a.py": "a\n"})
    box.config.write_text("[checkpoints]\nauto = true")
    draft = box.json("session", "create", "--id", "s", "--module", "m=m")["modules"][0]["path"]
    return box.agent(cwd=Path(draft)).start()


def test_an_agent_in_a_draft_works_for_its_session_and_project(box, agent):
    agent.edit("a.py", "narwhal\n")
    agent.stop("narwhal work")
    assert [c["label"] for c in box.json("checkpoint", "list", *S)][1:] == ["after a turn"]
    assert [hit["session"] for hit in box.json("search", "narwhal", "--project", ".")] == [agent.id]


def test_an_agent_in_a_draft_is_told_whose_it_is(agent):
    assert "draft of session s" in agent.shell("checkpoint", "create").stderr


def test_an_edited_owner_file_claims_no_other_session(box, agent):
    box.run("session", "create", "--id", "t", "--module", "m")
    box.write(Path(box.json("session", "show", "s")["workspace"], ".session"), "t")
    assert "has no modules" in agent.shell("checkpoint", "create").stderr


def test_labelled_checkpoints_are_never_evicted(box, store, draft):
    for n in range(30):
        take_checkpoint(store, "s", f"step {n}", None)
    labels = [checkpoint["label"] for checkpoint in box.json("checkpoint", "list", *S)]
    assert labels[1:] == [f"step {n}" for n in range(30)]
