"""What the person said is stored as theirs, and nothing else is."""

import pytest
from transcripts import (
    ID,
    OTHER,
    agent,
    attached,
    bring,
    chat,
    claude,
    codex,
    hook,
    lines,
    queue,
    record,
    result,
    said,
    user,
)

from reviewstate.config.load import load_config
from reviewstate.hosts import load_host
from reviewstate.model.records import Entry
from reviewstate.model.transcripts import Cursor
from reviewstate.transcripts.capture import catch_up, store_batch
from reviewstate.util.jsonlines import checksum_before

REFUSED = "The user doesn't want to proceed with this tool use. So, the user said:"
ASK = {"type": "tool_use", "id": "t", "name": "AskUserQuestion", "input": {}}
ANSWERED = 'User has answered your questions: "Bed?"="north", "When?"="May". You can now go on.'
SLASH = "<command-message>x</command-message><command-name>/prune</command-name>"
LOCAL = {
    "type": "system",
    "subtype": "local_command",
    "content": "<command-name>/mcp</command-name>",
}
IDE = "# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\nsow\n"
FILES = "sow @a\n--- Content from referenced files ---\nkale\n--- End of content ---"
SOW = ("user", "sow")
DONE = ("agent", "Done.")
QUEUED = claude(
    *(queue("enqueue", "sow"), queue("dequeue"), user("sow")),
    *(queue("enqueue", "in rows"), queue("remove"), agent("Done.")),
    *(queue("enqueue", "thinly"), queue("remove", "thinly"), attached("thinly"), agent("Done.")),
    *(queue("enqueue", "<task-notification>"), queue("remove")),
    *(queue("enqueue", "water"), attached("water"), queue("remove")),
    *(queue("enqueue", "water"), queue("remove")),
    *(queue("enqueue", "forget it"), queue("popAll", "forget it")),
)
FROM_QUEUE = [SOW, ("user", "in rows"), DONE, ("user", "thinly"), DONE, *[("user", "water")] * 2]

