"""A subagent is a session of its own, which shares its parent's fate."""

import pytest
from transcripts import AT, ID, OTHER, bring, chat, claude, codex, hook, lines, record, said, user

import reviewstate
from reviewstate.hooks.call import DEADLINES, Deadlines
from reviewstate.hooks.handle import handle
from reviewstate.hosts import load_host
from reviewstate.hosts.events import EventKind
from reviewstate.store import failures

from support import age

CHILD = "agent-a1-0000000a"
GRANDCHILD = "0000000c-0000-4000-8000-000000000003"


def spawned_by(parent):
    return {"subagent": {"thread_spawn": {"parent_thread_id": parent}}}


def gemini(session, text, kind):
    header = {"sessionId": session, "startTime": AT, "kind": kind}
    return [header, {"id": "1", "type": "user", "content": text, "timestamp": AT}]


# The files, with the parent's last as it ends last, and the subagents' ids.
FAMILIES = {
    "claude": (
        {
            f"p/{ID}/subagents/agent-a1.jsonl": claude(user("weed", isSidechain=True)),
            f"p/{ID}.jsonl": claude(user("sow")),
        },
        [CHILD],
    ),
    "codex": (
        {
            f"2026/03/05/rollout-2026-03-05T02-00-00-{GRANDCHILD}.jsonl": codex(
                said("user", "weed"), session=GRANDCHILD, source=spawned_by(OTHER)
            ),
            f"2026/03/05/rollout-2026-03-05T01-00-00-{OTHER}.jsonl": codex(
                said("user", "weed"), session=OTHER, source=spawned_by(ID)
            ),
            f"2026/03/04/rollout-2026-03-04T05-00-00-{ID}.jsonl": codex(said("user", "sow")),
        },
        [OTHER, GRANDCHILD],
    ),
    "gemini": (
        {
            f"p/chats/{ID}/{OTHER}.jsonl": gemini(OTHER, "weed", "subagent"),
            "p/chats/session-1.jsonl": gemini(ID, "sow", "main"),
        },
        [OTHER],
    ),
}


def write(box, host):
    """Write a family's files, and return the parent's."""
    files, _ = FAMILIES[host]
    return [box.write(name, lines(rows)) for name, rows in files.items()][-1]


@pytest.mark.parametrize("by_hook", [True, False])
@pytest.mark.parametrize("host", FAMILIES)
def test_subagents_come_in_under_the_top_level_session(box, store, host, by_hook):
    path = write(box, host)
    if by_hook:
        hook(box, host, path)
    else:
        bring(store, host, box.repo)
    assert chat(store) == [("user", "sow")]
    for child in FAMILIES[host][1]:
        assert record(store, child).parent == ID
        assert chat(store, child) == [("user", "weed")]
    assert bring(store, host, box.repo).added == 0


def test_with_no_time_one_subagent_is_stored_and_the_end_reports_the_rest(box, store, monkeypatch):
    monkeypatch.setitem(DEADLINES, EventKind.END, Deadlines(subagents=0))
    path = write(box, "codex")
    host = load_host("codex")
    payload = {"hook_event_name": "SessionEnd", "session_id": ID, "transcript_path": str(path)}
    event = host.events.parse(payload | {"cwd": str(box.repo)})
    handle(host, event, str(box.db), str(box.config), write=lambda _: None)
    assert chat(store, OTHER) == [("user", "weed")]
    assert record(store, GRANDCHILD) is None
    [failure] = failures.since(str(box.db), 0)
    assert "run `reviewstate import`" in failure.error


def test_a_subagent_is_found_by_search_but_is_not_last_and_gets_no_mail(box, store):
    hook(box, "claude", write(box, "claude"))
    assert [hit["session"] for hit in box.json("search", "weed")] == [CHILD]
    with store.transaction() as tx:
        tx.sessions.touch(CHILD)
        assert tx.sessions.latest_in(tx.sessions.find(CHILD).project) == ID
        for address in (CHILD, CHILD[:10]):
            with pytest.raises(reviewstate.InputError):
                tx.mail.recipient(address)


@pytest.mark.parametrize("was_stored", [True, False])
def test_a_purged_parent_takes_its_subagents_for_good(box, store, was_stored):
    path = write(box, "claude")
    bring(store, "claude", box.repo if was_stored else path)
    box.run("session", "delete", ID, "--purge")
    bring(store, "claude", box.repo)
    hook(box, "claude", path)
    assert record(store, CHILD) is None


def test_subagents_are_deleted_and_pruned_with_their_parent(box, store):
    write(box, "claude")
    bring(store, "claude", box.repo)
    box.run("session", "archive", ID)
    age(box, 400)
    assert box.json("prune")["sessions"] == 0
    box.run("session", "delete", ID)
    assert record(store, CHILD).state == "deleted"
    age(box, 400)
    assert box.json("prune", "--dry-run")["sessions"] == 2
    assert box.json("prune")["sessions"] == 2
    assert box.sql("SELECT * FROM v_chat") == []


def test_the_subagent_of_an_excluded_session_stays_out_wherever_it_worked(box, store):
    box.config.write_text('[hooks]\nexclude = ["/private"]')
    box.write(write(box, "claude"), lines(claude(user("sow", cwd="/private"))))
    assert bring(store, "claude", box.repo).sessions == 0


def test_the_export_of_a_session_has_its_subagents(box, store):
    hook(box, "claude", write(box, "claude"))
    other = ("--db", box.root / "other.db")
    box.run(*other, "import", "--from", "export", stdin=box.run("export", ID).stdout)
    assert [hit["session"] for hit in box.json(*other, "search", "weed")] == [CHILD]
