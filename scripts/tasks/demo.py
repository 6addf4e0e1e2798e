"""A tour in a scratch directory. Stand-in agents call the real hooks and commands."""

import argparse
import shlex
import tempfile
import textwrap
from contextlib import closing

from support.harness import Sandbox, context


def step(title):
    print(f"\n== {title}")


def command(box, *args, runner=None):
    print(f"$ reviewstate {shlex.join(args)}")
    done = runner.shell(*args) if runner else box.run(*args)
    assert done.returncode == 0, done.stderr
    print(textwrap.indent(done.stdout.rstrip(), "  "))


def stop(agent, answer, expected):
    print(f"The agent stops: {answer!r}")
    output = agent.stop(answer)
    text = context(output) or output.get("systemMessage", "")
    reason, cached = agent.box.sql("SELECT reason, cached FROM v_reviews")[-1]
    print(textwrap.indent(text or f"(let through: {reason}{', cached' if cached else ''})", "  "))
    assert (reason, cached) == expected


def gate(box):
    fixed = "def total(prices):\n    return sum(prices)\n"
    step("A finding blocks the stop; the fix passes")
    claude = box.agent("claude").start()
    claude.prompt("Add a total() to billing.py.")
    claude.edit("billing.py", "import os\n\n\n" + fixed)
    stop(claude, "I added total().", ("findings", 0))
    claude.edit("billing.py", fixed)
    stop(claude, "I removed the unused import.", ("passed", 0))

    step("The same change in another worktree costs no second review")
    box.git("worktree", "add", "-q", box.root / "worktree")
    codex = box.agent("codex", cwd=box.root / "worktree").start()
    codex.edit("billing.py", fixed)
    stop(codex, "I made the same change.", ("passed", 1))

    step("A finding that keeps coming back goes to you")
    claude.prompt("Now add tax.")
    claude.edit("tax.py", "def tax(amount):\n    return amount * RATE\n")
    stop(claude, "I added tax().", ("findings", 0))
    stop(claude, "I cannot find the rate anywhere.", ("findings", 0))
    stop(claude, "The rate has to come from you.", ("handed-over", 0))
    return claude, codex


def mail(box, claude, codex):
    step("One agent asks another, and the final answer goes back")
    command(box, "who")
    question = "Does total() accept an empty list?"
    command(
        box, "mail", "send", "--to", "claude-repo-1", "--kind", "request", question, runner=codex
    )
    print("Claude's model is shown:")
    print(textwrap.indent(context(claude.hook("prompt", prompt="<task-notification>")), "  "))
    claude.stop("Yes, it returns 0.")
    shown = context(codex.prompt())
    print("Codex's model is shown:")
    print(textwrap.indent(shown, "  "))
    assert "Yes, it returns 0." in shown


def history(box, claude, report):
    step("Roll back")
    session = ("--session", "claude-repo-1")
    command(box, "checkpoint", "create", *session, "--label", "before the rewrite")
    number = str(box.json("checkpoint", "list", *session)[-1]["sequence"])
    claude.edit("billing.py", "")
    command(box, "checkpoint", "restore", number, *session)

    step("Look back")
    command(box, "status")
    command(box, "search", "unused import")
    command(box, "sql", "SELECT action, reason, reviewer, cached FROM v_reviews")
    if report:
        command(box, "report", *session, "--output", report)
    command(box, "prune", "--dry-run")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--report", metavar="ABSOLUTE_PATH", help="also write an HTML report")
    report = parser.parse_args().report
    with tempfile.TemporaryDirectory() as scratch, closing(Sandbox(scratch)) as box:
        box.commit({"README.md": "A shop.\n", "shop.py": "import sys\n"})
        step("Connect a host in a scratch home, and turn the gate on for a project")
        command(box, "install", "--host", "claude")
        command(box, "gate", "on")
        claude, codex = gate(box)
        mail(box, claude, codex)
        history(box, claude, report)


if __name__ == "__main__":
    main()