# The host, the file, its entries and its title.
CASES = {
    "queued": ("claude", lines(QUEUED), FROM_QUEUE, "sow"),
    "queue lost in a restart": (
        "claude",
        lines(claude(queue("enqueue", "x"), user("sow"), queue("enqueue", "y"), queue("remove"))),
        [SOW, ("user", "y")],
        "sow",
    ),
    "refusal": (
        "claude",
        lines(claude(user("sow"), result(f"{REFUSED}\nnot there", failed=True))),
        [SOW, ("event", REFUSED), ("user", "not there")],
        "sow",
    ),
    "answers": (
        "claude",
        lines(claude(user("sow"), agent([ASK]), result(ANSWERED))),
        [SOW, ("event", "AskUserQuestion"), ("event", ANSWERED), ("user", "north\nMay")],
        "sow",
    ),
    "a file that quotes them": (
        "claude",
        lines(claude(result(ANSWERED), result(f"{REFUSED}\nx"))),
        [("event", ANSWERED), ("event", f"{REFUSED}\nx")],
        "",
    ),
    "hook refusal": (
        "claude",
        lines(claude(user("Operation stopped by hook: frost"), user("sow"))),
        [SOW],
        "sow",
    ),
    "reminder": (
        "claude",
        lines(claude(result("kale\n\n<system-reminder>\nslugs\n</system-reminder>\n"))),
        [("event", "kale")],
        "",
    ),
    "glued records": (
        "claude",
        lines(claude(user("sow"), agent("Done."))).replace("\n", "", 1),
        [SOW, DONE],
        "sow",
    ),
    "renamed": (
        "claude",
        lines(
            claude(
                user("sow"),
                {"type": "custom-title", "customTitle": "beans"},
                {"type": "ai-title", "aiTitle": "Sowing"},
            )
        ),
        [SOW],
        "beans",
    ),
    "the host's title": (
        "claude",
        lines(claude({"type": "ai-title", "aiTitle": "Sowing"}, user("sow"))),
        [SOW],
        "Sowing",
    ),
    "slash command": (
        "claude",
        lines(claude(LOCAL, user(f"{SLASH}<command-args>roses</command-args>"), user("sow"))),
        [("event", "/mcp"), ("event", "/prune roses"), SOW],
        "/prune roses",
    ),
    "plan": (
        "claude",
        lines(claude(user("Implement the following plan:\n\n# Plan: Beds\nDig."))),
        [("user", "Implement the following plan:\n\n# Plan: Beds\nDig.")],
        "Beds",
    ),
    "bare rollout": (
        "codex",
        lines([{"id": ID, "instructions": None}, said("user", "sow"), said("assistant", "Done.")]),
        [SOW, DONE],
        "sow",
    ),
    "editor context": ("codex", lines(codex(said("user", IDE))), [SOW], "sow"),
    "injected": (
        "codex",
        lines(
            codex(
                said("user", "<recommended_plugins>x</recommended_plugins>"),
                said("user", "sow"),
                said("user", "<goal_context>x</goal_context>"),
                said("user", '<codex_internal_context source="goal">x</codex_internal_context>'),
            )
        ),
        [SOW],
        "sow",
    ),
    "rollback": (
        "codex",
        lines(codex(said("user", "sow"), {"type": "thread_rolled_back", "num_turns": 1})),
        [SOW, ("system", "The last turn was taken back.")],
        "sow",
    ),
    "attached files": (
        "gemini",
        lines([{"sessionId": ID, "startTime": ""}, {"id": "1", "type": "user", "content": FILES}]),
        [("user", "sow @a")],
        "sow @a",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_hooks_and_import_store_the_same_right_entries(box, store, case):
    host, text, entries, title = CASES[case]
    path = box.write(f"{ID}.jsonl", text)
    assert bring(store, host, path).told == []
    hook(box, host, path, session="hooked")
    for session in (ID, "hooked"):
        assert chat(store, session) == entries
        assert record(store, session).title == title
    assert bring(store, host, box.write(f"moved/{ID}.jsonl", text)).added == 0


def test_the_queue_read_line_by_line_doubles_nothing_and_leaves_no_text_in_the_cursor(box, store):
    box.run("session", "create", "--id", ID)
    for count in range(len(QUEUED) + 1):
        path = str(box.write(f"{ID}.jsonl", lines(QUEUED[:count])))
        batch = catch_up(store, load_config(), ID, load_host("claude"), path, 10)
        assert "water" not in batch.cursor.memory
        with store.transaction() as tx:
            store_batch(tx, ID, batch)
    assert chat(store) == FROM_QUEUE


def test_a_file_that_begins_with_another_sessions_rows_is_named_as_the_file(box, store):
    box.write(f"p/{OTHER}.jsonl", lines(claude(user("dig"), session=OTHER)))
    box.write(f"p/{ID}.jsonl", lines(claude(user("dig", sessionId=OTHER), user("sow"))))
    assert bring(store, "claude", box.repo / "p").sessions == 2
    assert chat(store, OTHER) == [("user", "dig")]
    assert chat(store) == [("user", "dig"), SOW]


def test_a_file_that_gives_nothing_says_why_and_is_not_counted_as_damaged(box, store):
    box.config.write_text('[hooks]\nexclude = ["/private"]')
    files = {
        "summary": ([{"type": "summary", "summary": "x"}], "bookkeeping"),
        "journal": ([{"type": "started", "agentId": "a"}], "bookkeeping"),
        "empty": ([], "empty"),
        "quiet": (claude({"type": "last-prompt"}), "no conversation"),
        "secret": (claude(user("x", cwd="/private")), "hooks.exclude"),
        "agent-1": (claude(user("x"), session="gone"), "subagent of gone"),
    }
    for name, (rows, reason) in files.items():
        done = bring(store, "claude", box.write(f"{name}.jsonl", lines(rows)))
        assert (done.sessions, done.skipped) == (0, 0)
        [told] = done.told
        assert reason in told.partition(".jsonl: ")[2]


def test_linked_folders_are_followed_once(box, store):
    box.write(f"projects/a/{ID}.jsonl", lines(claude(user("sow"))))
    elsewhere = box.write(f"far/{OTHER}.jsonl", lines(claude(user("dig"), session=OTHER))).parent
    (box.repo / "projects/b").symlink_to(elsewhere)
    (elsewhere / "loop").symlink_to(box.repo / "projects")
    assert bring(store, "claude", box.repo / "projects").sessions == 2


def test_a_compressed_rollout(box, store):
    import zstandard

    text = lines(codex(said("user", "sow"), said("assistant", "Done."), git={"branch": "beds"}))
    packed = zstandard.compress(text[:50].encode()) + zstandard.compress(text[50:].encode())
    path = box.root / "rollout.jsonl.zst"
    for damaged in (packed[:-9], b"not packed"):
        path.write_bytes(damaged)
        assert bring(store, "codex", path).skipped == 1
    path.write_bytes(packed)
    bring(store, "codex", path)
    assert chat(store) == [SOW, DONE]
    assert record(store).branch == "beds"


def test_a_title_set_here_stays_and_the_last_branch_wins(box, store):
    rows = [user("sow", gitBranch="main")]
    bring(store, "claude", box.write(f"{ID}.jsonl", lines(claude(*rows))))
    box.run("session", "update", ID, "--title", "sow")
    rows += [{"type": "custom-title", "customTitle": "beans", "gitBranch": "beds"}]
    bring(store, "claude", box.write(f"{ID}.jsonl", lines(claude(*rows))))
    assert (record(store).title, record(store).branch) == ("sow", "beds")


def test_a_hosts_title_is_redacted(box, store):
    rows = claude(user("sow"), {"type": "ai-title", "aiTitle": "ghp_" + "a1B2" * 9})
    bring(store, "claude", box.write(f"{ID}.jsonl", lines(rows)))
    assert record(store).title == "[redacted GitHub token]"


@pytest.mark.parametrize(("title", "expected"), [("sow", "Sowing"), ("mine", "mine")])
def test_an_import_adds_what_an_earlier_release_missed(box, store, title, expected):
    rows = [*QUEUED, *claude({"type": "ai-title", "aiTitle": "Sowing"})]
    path = box.write(f"{ID}.jsonl", lines(rows))
    # The keys and the cursor that release 26d817c gave this file.
    known = {"u2": SOW, "u5": DONE, "u8": ("user", "thinly"), "u9": DONE, "u13": ("user", "water")}
    size = path.stat().st_size
    with store.transaction() as tx, path.open("rb") as file:
        tx.sessions.create(ID, title=title)
        tx.chat.take_in(ID, [(key, Entry(*entry)) for key, entry in known.items()], True)
        tx.chat.save_cursor(
            ID, str(path), Cursor(size, len(rows), checksum_before(file, size), "{}")
        )
    hook(box, "claude", path)
    assert chat(store) == list(known.values())
    assert [bring(store, "claude", path).added for _ in range(2)] == [2, 0]
    assert chat(store) == [*known.values(), ("user", "in rows"), ("user", "water")]
    assert record(store).title == expected
