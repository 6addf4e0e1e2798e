import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from support import SAMPLES, VIEWS, age, spoken, tree

from reviewstate.history.search import search
from reviewstate.store.repositories.search import Scope

SOURCES = {host: host for host in ("claude", "codex", "gemini")}
SOURCES |= {"pi-mail": "pi-session-mail", "flowdular": "flowdular-sessions"}
FLOW, OLD_FLOW = "b72188b3-c293-4cfb-a9f5-08921fdcfe39", "fe427432-30f0-4321-b7c1-f0dd69b21ecf"


def bring(box, source, path=None):
    return box.json("import", "--from", source, path or SAMPLES / SOURCES[source])


@pytest.mark.parametrize(
    ("source", "added", "sessions", "damaged"),
    [
        ("claude", 19, 4, None),
        ("codex", 11, 3, None),
        ("gemini", 13, 3, None),
        ("pi-mail", 6, 2, "001700000000002-cut.json:1"),
        ("flowdular", 5, 2, "chat.jsonl:2"),
    ],
)
def test_every_sample_imports_once_and_stays_purged(box, source, added, sessions, damaged):
    before = tree(SAMPLES)
    first = box.run("import", "--from", source, SAMPLES / SOURCES[source], "--json")
    assert json.loads(first.stdout) == {
        "added": added,
        "sessions": sessions,
        "skipped": int(bool(damaged)),
    }
    assert damaged in first.stderr if damaged else first.stderr == ""
    assert box.sql("SELECT max(updated_at) < '2026-12-25T09:16' FROM v_sessions") == [(1,)]
    box.run("session", "delete", box.json("session", "list")[0]["id"], "--purge")
    again = bring(box, source)
    assert (again["added"], again["sessions"], tree(SAMPLES)) == (0, 0, before)


def test_the_usual_place_original_times_and_retention(box):
    agent = box.agent(session="old")
    agent.log("user", "long ago", timestamp="2020-02-03T04:05:06.789Z")
    box.write(box.home / ".claude/projects/p/old.jsonl", agent.transcript.read_text() + "{cut\n")
    assert box.json("import", "--from", "claude") == {"added": 1, "skipped": 1, "sessions": 1}
    assert box.json("chat", "show", "--session", "old")[0]["at"] == "2020-02-03T04:05:06.789Z"
    assert box.json("prune")["sessions"] == 0
    age(box, 91)
    assert box.json("prune")["sessions"] == 1


def test_a_gemini_session_saved_as_one_document(box):
    messages = [
        {"id": "1", "type": "user", "content": "hi"},
        {"id": "2", "type": "gemini", "content": "ho"},
    ]
    document = json.dumps({"sessionId": "g", "projectHash": "", "messages": messages}, indent=2)
    bring(box, "gemini", box.write("session-1.json", document))
    assert spoken(box, "g") == [("user", "hi"), ("agent", "ho")]


def test_pi_mail_shapes(box):
    bring(box, "pi-mail")
    found = box.sql("SELECT substr(id, 1, 8), kind, hops, read_at IS NULL FROM v_mail")
    assert found == [
        ("old-shap", "request", 0, 1),
        ("new-kind", "message", 0, 1),
        ("9235f8b7", "request", 0, 0),
        ("cbd2fabe", "reply", 1, 0),
        ("bc17b420", "request", 0, 1),
        ("770b253f", "message", 1, 1),
    ]
    assert box.json("mail", "counts", "--session", "11111111") == {
        "unread": 1,
        "read": 1,
        "awaiting": 2,
    }


def test_flowdular_workspaces(box):
    source = Path(shutil.copytree(SAMPLES / "flowdular-sessions", box.root / "flow"))
    record = json.loads((source / FLOW / "session.json").read_text())
    record["attachments"] = [{"id": "7", "name": "a.txt"}, {"id": "../../..", "name": "x"}]
    box.write(source / FLOW / "session.json", json.dumps(record))
    box.write(source / FLOW / "attachments/7-a.txt", "attached")
    with (source / FLOW / "chat.jsonl").open("a") as chat:
        chat.write('{"kind": "user", "text": "same number", "sequence": 4}\n' * 2)
    assert (bring(box, "flowdular", source)["added"], bring(box, "flowdular", source)["added"]) == (
        7,
        0,
    )
    new, old = (box.json("session", "show", name) for name in (FLOW, OLD_FLOW))
    assert (new["owner"]["tenantId"], new["modules"][0]["approved"]) == ("t1", True)
    assert (old["owner"], old["brief"], old["auto_continue"], old["modules"][0]["id"]) == (
        None,
        "",
        True,
        "crm.core",
    )
    assert [a["name"] for a in box.json("attachment", "list", "--session", FLOW)] == ["a.txt"]
    assert "+status: approved" in box.run("module", "diff", "--session", FLOW).stdout
    box.run("checkpoint", "restore", 0, "--session", FLOW)
    assert box.run("module", "diff", "--session", FLOW).stdout == ""


