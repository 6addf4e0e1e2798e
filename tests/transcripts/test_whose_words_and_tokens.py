"""Words that only look like the person's, and tokens that are easy to miss."""

import json

import pytest

AT = "2026-03-04T05:06:07.000Z"
PARENT = "019cb73e-1000-7000-8000-000000000001"
CHILD = "019cb73f-9000-7000-8000-000000000002"


def take(box, host, rows, name=PARENT):
    path = box.root / host / f"{name}.jsonl"
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps({"timestamp": AT} | row) + "\n" for row in rows))
    box.run("import", "--from", host, path)


def typed(box, session=PARENT):
    return [each["text"] for each in box.json("chat", "show", session) if each["kind"] == "user"]


def codex(kind, **payload):
    return {"type": kind, "payload": payload}


def codex_prompt(text):
    content = [{"type": "input_text", "text": text}]
    return codex("response_item", type="message", role="user", content=content)


def claude(kind, content, **message):
    return {"type": kind, "sessionId": PARENT, "message": {"content": content, **message}}


def usage(box):
    return {row["key"]: row for row in box.json("usage", "--by", "model")}


def test_a_codex_subagent_does_not_repeat_its_parent(box):
    turn = codex("event_msg", type="task_started", turn_id=PARENT.replace("-1000", "-2000"))
    parents = [codex("session_meta", id=PARENT), turn, codex_prompt("Audit it")]
    source = {"subagent": {"thread_spawn": {"parent_thread_id": PARENT}}}
    own_turn = codex("event_msg", type="task_started", turn_id=CHILD.replace("-9000", "-9100"))
    take(box, "codex", parents)
    header = codex("session_meta", id=CHILD, source=source)
    take(box, "codex", [header, *parents, own_turn, codex_prompt("Only the tests")], CHILD)
    assert typed(box, CHILD) == ["Only the tests"]


def test_a_codex_review_is_kept_but_not_as_a_prompt_and_a_rollback_is_no_instruction(box):
    review = codex_prompt("<user_action><results>Rounded twice.</results></user_action>")
    back = codex("event_msg", type="thread_rolled_back", num_turns=1)
    prompts = map(codex_prompt, ("Add rounding", "Use floats"))
    take(box, "codex", [codex("session_meta", id=PARENT), *prompts, back, review])
    assert typed(box) == ["Add rounding", "Use floats"]
    assert box.json("search", "twice")[0]["kind"] == "system"
    assert "floats" not in box.run("session", "brief", PARENT).stdout


@pytest.mark.parametrize(
    ("parent", "kept", "left"), [("c", "files", "Redis"), ("b", "Redis", "files")]
)
def test_only_the_branch_that_pi_is_on_is_in_the_brief(box, parent, kept, left):
    tree = [
        ("a", None, "Plan"),
        ("b", "a", "Use Redis"),
        ("c", "a", "Use files"),
        ("d", parent, "Go"),
    ]
    rows = [
        {
            "type": "message",
            "id": own,
            "parentId": above,
            "message": {"role": "user", "content": text},
        }
        for own, above, text in tree
    ]
    take(box, "pi", [{"type": "session", "id": PARENT}, *rows])
    brief = box.run("session", "brief", PARENT).stdout
    assert (kept in brief, left in brief) == (True, False)


def test_a_prompt_from_claudes_queue_comes_before_later_ones(box):
    queued = {"type": "queue-operation", "sessionId": PARENT}
    rows = [
        claude("user", "First"),
        queued | {"operation": "enqueue", "content": "Second"},
        queued | {"operation": "remove"},
        claude("user", "Third"),
        claude("assistant", "Done."),
    ]
    take(box, "claude", rows)
    assert typed(box) == ["First", "Second", "Third"]


def test_one_hour_cache_writes_and_advisors(box):
    advisor = {"type": "advisor_message", "model": "claude-haiku-4-5", "input_tokens": 90}
    counts = {
        "cache_creation_input_tokens": 100_000,
        "cache_creation": {"ephemeral_1h_input_tokens": 80_000},
        "iterations": [{"type": "message"}, advisor],
    }
    row = claude("assistant", "ok", id="m" * 20, model="claude-opus-4-7", usage=counts)
    take(box, "claude", [row | {"gitBranch": "topic", "cwd": str(box.repo)}])
    assert usage(box)["claude-opus-4-7"]["cost_usd"] == pytest.approx(0.8 + 0.125)
    assert usage(box)["claude-haiku-4-5"]["input_tokens"] == 90
    assert box.sql("SELECT sum(cache_write_1h_tokens) FROM v_usage") == [(80_000,)]
    assert [each["key"] for each in box.json("usage", "--by", "branch")] == ["topic"]
    assert [each["key"] for each in box.json("usage", "--by=host", "--project=.")] == ["claude"]
    assert box.json("usage", "--until", "2026-03-01") == []


@pytest.mark.parametrize(("second", "reports"), [(900, False), (1600, False), (1600, True)])
def test_copilots_totals_count_once_whether_or_not_they_start_again(box, second, reports):
    events = [("session.start", {"sessionId": PARENT}), ("user.message", {"content": "Go"})]
    for output, total in ((700, 700), (900, second)):
        events.append(("assistant.message", {"content": "Done.", "outputTokens": output}))
        if reports:
            counts = {"model": "gpt-5.4", "outputTokens": output}
            events.append(("session.usage_record", {"usage": counts}))
        metrics = {"gpt-5.4": {"usage": {"outputTokens": total}}}
        events.append(("session.shutdown", {"modelMetrics": metrics}))
    rows = [{"type": kind, "data": data, "id": f"e{n}"} for n, (kind, data) in enumerate(events)]
    take(box, "copilot", rows)
    assert usage(box)["gpt-5.4"]["output_tokens"] == 1600


def test_a_model_through_a_gateway_has_a_price(box):
    message = {
        "role": "assistant",
        "model": "anthropic/claude-sonnet-4.5",
        "usage": {"input": 1000},
    }
    take(box, "pi", [{"type": "session", "id": PARENT}, {"id": "a", "message": message}])
    assert usage(box)["anthropic/claude-sonnet-4.5"]["cost_usd"] == pytest.approx(0.003)
