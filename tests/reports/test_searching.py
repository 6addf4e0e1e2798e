"""What search finds, and in which order."""

from datetime import UTC, datetime, timedelta

import pytest

from reviewstate.reports.search import find, find_exactly
from reviewstate.store.repositories.search import Scope

from support import age
from support.sample_history import bring

TEXTS = [
    "call get_token in src/billing/app.py",
    "we get token errors in PROJ-123",
    "PROJ-1234 is about C++ and a->b",
    "Le café est prêt, cafe\u0301 aussi",
    "修改billing模块的数据库连接",
    'NEAR "quoted" OR 100% AND NOT col:on',
    "parseInvoiceTotal sends the invoices",
    "สวัสดีครับ Привет",
]


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        *(("get_token", [0]), ("billing/app.py", [0]), ("token get", [0, 1]), ("proj-123", [1])),
        *(("C++", [2]), ("->", [2]), ("CAFE pret", [3]), ("café", [3]), ("billing", [0, 4])),
        *(("数据库", [4]), ("库", [4]), ("billing模块", [4]), ("NOT OR NEAR", [5]), ('"', [5])),
        *(("100%", [5]), ("col:on", [5]), ("invoice", [6]), ("Total", [6]), ("ครับ", [7])),
        *(("привет", [7]), ('"token errors"', [1]), ("%x", []), ("get*", []), ("(", [])),
    ],
)
def test_search_finds_what_a_person_expects(store, typed, found):
    with store.transaction() as tx:
        for text in TEXTS:
            tx.chat.append("s", text)
    hits = find_exactly(store, typed, Scope(), 20)
    assert sorted(hit.sequence - 1 for hit in hits) == found
    ranked = find(store, typed, Scope(session="s"), 20)
    assert {hit.sequence - 1 for hit in ranked} >= set(found)
    assert bool(ranked) == bool(found)
    assert all(hit.highlights for hit in (*hits, *ranked))


@pytest.mark.parametrize(
    ("stored", "typed"),
    [
        ("sha a96ecb6f00dd1234", "a96ecb6"),
        ("\x1b[31mFAILED\x1b[0m", "failed"),
        ("it doesn\u2019t", "doesn't"),
        ("ο δρόμος", "ΔΡΟΜΟΣ"),  # noqa: RUF001
        ("ΔΡΟΜΟΣ", "δρόμος"),
        ("ещё раз", "еще"),
        ("Łódź, Søren", "lodz soren"),
        ("released v3.2.1", "3.2.1"),
        ("ConnectionTimeoutError", "TimeoutError"),
        ("an HTTPServerError", "server"),
        ("getUserId sha256Sum parseHTTPResponse", "id sum http"),
        ("\x1b[31merror\x1b[0m[E0308] in \x1b[1msrc/a.rs\x1b[0m:10", "error[E0308] src/a.rs:10"),
        ("テ\u3099ータ.csv", "データ.csv"),
    ],
)
def test_search_finds_other_spellings_beside_the_exact_one(store, stored, typed):
    with store.transaction() as tx:
        for text in (stored, typed):
            tx.chat.append("s", text)
    assert len(find(store, typed, Scope(), 20)) == 2


@pytest.mark.parametrize(
    ("typed", "inside_words", "shown"),
    [
        ("überweis", True, ["the Überweis"]),
        ("afe", True, ["or café"]),
        ("PAY-123", False, []),
        ("PAY-123", True, ["afé PAY-123"]),
        ("app", False, ["the app"]),
        ("OPS-991", False, ["ned OPS-991"]),
        ("risky", False, [" is risky"]),
    ],
)
def test_search_highlights_the_right_place(store, typed, inside_words, shown):
    with store.transaction() as tx:
        for text in ("the Überweisung", "for café PAY-1234", f"application {'x ' * 200}the app"):
            tx.chat.append("s", text)
        tx.chat.append("s", kind="event", event={"type": "opened", "tickets": ["OPS-991"]})
        tx.chat.append("s", "Done", kind="agent", handoff={"kind": "review", "reason": "is risky"})
    hits = find_exactly(store, typed, Scope(), 20, inside_words)
    assert [hit.snippet[start - 4 : end] for hit in hits for start, end in hit.highlights] == shown


def test_search_filters(box):
    def found(*flags):
        return {hit["session"] for hit in box.json("search", "walrus", *flags)}

    box.commit({"sub/x": ""})
    box.git("worktree", "add", "-q", box.root / "tree")
    box.git("clone", "-q", box.repo, box.root / "other/repo")
    for name, place in (("sub", "repo/sub"), ("tree", "tree"), ("twin", "other/repo")):
        box.run("chat", "append", "--session", name, "a walrus", cwd=box.root / place)
    age(box, 3)
    box.run("session", "update", "twin", "--driver", "codex")
    box.run("mail", "send", "--from", "twin", "--to", "user", "walrus mail")
    box.run("chat", "append", "--session", "apart", "--kind=agent", "a walrus", cwd=box.home)
    assert found("--project", ".") == {"sub", "tree", "twin", "user"}
    assert found("--session", "twin") == found("--host", "codex") == {"twin", "user"}
    assert found("--kind", "mail") == found("--since", "1d") - {"apart"} == {"user"}
    assert found("--until", "1d") == found("--kind", "user") == {"sub", "tree", "twin"}


def test_a_match_is_marked_without_colour_in_a_pipe(box):
    box.run("chat", "append", "--session", "s", "a walrus")
    assert "a «walrus»" in box.run("search", "walrus").stdout


def test_imported_history_does_not_crowd_out_today(box):
    box.run("chat", "append", "--session", "live", "deploy today")
    old = box.agent()
    for _ in range(30):
        old.log("user", "deploy", timestamp="2020-01-01T00:00:00Z")
    bring(box, "claude", old.transcript)
    assert [hit["session"] for hit in box.json("search", "deploy", "--exact", "--limit", 2)] == [
        "live",
        old.id,
    ]
    assert (
        len(box.json("search", "deploy", "--exact", "--until", "2020-01-01", "--limit", 99)) == 30
    )


def test_a_date_is_a_day_of_the_local_time_zone(box):
    box.run("chat", "append", "--session", "s", "needle")
    ((stored,),) = box.sql("SELECT at FROM chat")
    for hours in (-11, 13):  # one of these is always on another date than UTC
        day = datetime.fromtimestamp(stored / 1000, UTC) + timedelta(hours=hours)
        zone = {"TZ": f"ZONE{-hours:+}"}
        that_day = ("--since", day.date(), "--until", day.date())
        assert box.json("search", "needle", *that_day, env=zone, process=True)


@pytest.mark.parametrize("command", [("search", "walrus"), ("session", "list")])
def test_a_filter_names_a_real_project_or_host(box, command):
    box.commit()
    shop = box.root / "shop"
    shop.mkdir()
    box.run("chat", "append", "--session", "here", "walrus")
    box.run("chat", "append", "--session", "there", "walrus", cwd=shop)
    box.run("session", "update", "there", "--driver", "my-script")

    def found(*options):
        return [each.get("session", each.get("id")) for each in box.json(*command, *options)]

    assert found("--project", "shop") == found("--host", "my-script") == ["there"]
    assert found("--host", "codex") == []
    assert "repo, shop" in box.run(*command, "--project", "shpo", code=64).stderr
    assert "claude" in box.run(*command, "--host", "cluade", code=64).stderr
    shop.rmdir()
    assert found("--project", shop) == ["there"]
    (box.repo / "shop").mkdir()
    assert "could be" in box.run(*command, "--project", "shop", code=64).stderr