@pytest.fixture
def full(gated):
    """Something of every kind."""
    for source in SOURCES:
        bring(gated, source)
    agent = gated.agent(session="s").start()
    agent.edit("app.py", "BUG\nBUG 2\n")
    agent.stop()
    gated.write(os.fsdecode(b"\xff"), "odd")
    fingerprint = gated.sql("SELECT fingerprint FROM v_findings")[0][0]
    for command in (
        f"ledger dismiss {fingerprint} --reason r",
        "cache put k",
        "session set s k null",
        "checkpoint create --session s",
        "attachment add app.py --session s",
    ):
        gated.run(*command.split())
    return gated


def views(box, *db):
    return {view: box.json(*db, "sql", f"SELECT * FROM {view} ORDER BY 1, 2") for view in VIEWS}


def test_export_then_import_gives_equal_views(full, other):
    exported = full.run("export").stdout
    assert full.json(*other, "import", "--from", "export", stdin=exported)["skipped"] == 0
    assert views(full, *other) == views(full) | {"v_cache": []}
    assert (
        full.json(*other, "import", "--from", "export", "--include-cache", stdin=exported)["added"]
        == 1
    )
    assert views(full, *other) == views(full)
    assert full.run(*other, "export").stdout == exported
    assert full.json("import", "--from", "export", stdin=exported)["added"] == 0


def test_the_export_format_is_the_documented_one(full):
    keys = {
        r["type"]: ", ".join(list(r)[1:])
        for r in map(json.loads, full.run("export").stdout.splitlines())
    }
    manual = (Path(__file__).parents[1] / "docs/export-format.md").read_text()
    assert [
        f"| `{kind}` | {names} |"
        for kind, names in keys.items()
        if f"| `{kind}` | {names} |" not in manual
    ] == []


def test_one_session_merges_into_a_database_with_data(box, other):
    for db, session, text in (((), "s", "here"), ((), "t", "not exported"), (other, "s", "there")):
        box.run(*db, "chat", "append", "--session", session, text)
    box.run("export", "--session", "s", "--output", "s.jsonl")
    assert [
        box.json(*other, "import", "--from", "export", "s.jsonl")["added"] for _ in range(2)
    ] == [1, 0]
    assert [(r["sequence"], r["text"]) for r in views(box, *other)["v_chat"]] == [
        (1, "there"),
        (2, "here"),
    ]


def test_a_damaged_or_hostile_export(box, other):
    bring(box, "flowdular")
    lines = box.run("export", "--session", FLOW).stdout.splitlines()
    hostile = "\n".join(lines[:-1]).replace(
        '"spec/module.yaml", "mode"', '"../../../../../escaped", "mode"'
    )
    done = box.run(*other, "import", "--from", "export", stdin=hostile + '\n{"type": "mail"}')
    assert all(
        cause in done.stderr for cause in ("out of the workspace", "not a valid mail", "cut off")
    )
    assert not list(box.root.rglob("escaped")) and len(views(box, *other)["v_chat"]) == 4
    newer = lines[0].replace("1", "2")
    assert "upgrade" in box.run("import", "--from", "export", stdin=newer, code=64).stderr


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
    hits = search(store, typed, Scope(), 20)
    assert sorted(hit.sequence - 1 for hit in hits) == found
    assert all(hit.highlights for hit in hits)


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
    assert found("--project", ".") == {"sub", "tree"}
    assert found("--session", "twin") == found("--host", "codex") == {"twin", "user"}
    assert found("--kind", "mail") == found("--since", "1d") == {"user"}
    assert found("--until", "1d") == found("--kind", "user") == {"sub", "tree", "twin"}
    assert "a «walrus»" in box.run("search", "walrus").stdout


HOSTILE = "</p></pre><script>document.title = 1</script><img src=x onerror='document.title = 1'>"


@pytest.fixture
def report(gated):
    agent = gated.agent(session="s").start()
    gated.run("mail", "send", "--to", "s", HOSTILE)
    agent.prompt(HOSTILE)
    agent.use(HOSTILE, {}, HOSTILE)
    agent.edit("app.py", f"BUG {HOSTILE}\n")
    agent.stop(HOSTILE)
    gated.run("checkpoint", "create", "--session", "s", "--label", HOSTILE)
    gated.run("report", "--session", "s", "--output", gated.root / "report.html")
    return gated.root / "report.html"


def test_the_report_has_everything_and_escapes_it(gated, report):
    page = report.read_text()
    assert all(
        part in page
        for part in ("Gate: block", "Mail from user", "Checkpoint", "<svg", "&lt;script")
    )
    assert not any(part in page for part in ("<script", "<img", "<link", "http://", "https://"))
    assert (
        "<script"
        not in gated.run("chat", "show", "--session", "s", "--markdown").stdout.split("```")[0]
    )


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_hostile_text_stays_text_in_a_browser(gated, report):
    # Without the content security policy, so that escaping alone is on trial.
    report.write_text(report.read_text().replace("Content-Security-Policy", "x"))
    argv = [shutil.which("chromium"), "--headless", "--disable-gpu", "--no-first-run", "--dump-dom"]
    argv += [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
    ]
    argv += [
        f"--user-data-dir={gated.root}/browser",
        *(["--no-sandbox"] if os.geteuid() == 0 else []),
    ]
    dom = subprocess.run(
        [*argv, report.as_uri()], env=gated.env, capture_output=True, text=True, timeout=90
    ).stdout
    assert "<title>claude-repo-1" in dom and "&lt;script&gt;" in dom
    assert "<script" not in dom and "<img" not in dom


