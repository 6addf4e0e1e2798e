"""Fills a scratch home with one of everything, and keeps it with what the read commands print."""

import json
import shlex
import shutil
import subprocess
import sys
import tarfile
from contextlib import closing
from pathlib import Path

from support import SUPPORT
from support.harness import PYTHON, Sandbox, wait_until

SAMPLES = Path(__file__).parents[1] / "tests/data/samples"
# Nothing may expire, however late the fixtures are read.
CONFIG = """\
[review]
reviewers = ["ruff"]

[retention]
sessions = "never"
cache = "never"
mail = "never"
ledger = "never"

[reviewers.mine]
command = ["my-review", "{jobPath}", "{diffPath}", "{briefPath}", "{cwd}", "{files}"]
format = "verdict"
timeout = "2m"
external = false
model = "large"
version = "2"
"""
FINDINGS = [
    {"rule": "no-eval", "file": "app.py", "code": "eval(text)", "line": 3, "message": "Unsafe."},
    {"rule": "naming", "file": "app.py", "message": "Unclear."},
]
HANDOFF = {"kind": "continue", "role": "tester", "reason": "needs tests", "prompt": "Test it."}
READS = """\
session list --all
session show handed-over
session show passed
session show drafts
session show deleted
session get script
session get script retries
session get script unset
cache list
cache get lasting
cache get missing
ledger show --session script
ledger show --session handed-over
ledger show --dismissed
mail read --peek --session passed
mail read --peek --session script
mail counts --session script
checkpoint list --session passed
checkpoint list --session drafts
checkpoint diff 0 --session drafts
module diff --session drafts
attachment list --session drafts
attachment get notes.txt --session drafts
search billing
search 请求
session diff passed
session diff passed --stat
session list --subagents
blame billing.py
gate show
usage --by model
status --since 2026-01-01
config show
db path
prune --dry-run
prune --dry-run --older-than 0s
"""


def edit(agent, name, content):
    """With a relative path, so that no transcript names the scratch directory."""
    agent.box.write(name, content)
    agent.use("Write", {"file_path": name, "content": content}, f"Wrote {name}")


def gate(box):
    passed = box.agent(session="passed").start()
    passed.prompt("Add a total() to billing.py.")
    edit(passed, "billing.py", "import os\n")
    passed.stop("I added it.")
    edit(passed, "billing.py", "def total(prices):\n    return sum(prices)\n")
    passed.sh("git add billing.py && git commit -qm 'Add a total'")
    passed.stop("I removed the import.")
    box.run("checkpoint", "create", "--session", "passed", "--label", "total works")
    box.run("check")
    passed.hook("end")

    stuck = box.agent(session="handed-over").start()
    stuck.prompt("Now add tax.")
    edit(stuck, "tax.py", "def tax(amount):\n    return amount * RATE\n")
    for answer in ("I added tax().", "I cannot find the rate.", "It has to come from you."):
        stuck.stop(answer)
    running = box.json("who")
    # An ask that is killed leaves its wait behind.
    box.run("session", "create", "--id", "asker")
    asking = box.spawn("mail", "ask", "--from", "asker", "--to", "handed-over", "Which rate?")
    wait_until(lambda: box.sql("SELECT 1 FROM waits"))
    asking.kill()
    asking.wait()
    box.run("mail", "reply", box.sql("SELECT ask FROM waits")[0][0], "I do not know.")
    stuck.kill()
    return running


def follow_up(box):
    """Have a model review one turn, for which it keeps a memory."""
    script = SUPPORT / "stand_in_model.py"
    (box.root / "reviews").mkdir()
    command = [sys.executable, "-IS", str(script), "{jobPath}", str(box.root / "reviews")]
    reviewer = f"[reviewers.model]\ncommand = {json.dumps(command)}\nincremental = true\n"
    box.config.write_text(f'[review]\nreviewers = ["model"]\n{reviewer}')
    agent = box.agent(session="reviewed").start()
    agent.prompt("Name the currency.")
    edit(agent, "currency.py", 'CURRENCY = "EUR"\n')
    edit(agent, "yarn.lock", "# No model is sent this, of which the person is told once.\n")
    agent.stop("It is the euro.")
    agent.hook("end")
    box.commit()
    box.config.write_text(CONFIG)


