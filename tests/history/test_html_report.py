"""A session's HTML page."""

import os
import shutil
import subprocess

import pytest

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


def test_the_report_has_every_kind_of_item(report):
    page = report.read_text()
    for part in ("Gate: block", "Mail from user", "Checkpoint", "<svg"):
        assert part in page


def test_the_report_escapes_stored_text_and_loads_nothing(report):
    page = report.read_text()
    assert "&lt;script" in page
    for part in ("<script", "<img", "<link", "http://", "https://"):
        assert part not in page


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
    assert "<title>claude-repo-1" in dom
    assert "&lt;script&gt;" in dom
    assert "<script" not in dom
    assert "<img" not in dom