def test_imported_history_does_not_crowd_out_today(box):
    box.run("chat", "append", "--session", "live", "deploy today")
    old = box.agent()
    for _ in range(30):
        old.log("user", "deploy", timestamp="2020-01-01T00:00:00Z")
    bring(box, "claude", old.transcript)
    assert [hit["session"] for hit in box.json("search", "deploy", "--limit", 2)] == [
        "live",
        old.id,
    ]
    assert len(box.json("search", "deploy", "--until", "2020-01-01", "--limit", 99)) == 30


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
    assert len(search(store, typed, Scope(), 20)) == 2


def test_search_inside_words_in_events_and_at_the_right_place(store):
    def shown(typed, inside_words=False):
        hits = search(store, typed, Scope(), 20, inside_words)
        return [hit.snippet[a - 4 : b] for hit in hits for a, b in hit.highlights]

    with store.transaction() as tx:
        for text in ("the Überweisung", "for café PAY-1234", f"application {'x ' * 200}the app"):
            tx.chat.append("s", text)
        tx.chat.append("s", kind="event", event={"type": "opened", "tickets": ["OPS-991"]})
        tx.chat.append("s", "Done", kind="agent", handoff={"kind": "review", "reason": "is risky"})
    assert shown("überweis", True) == ["the Überweis"] and shown("afe", True) == ["or café"]
    assert shown("PAY-123") == [] and shown("PAY-123", True) == ["afé PAY-123"]
    assert shown("app") == ["the app"]
    assert shown("OPS-991") == ["ned OPS-991"] and shown("risky") == [" is risky"]


def test_markdown_keeps_code_as_it_is(box):
    text = "Use `List<T>`, not <b>.\n\n1. step\n   ```py\n   if a < b: pass\n   ```"
    box.run("chat", "append", "--session", "s", text)
    page = MarkdownIt().render(box.run("chat", "show", "--session", "s", "--markdown").stdout)
    assert (
        "<code>List&lt;T&gt;</code>, not &lt;b&gt;" in page and '"language-py">if a &lt; b' in page
    )


def test_an_incomplete_snapshot_is_never_restored_and_purged_contents_stay_out(box, other):
    bring(box, "flowdular")
    exported = box.run("export", "--session", FLOW).stdout
    box.run(*other, "import", "--from", "export", stdin=exported.replace('"snapshot_files"', "x"))
    assert "lacks" in box.run(*other, "checkpoint", "restore", 0, "--session", FLOW, code=74).stderr
    box.run("session", "delete", FLOW, "--purge")
    assert box.json("import", "--from", "export", stdin=exported)["added"] == 0
    assert box.sql("SELECT * FROM blobs") == []


@pytest.mark.parametrize("host", ["codex", "gemini"])
def test_a_damaged_first_line_costs_no_conversation(box, host, other):
    (path,) = (p for p in (SAMPLES / host / "basic").rglob("*.jsonl") if p.name != "events.jsonl")
    first, _, rest = path.read_text().partition("\n")
    assert bring(box, host, box.write("cut.jsonl", f"{first[:-20]}\n{rest}"))["skipped"] == 1
    box.run(*other, "import", "--from", host, path)
    assert views(box)["v_chat"] == views(box, *other)["v_chat"] != []


def test_a_damaged_flowdular_session_keeps_its_checkpoints_and_files(box):
    source = Path(shutil.copytree(SAMPLES / "flowdular-sessions" / FLOW, box.root / "flow"))
    record = json.loads((source / "session.json").read_text())
    record["checkpoints"] = [{"sequence": n, "label": f"at {n}"} for n in (98, 99)]
    box.write(source / "session.json", json.dumps(record))
    for number in (98, 99):
        shutil.copytree(source / "workspace", source / f"checkpoints/{number}")
    shutil.rmtree(source / "workspace")
    assert [bring(box, "flowdular", source)["skipped"] for _ in range(2)] == [1, 0]
    checkpoints = box.json("checkpoint", "list", "--session", FLOW)
    assert [checkpoint["label"] for checkpoint in checkpoints] == ["at 98", "at 99"]
    assert box.run("module", "diff", "--session", FLOW).stdout == ""


@pytest.mark.parametrize("how", ["fix", "waive"])
def test_status_asks_for_the_person_until_the_change_is_settled(gated, how):
    def needs():
        found = gated.json("status")
        return len(found["blocked"]), len(found["findings"])

    agent = gated.agent(session="s").start()
    agent.edit("app.py", "BUG\n")
    for _ in range(3):
        agent.stop()
    gated.run("session", "update", "s", "--state", "editing")
    assert needs() == (1, 1)
    if how == "fix":
        agent.edit("app.py", "fine\n")
        agent.stop()
    else:
        gated.run("gate", "waive", "--session", "s")
    assert needs() == (0, 0)