def records(box):
    box.run("session", "create", "--id", "script", "--name", "nightly", "--owner", '{"team": "qa"}')
    box.run("session", "set", "script", "commit", '"4f2a9c1"')
    box.run("session", "incr", "script", "retries")
    box.run("cache", "put", "lasting", "--data", '{"by": "me"}')
    for _ in range(3):
        box.run("ledger", "record", "--session", "script", stdin=json.dumps(FINDINGS), code=None)
    naming = box.json("ledger", "show", "--session", "script")[0]["fingerprint"]
    box.run("ledger", "dismiss", naming, "--reason", "It is intended.")
    append = ("chat", "append", "--session", "script")
    box.run(*append, "Zażółć 请求 🙂\nsecond line")
    box.run(*append, "--kind", "event", "--event", '{"type": "tests.passed"}', "12 passed")
    for name in ("archived", "deleted", "purged"):
        box.run("chat", "append", "--session", name, f"This one is {name}.")
    box.run("session", "reject", "archived")
    box.run("session", "delete", "deleted")
    box.run("session", "delete", "purged", "--purge")


def mail(box):
    send = ("mail", "send", "--from", "script", "--to", "passed", "--kind", "request")
    question = box.json(*send, "Is billing done?")
    box.run("mail", "reply", question["id"], "Yes.", "--from", "passed")
    box.run(*send, "And tax?")
    box.run("mail", "send", "--from", "script", "--to", "user", "The night went well.")
    box.run("mail", "read")
    return question["id"]


def drafts(box):
    session = ("--session", "drafts")
    created = box.json("session", "create", "--id", "drafts", "--module", "sales.orders=orders")
    box.run("module", "approve", *session)
    box.write(Path(created["modules"][0]["path"], "prices.py"), "DISCOUNT = 10\n")
    box.run("checkpoint", "create", *session, "--label", "ten percent")
    box.run("attachment", "add", "-", "--name", "notes.txt", *session, stdin="Round down.\n")
    handoff = ("--handoff", json.dumps(HANDOFF), "--attach", "notes.txt")
    box.run("chat", "append", *session, "--kind", "agent", *handoff, "The prices are done.")


def outputs(box, envelope):
    lines = [*READS.splitlines(), f"mail show {envelope}"]
    lines += [f"chat show --session {id}" for (id,) in box.sql("SELECT id FROM v_sessions")]
    for (view,) in box.sql("SELECT name FROM sqlite_master WHERE type = 'view'"):
        lines.append(f"sql 'SELECT * FROM {view}'")
    for line in lines:
        done = box.run(*shlex.split(line), "--json", code=None)
        assert done.returncode in (0, 1), done
        yield line, {"exit": done.returncode, "json": json.loads(done.stdout)}


def require_rows_in_every_table(box):
    tables = box.sql("SELECT name FROM pragma_table_list WHERE type = 'table' AND strict")
    empty = [name for (name,) in tables if not box.sql(f"SELECT 1 FROM {name}")]
    assert not empty, f"nothing is stored in {empty}"


def freeze(box, target):
    box.config.write_text(CONFIG)
    box.git("init", "-q", "--template=")
    spec = "id: sales.orders\nstatus: draft\n"
    box.commit({"orders/spec/module.yaml": spec, "orders/prices.py": "DISCOUNT = 0\n"})
    box.run("install", "--host", "claude", "--host", "codex", "--host", "gemini")
    for host in ("claude", "codex", "gemini"):
        copy = box.root / "history" / host
        copy.mkdir(parents=True)
        for path in (SAMPLES / host / "basic/transcripts").iterdir():
            (copy / path.name).write_bytes(path.read_bytes())
        box.run("import", "--from", host, copy)
    shutil.copytree(SAMPLES / "claude/subagent/transcripts", box.root / "history/subagent")
    box.run("import", "--from", "claude", box.root / "history/subagent")
    follow_up(box)
    running = gate(box)
    records(box)
    envelope = mail(box)
    drafts(box)
    require_rows_in_every_table(box)
    target.mkdir(parents=True)
    (transcript,) = box.sql("SELECT path FROM transcripts WHERE session = 'handed-over'")[0]
    with tarfile.open(target / "files.tar.gz", "w:gz") as archive:
        for name in ("home", "repo", "history", *(p.name for p in box.root.glob("*.jsonl"))):
            archive.add(box.root / name, name)
    box.run("export", "--output", target / "export.jsonl")
    printed = {"root": str(box.root), "transcript": transcript, "who": running}
    printed["outputs"] = dict(outputs(box, envelope))
    (target / "printed.json").write_text(json.dumps(printed, indent=1, ensure_ascii=False) + "\n")
    script = SUPPORT / "surface.py"
    (target / "surface.json").write_bytes(subprocess.check_output([PYTHON, script], env=box.env))


if __name__ == "__main__":
    with closing(Sandbox(sys.argv[1])) as sandbox:
        freeze(sandbox, Path(sys.argv[2]).resolve())
