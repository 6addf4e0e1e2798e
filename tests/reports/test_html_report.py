"""The HTML pages: a session's, and the overview."""

import html
import os
import re
import shutil
import subprocess
from datetime import date

import pytest

from reviewstate.model.gate import Action, LoggedReview, Reason
from reviewstate.model.transcripts import Tokens, Usage
from reviewstate.reports.html import diffs
from reviewstate.reports.html.chart import chart_of
from reviewstate.reports.html.overview import failed_rules
from reviewstate.reports.usage import Total
from reviewstate.store.database import Store
from reviewstate.turns.diff import redact_hunks
from reviewstate.util import clock
from reviewstate.util.times import DAY
from reviewstate.vcs.hunks import hunks_between
from reviewstate.vcs.patch import FileChange, Side

from support.harness import Sandbox

HOSTILE = "</p></ins>\"'><script>document.title=1</script><img src=x onerror='document.title=1'>"
HOSTILE_PATH = "\"><img src=x onerror='document.title=1'>.py"
PLACES = ("prompt", "diff", "rule", "message", "objection", "title", "mail", "model")
TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
KEY_BODY = "".join(f"MIIEvQIBADANBgkqhkiG9w0BAQEFAASC{number:032}\n" for number in range(20))
KEY = f"-----BEGIN PRIVATE KEY-----\n{KEY_BODY}-----END PRIVATE KEY-----\n"


def text_of(page):
    """What a reader sees, on one line."""
    body = page.partition("<body>")[2]
    return " ".join(
        html.unescape(re.sub("<[^>]*>", " ", re.sub("</?i\\b[^>]*>", "", body))).split()
    )


def page_of(box, *options):
    return box.run("report", "--output", "-", *options).stdout


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    """Both pages, after a turn without the gate and one that it handed over."""
    box = Sandbox(tmp_path_factory.mktemp("pages"), in_process=True)
    finding = {"rule": f"rule{HOSTILE}", "file": HOSTILE_PATH, "message": f"message{HOSTILE}"}
    finding |= {"severity": "important", "code": f"diff{HOSTILE}"}
    reviewer = box.root / "reviewer.py"
    reviewer.write_text(
        "import json, sys\n"
        f"findings = [{finding!r}]\n"
        "job = json.load(open(sys.argv[1]))\n"
        "print(json.dumps({'job_id': job['job_id'], 'verdict': 'fail', 'findings': findings}))\n"
    )
    box.commit({"app.py": f"one = 1\nold = '{TOKEN}'\n", "main.tfvars": "size = 1\n"})
    agent = box.agent(session="s").start()
    box.run("mail", "send", "--to", "s", f"mail{HOSTILE}")
    agent.prompt("Count to two")
    agent.write("app.py", "one = 1\ntwo = 2\n")
    agent.stop()
    box.config.write_text(
        '[review]\nreviewers = ["mine"]\n[reviewers.mine]\n'
        f'command = ["python", "-IS", "{reviewer}", "{{jobPath}}"]\n'
    )
    agent.prompt(f"prompt{HOSTILE}")
    agent.use(HOSTILE, {}, HOSTILE)
    agent.write(HOSTILE_PATH, f"diff{HOSTILE}\n")
    agent.edit("main.tfvars", "size = 'marzipan'\n")
    for _ in range(4):
        if agent.stop(f"objection{HOSTILE}").get("decision") != "block":
            break
    box.run("checkpoint", "create", "--session", "s", "--label", HOSTILE)
    with Store(str(box.db)) as store, store.transaction() as tx:
        tx.sessions.update("s", title=f"title{HOSTILE}")
        tx.mail.send("user", f"mail{HOSTILE}", sender="s")
        tx.sessions.save(tx.sessions.create("helper")._replace(parent="s"))
        now = clock.now()
        tx.usage.add("s", [Usage("a", now, "claude-sonnet-4-5", Tokens(0, 0, 0, 100_000))])
        tx.usage.add("helper", [Usage("b", now, f"model{HOSTILE}", Tokens(20_000))])
        tx.usage.add("s", [Usage("c", now - 9 * DAY, "claude-sonnet-4-5", Tokens(100_000))])
    yield (
        box,
        {"session": page_of(box, "--session", "s"), "overview": page_of(box, "--since", "7d")},
    )
    box.close()


