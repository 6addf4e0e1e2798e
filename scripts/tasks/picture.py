"""Make docs/report.png: the timeline of a session's report, as Chromium draws it.

A stand-in agent calls the real hooks, and the real ruff, mypy and pytest review its work.
"""

import shutil
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

from support.harness import Sandbox

PICTURE = Path(__file__).resolve().parents[2] / "docs/report.png"
SIZE = "900,748"
ONLY_THE_TIMELINE = (
    "<style>body > :not(.timeline), .timeline > .day, .timeline > .event {display: none}"
    "body {padding-top: 0} .timeline {margin-top: 0}</style>"
)
PROJECT = {
    ".gitignore": "__pycache__\n.pytest_cache\n",
    "mypy.ini": "[mypy]\n",
    "billing.py": "def total(prices: list[int]) -> int:\n    return sum(prices)\n",
    "checkout.py": (
        "from billing import total\n\n\n"
        "def amount_due(cart: list[int]) -> int:\n    return total(cart)\n"
    ),
    "test_checkout.py": (
        "from checkout import amount_due\n\n\n"
        "def test_an_empty_cart_is_free():\n    assert amount_due([]) == 0\n"
    ),
}


def play(box):
    agent = box.agent().start()
    agent.prompt("Add a shipping fee to total().")
    agent.replace("billing.py", "list[int])", "list[int], shipping: int)")
    agent.replace("billing.py", "sum(prices)", "sum(prices) + shipping")
    assert "checkout.py" in agent.stop("Done: total() now takes the fee.")["reason"]
    agent.replace("checkout.py", "total(cart)", "total(cart, shipping=490)")
    assert "pytest" in agent.stop("I updated the caller in checkout.py.")["reason"]
    agent.replace("checkout.py", "490", "490 if cart else 0")
    assert agent.stop("An empty cart ships free again.") == {}


def photograph(box, page):
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    assert browser, "install Chromium"
    options = ["--headless", "--no-sandbox", "--hide-scrollbars", "--disable-background-networking"]
    options += ["--force-device-scale-factor=1.5", f"--window-size={SIZE}"]
    command = [browser, *options, f"--screenshot={PICTURE}", page.as_uri()]
    subprocess.run(command, env=box.env, check=True, capture_output=True)


def main():
    with tempfile.TemporaryDirectory() as scratch, closing(Sandbox(scratch)) as box:
        box.commit(PROJECT)
        box.run("gate", "on", "--run", "pytest -q")
        play(box)
        html = box.run("report", "--session", "last", "--output", "-").stdout
        page = box.root / "report.html"
        page.write_text(html.replace("</head>", f"{ONLY_THE_TIMELINE}</head>"))
        photograph(box, page)


if __name__ == "__main__":
    main()
