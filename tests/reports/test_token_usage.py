"""Each response's tokens count once, for the right session and day, at the right price."""

import json
import time
from datetime import UTC, datetime

import genai_prices
import pytest

from reviewstate.config.load import load_config
from reviewstate.hosts import load_host
from reviewstate.model.transcripts import Tokens, Usage
from reviewstate.reports.usage import estimate
from reviewstate.transcripts.capture import catch_up, store_batch
from reviewstate.util.times import parse_time

from support import CHECKOUT

SAMPLES = CHECKOUT / "tests/data/samples"
AT = "2026-03-01T23:30:00Z"
LATER = "2026-03-05T10:00:00Z"


def uuid7(moment):
    return f"01a2ac68-{moment:04x}-7000-8000-000000000000"


ROOT, FORK, GRANDCHILD = uuid7(10), uuid7(20), uuid7(30)


def claude(message_id, output, model="claude-sonnet-4-5", **fields):
    usage = {
        "input_tokens": 3,
        "cache_read_input_tokens": 100,
        "cache_creation_input_tokens": 20,
        "output_tokens": output,
    }
    message = {"id": message_id, "model": model, "content": [], "usage": usage}
    return {"type": "assistant", "timestamp": AT, "message": message, **fields}


def codex(kind, payload, at=AT):
    return {"type": kind, "timestamp": at, "payload": payload}


def meta(thread, **fields):
    return codex("session_meta", {"id": thread, **fields})


def turn(moment):
    return codex("turn_context", {"turn_id": uuid7(moment), "model": "gpt-5"})


def counts(responses):
    return {
        "input_tokens": 100 * responses,
        "cached_input_tokens": 60 * responses,
        "output_tokens": 10 * responses,
        "reasoning_output_tokens": 4 * responses,
    }


def event(total, last=1, at=AT):
    info = {"total_token_usage": counts(total), "last_token_usage": last and counts(last)}
    return codex("event_msg", {"type": "token_count", "info": info}, at)


def record(total):
    return codex("token_usage_record", {"usage": counts(1), "thread_token_usage": counts(total)})


def gemini(message_id, **tokens):
    return {"id": message_id, "timestamp": AT, "type": "gemini", "model": "g", "tokens": tokens}


def responses(number):
    return Tokens(40 * number, 60 * number, 0, 10 * number)


def add_session(tx, session_id, **fields):
    tx.sessions.save(tx.sessions.create(id=session_id)._replace(**fields))


@pytest.fixture(params=["whole", "in pieces"])
def read(request, box, store):
    """Reads rows as hooks do, then all of them again from a copy, and returns the session's sum."""
    config = load_config()

    def take_in(host, session_id, path):
        batch = catch_up(store, config, session_id, load_host(host), str(path), seconds=60)
        with store.transaction() as tx:
            store_batch(tx, session_id, batch)
            return tx.usage.of_session(session_id)

    def read(host, session_id, rows):
        with store.transaction() as tx:
            add_session(tx, session_id)
        path = box.root / f"{session_id}.jsonl"
        text = ""
        for row in rows:
            for piece in (json.dumps(row), "\n"):
                text += piece
                if request.param == "in pieces":
                    path.write_text(text)
                    take_in(host, session_id, path)
        path.write_text(text)
        first = take_in(host, session_id, path)
        assert take_in(host, session_id, path.rename(path.with_suffix(".copy.jsonl"))) == first
        return first

    return read


def test_claude_counts_the_highest_row_of_each_response(read):
    rows = [claude("a", 1), claude("a", 50), claude("a", 7), claude("b", 9, model="<synthetic>")]
    assert read("claude", "one", rows) == Tokens(3, 100, 20, 50)


def test_a_claude_fork_that_is_read_first_gives_up_what_it_copied(read, store):
    copied = claude("a", 5, sessionId="fork", requestSessionId="one")
    read("claude", "fork", [copied, claude("b", 7)])
    assert read("claude", "one", [claude("a", 5)]).output_tokens == 5
    with store.read() as tx:
        assert tx.usage.of_session("fork").output_tokens == 7


def test_damaged_counts_are_left_out(read):
    rows = [claude(str(n), bad) for n, bad in enumerate([-1, 2**62, "x", None, [1], True])]
    assert read("claude", "one", rows) == Tokens(18, 600, 120, 0)


def test_codex_counts_each_response_once_in_any_form(read):
    no_info = codex("event_msg", {"type": "token_count", "info": None})
    cases = [
        [no_info, event(1), event(1), no_info, event(2)],
        [event(1, last=None), event(2, last=None), event(2, last=None)],
        [record(1), record(2)],
        [record(1), event(1), event(1), record(2), event(2)],
        [event(1), record(1), event(2), record(2)],
        [record(1), event(8), record(2), event(9)],
        [event(5), event(1)],
    ]
    for number, rows in enumerate(cases):
        thread = f"thread-{number}"
        assert read("codex", thread, [meta(thread), turn(11), *rows]) == responses(2), number