def test_a_sessions_page_has_every_kind_of_item(pages):
    page = pages[1]["session"]
    for part in ("Gate: sent back", "Mail from user", "Checkpoint", "<svg"):
        assert part in page


def test_each_turn_has_its_diff_and_its_usage(pages):
    page = pages[1]["session"]
    first, second = re.split('<b id="turn-[12]">', page)[1:]
    assert '<ins data-n="2">two = <i class="n">2</i></ins>' in first
    assert "two = " not in second
    assert "120k tokens · $1.50+" in text_of("<body>" + second)
    assert "220k tokens $1.80+ estimated" in text_of(page)


def test_the_overview_counts_its_period_and_subagents_in_their_parent(pages):
    text = text_of(pages[1]["overview"])
    assert "2 waiting for you 1 session 1 finding raised 120k tokens $1.50+ estimated" in text
    assert "reviewstate gate waive --session s" in text
    assert "two = 2" not in text


def test_an_overview_leaves_mail_unread(pages):
    assert len(pages[0].json("mail", "read", "--peek")) == 1


@pytest.mark.parametrize("name", ["session", "overview"])
def test_a_page_has_no_secrets_and_loads_nothing(pages, name):
    page = pages[1][name]
    assert "main.tfvars Not shown" in re.sub(r" [+−]\d", "", text_of(page))  # noqa: RUF001
    for part in (TOKEN, "marzipan", "<script", "<img", "<link", "url(", "http://", "https://"):
        assert part not in page


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_hostile_text_stays_text_in_a_browser(pages):
    box, both = pages
    file = box.root / "both.html"
    # Without the content security policy, so that escaping alone is on trial.
    file.write_text("".join(both.values()).replace("Content-Security-Policy", "x"))
    argv = [shutil.which("chromium"), "--headless", "--disable-gpu", "--no-first-run", "--dump-dom"]
    argv += ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    argv += ["--disable-quic", f"--user-data-dir={box.root}/browser"]
    if os.geteuid() == 0:
        argv.append("--no-sandbox")
    dom = subprocess.run(
        [*argv, file.as_uri()], env=box.env, capture_output=True, text=True, timeout=90
    ).stdout
    assert "<title>claude-repo-1" in dom
    assert "<script" not in dom
    assert "<img" not in dom
    session, overview = dom.split("<h1>What the agents did")
    for shown in (text_of(session), text_of("<body>" + overview)):
        assert HOSTILE_PATH in shown
        for place in PLACES[1:]:
            assert place + HOSTILE in shown
    assert PLACES[0] + HOSTILE in text_of(session)


def test_an_empty_overview_says_so(box):
    assert "Nothing is waiting for you." in page_of(box, "--since", "7d")
    for options in (["--since", "soon"], ["--since", "7d", "--session", "s"]):
        box.run("report", "--output", box.root / "page.html", *options, code=64)
    assert not (box.root / "page.html").exists()


def test_a_rule_counts_each_blocking_finding_once_for_a_session(box):
    def review(session, at, rule, fingerprint, severity="important"):
        finding = {"rule": rule, "file": "a", "fingerprint": fingerprint, "severity": severity}
        return LoggedReview(session, at, Action.BLOCK, Reason.FINDINGS, findings=(finding,))

    with Store(str(box.db)) as store, store.transaction() as tx:
        tx.sessions.create("a")
        tx.sessions.create("b")
        for _ in range(3):
            tx.gates.log(review("a", 10, "stubborn", "1"))
        for session, fingerprint in ("a2", "a3", "b2"):
            tx.gates.log(review(session, 10, "common", fingerprint))
        tx.gates.log(review("a", 9, "too-old", "4"))
        tx.gates.log(review("a", 10, "a-nit", "5", "minor"))
        tx.gates.log(review(None, 10, "the-persons", "6"))
        assert [rule[:3] for rule in failed_rules(tx, 10)] == [("common", 3, 2), ("stubborn", 1, 1)]


@pytest.mark.parametrize(
    ("since", "bars", "days_per_bar"),
    [(date(2026, 6, 23), 8, 1), (date(2026, 1, 1), 26, 7), (date(1970, 1, 1), 26, 7)],
)
def test_the_chart_has_a_bar_for_idle_days_too_and_loses_no_token(since, bars, days_per_bar):
    days = [day for day in ("2026-01-01", "2026-06-24", "2026-06-28") if day >= str(since)]
    chart = chart_of([Total(day, Tokens(7), None) for day in days], since, date(2026, 6, 30))
    assert (len(chart.bars), chart.days_per_bar) == (bars, days_per_bar)
    assert sum(bar.total.tokens.total for bar in chart.bars) == 7 * len(days)
    assert chart.top >= max(bar.total.tokens.total for bar in chart.bars)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_redaction_keeps_a_diffs_lines_and_their_other_bytes(ending):
    old = (KEY + "caf\xe9\n").replace("\n", ending).encode("latin-1")
    new = old.replace(b"010", b"0X0") + f"a = '{TOKEN}'{ending}".encode()
    change = FileChange("keys.py", None, None, hunks_between(old, new))
    hunks = redact_hunks(change, [old, new]).hunks
    assert b"MIIE" not in hunks
    assert hunks.count(b"\n") == change.hunks.count(b"\n")
    assert hunks.endswith(
        f" caf\xe9{ending}+a = '[redacted GitHub token]'{ending}".encode("latin-1")
    )


def test_the_middle_of_a_key_is_in_neither_page_nor_in_gate_show(gated):
    gated.commit({"keys.py": KEY})
    agent = gated.agent(session="s").start()
    agent.prompt()
    agent.edit("keys.py", KEY.replace("010", "0X0") + "\n" * 9 + "BUG = 1\n")
    agent.stop()
    agent.kill()
    shown = [page_of(gated, "--session", "s"), page_of(gated, "--since", "1d")]
    for text in (*shown, gated.run("gate", "show").stdout):
        assert "[redacted private key]" in re.sub("</?i[^>]*>", "", text)
        assert "MIIE" not in text


def test_diffs_are_bounded_and_still_counted():
    data = (b"x" * 600 + b"\n") + b"y\n" * 999
    change = FileChange("a.txt", None, Side(0o100644, "a", data), hunks_between(b"", data))
    room = diffs.LineBudget()
    page = [diffs.diff_of(room.fit([change] * 101)) for _ in range(11)]
    first = page[0].files[0]
    assert (len(first.lines), first.more_lines, len(first.lines[0].text)) == (400, 600, 501)
    assert (len(page[0].files), page[0].file_count, page[0].added) == (100, 101, 101_000)
    shown = [sum(len(file.lines) for file in diff.files) for diff in page]
    assert shown == [2_000] * 10 + [0]


def test_pages_outlast_their_repository(gated):
    agent = gated.agent(session="s").start()
    agent.prompt()
    agent.write("app.py", "BUG = 1\n")
    agent.stop()
    agent.kill()
    shutil.rmtree(gated.repo / ".git")
    assert "BUG = 1" in text_of(page_of(gated, "--since", "1d"))
    shutil.rmtree(gated.repo)
    for options in (["--session", "s"], ["--since", "1d"]):
        page = gated.run("report", "--output", "-", *options, cwd=gated.root).stdout
        assert "app.py" in page


def test_a_hunk_that_starts_in_a_docstring_is_coloured_rightly():
    old = b'def f():\n    """Text.\n\n    a\n    b\n    c\n    """\n    x = 1\n    return 1\n'
    new = old.replace(b"return 1", b"return 2")
    sides = Side(0o100644, "old", old), Side(0o100644, "new", new)
    change = FileChange("app.py", *sides, hunks=hunks_between(old, new))
    for line in diffs.shown_file(change, line_budget=10).lines[-2:]:
        assert '<i class="k">return</i>' in line.text