@pytest.mark.parametrize("order", [1, -1])
def test_codex_forks_and_subagents_count_only_their_own(read, store, order):
    spawned = {"subagent": {"thread_spawn": {"parent_thread_id": FORK}}}
    root = [meta(ROOT), turn(11), record(1), event(1), turn(25), record(2), event(2)]
    replay = [meta(FORK, forked_from_id=ROOT), meta(ROOT), turn(11), event(1, at=LATER), turn(21)]
    child = [meta(GRANDCHILD, source=spawned), *replay, event(2, at=LATER), turn(31), event(3)]
    for thread, rows in [(ROOT, root), (FORK, [*replay, event(2)]), (GRANDCHILD, child)][::order]:
        read("codex", thread, rows)
    with store.read() as tx:
        found = [tx.usage.of_session(thread) for thread in (ROOT, FORK, GRANDCHILD)]
        assert found == [responses(2), responses(1), responses(1)]
        assert {(each.at, each.model) for each in tx.usage.since(0)} == {(parse_time(AT), "gpt-5")}


def test_a_codex_replay_without_turn_ids_counts_nothing(read):
    read("codex", "one", [meta("one"), event(1), event(2)])
    fork = [meta("two", forked_from_id="one"), event(1, at=LATER), event(2, at=LATER), event(3)]
    assert read("codex", "two", fork) == responses(1)


def test_the_last_version_of_a_gemini_message_wins(read):
    for name in ("one", "two"):
        rows = [
            {"sessionId": name, "projectHash": "0"},
            gemini("a", input=100, output=9),
            gemini("a", input=100, cached=80, output=5, thoughts=2, tool=1),
        ]
        assert read("gemini", name, rows) == Tokens(21, 80, 0, 7)


def test_the_samples_add_up_to_what_the_mock_model_reported(box):
    for host in ("claude", "codex", "gemini"):
        box.run("import", "--from", host, str(SAMPLES / host))
    rows = box.json("usage", "--by", "model")
    found = {row["key"]: (row["input_tokens"], row["output_tokens"]) for row in rows}
    assert found == {
        "claude-opus-5-6": (100, 50),
        "gpt-5.5": (60, 30),
        "gemini-2.5-pro": (37534, 45),
    }


@pytest.mark.parametrize("model", ["claude-sonnet-4-5", "gpt-5", "gemini-2.5-pro", "o3"])
def test_the_estimate_is_the_price_librarys_in_every_tier_and_year(model):
    for size in (1000, 198_000, 198_001, 900_000):
        for moment in (datetime(2025, 5, 1, tzinfo=UTC), datetime(2026, 9, 1, tzinfo=UTC)):
            usage = genai_prices.Usage(
                input_tokens=size + 2000,
                cache_read_tokens=size,
                cache_write_tokens=1500,
                output_tokens=700,
            )
            price = genai_prices.calc_price(usage, model, genai_request_timestamp=moment)
            cost = estimate(model, int(moment.timestamp()) * 1000, Tokens(500, size, 1500, 700))
            assert cost == pytest.approx(float(price.total_price))


def test_a_model_has_a_price_under_its_name_on_bedrock():
    name = "global.anthropic.claude-sonnet-4-5-20250929-v1:0"
    assert estimate(name, parse_time(AT), Tokens(100_000)) == pytest.approx(0.3)


@pytest.fixture
def in_tokyo(box, monkeypatch):
    box.env["TZ"] = "JST-9"
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        yield
    time.tzset()


def test_totals_by_each_key(box, store, in_tokyo):
    with store.transaction() as tx:
        add_session(tx, "main", project="/shop")
        add_session(tx, "child", parent="main")
        add_session(tx, "grandchild", parent="child")
        add_session(tx, "orphan", parent="gone")
        for name in ("main", "grandchild"):
            tx.usage.add(name, [Usage(name, parse_time(AT), "gemini-2.5-pro", Tokens(160_000))])
        tx.usage.add("orphan", [Usage("c", parse_time(LATER), "home-made", Tokens(7))])
        assert tx.usage.of_session("main") == Tokens(320_000)

    def totals(*options):
        rows = box.json("usage", *options)
        return [(row["key"], row["input_tokens"], row["cost_usd"]) for row in rows]

    # Priced together, the two responses would reach the dearer tier.
    assert totals() == [("2026-03-02", 320_000, 0.4), ("2026-03-05", 7, None)]
    assert totals("--by", "session") == [("main", 320_000, 0.4), ("orphan", 7, None)]
    assert totals("--by", "project") == [("/shop", 320_000, 0.4), ("unknown", 7, None)]
    assert totals("--by", "model", "--since", "2026-03-03") == [("home-made", 7, None)]
    assert totals("--since", "2026-03-02") == totals()
    last_line = box.run("usage").stdout.splitlines()[-1]
    assert last_line.split() == ["total", "320007", "0", "0", "0", ">$0.40"]
    assert "choose from" in box.run("usage", "--by", "week", code=64).stderr
