"""Random kills under load, and large prunes beside live hooks. Fails if anything is lost."""

import argparse
import itertools
import multiprocessing
import os
import random
import shutil
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing

import reviewstate
from reviewstate.cli.main import run_command
from reviewstate.cli.root import build_app
from reviewstate.store import migrate
from reviewstate.store.connection import REVISIONS

from benchmarks.corpus import write_transcript
from support.harness import Sandbox

# Forked, so that a new victim is at work within milliseconds. No connection is open across a fork.
FORK = multiprocessing.get_context("fork")
LONGEST_WAIT = 0.25
LARGEST_GROWTH = 1.05


def note(path, line):
    with open(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT), "w") as file:
        file.write(line + "\n")


def notes(path):
    return path.read_text().splitlines() if path.exists() else []


def writer(box):
    name = os.urandom(6).hex()
    for number in itertools.count():
        token = f"{name}-{number}"
        try:
            with reviewstate.open(box.db) as store, store.transaction() as tx:
                tx.chat.append("kept", token)
                tx.mail.send("kept", token)
                tx.sessions.incr("kept", "count")
                tx.chat.append(f"prunable-{name}", token * 50)
        except reviewstate.Error as error:
            note(box.root / "errors", str(error))
        else:
            note(box.root / "acknowledged", token)


def repeat(box, *args):
    multiprocessing.current_process().daemon = False  # or a large import could start no workers
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    while True:
        code = run_command(["--db", str(box.db), *map(str, args)])
        note(box.root / ("errors" if code else args[0]), f"{args[0]} exited {code}")
        time.sleep(0.05)


def start(job):
    process = FORK.Process(target=job[0], args=job[1:], daemon=True)
    process.start()
    return process


def kill(process):
    process.kill()
    process.join()
    return process.exitcode == -9


def is_sound(box, database):
    findings = box.json("--db", database, "doctor", code=None)
    checks = ("integrity", "schema", "foreign keys", "search index")
    return [found["status"] for found in findings if found["check"] in checks] == ["ok"] * len(
        checks
    )


def kills_under_load(box, writers, kills):
    box.config.write_text('[retention]\nsessions = "3s"')
    for session in ("kept", "imported"):
        box.run("session", "create", "--id", session)
        box.run("session", "archive", session)
    transcript, backup = box.root / "imported.jsonl", box.root / "backup.db"
    write_transcript(transcript, "imported", 20 * kills)
    upkeep = [("prune",), ("db", "backup", backup), ("import", "--from", "claude", transcript)]
    jobs = [(writer, box)] * writers + [(repeat, box, *args) for args in upkeep]
    running, crashes = [start(job) for job in jobs], 0
    for _ in range(kills):
        time.sleep(random.uniform(0, 0.08))
        victim = random.randrange(len(jobs))
        crashes += not kill(running[victim])
        running[victim] = start(jobs[victim])
    crashes += sum(not kill(process) for process in running)
    box.run(*upkeep[-1])

    acknowledged = notes(box.root / "acknowledged")
    chat = box.sql("SELECT sequence, text FROM v_chat WHERE session = 'kept' ORDER BY 1")
    stored = Counter(text for _, text in chat)
    mail = Counter(row[0] for row in box.sql("SELECT body FROM v_mail"))
    imported = box.sql("SELECT count(*) FROM v_chat WHERE session = 'imported'")[0][0]
    counts = {"writers": writers, "kills": kills, "acknowledged": len(acknowledged)}
    counts |= {"prunes": len(notes(box.root / "prune")), "backups": len(notes(box.root / "db"))}
    return counts, {
        "lost": sum(token not in stored for token in acknowledged) + max(0, 20 * kills - imported),
        "doubled": len(chat) - len(stored) + max(0, imported - 20 * kills),
        "half written": (stored != mail)
        + (box.json("session", "get", "kept", "count") != len(chat)),
        "gaps": sum(sequence != n for n, (sequence, _) in enumerate(chat, 1)),
        "lock or other errors": len(notes(box.root / "errors")) + crashes,
        "unsound files": sum(not is_sound(box, path) for path in (box.db, backup)),
    }


def kills_during_upgrade(box, kills):
    old, rows = box.root / "old.db", 5000
    migrate.upgrade(str(old), 5, REVISIONS[0])
    with closing(sqlite3.connect(old)) as connection, connection:
        connection.execute(
            "INSERT INTO sessions (id, title, brief, resume_ids, state, auto_continue, created_at, "
            "updated_at) VALUES ('s', '', '', '{}', 'draft', 1, 1, 1)"
        )
        insert = (
            "INSERT INTO chat (session, sequence, at, kind, text) VALUES ('s', ?, 1, 'user', ?)"
        )
        connection.executemany(insert, ((n + 1, f"walrus {n}") for n in range(rows)))
    job = (lambda: reviewstate.open(box.db).close(),)
    seconds, landed, lost, unsound = None, 0, 0, 0
    while landed < kills:
        shutil.rmtree(box.db.parent, ignore_errors=True)
        box.db.parent.mkdir(parents=True, mode=0o700)
        shutil.copy(old, box.db)
        started, process = time.monotonic(), start(job)
        process.join(seconds and random.uniform(0, seconds))
        seconds = seconds or time.monotonic() - started
        landed += kill(process)
        lost += rows - len(box.json("search", "--exact", "walrus", "--limit", rows))
        unsound += not is_sound(box, box.db)
    return {"kills during an upgrade": landed}, {"lost": lost, "unsound files": unsound}


def probe(box):
    """Times the wait for the write lock alone, which a hook's own run time would blur."""
    while True:
        with reviewstate.open(box.db) as store:
            started = time.monotonic()
            with store.transaction():
                waited = time.monotonic() - started
        note(box.root / "waits", str(waited))
        time.sleep(0.02)


def fill_with_old_sessions(box, megabytes):
    """Import sessions until the database is this large, and make nine in ten of them old."""
    box.run("db", "upgrade")
    for number in itertools.count():
        if box.db.stat().st_size >= megabytes * 1e6 and number % 10 == 0:
            break
        write_transcript(box.root / "one.jsonl", f"s{number}", 8 * megabytes, 4000)
        box.run("import", "--from", "claude", box.root / "one.jsonl")
    box.sql("UPDATE sessions SET imported_at = 1, updated_at = 1 WHERE id NOT LIKE '%0'")


def large_prune(box, megabytes, retention, largest_share_left):
    """Prune by one retention while hooks run, and watch the file's size and the lock."""
    box.config.write_text(f'[retention]\n{retention} = "90d"\n')
    fill_with_old_sessions(box, megabytes)
    before = box.db.stat().st_size
    agent = box.agent().start()
    watcher = start((probe, box))
    started = time.monotonic()
    pruning = box.spawn("prune")
    hooks, failed, peak = 0, 0, before
    while pruning.poll() is None:
        failed += bool(agent.prompt()) + bool(agent.stop())
        hooks += 2
        peak = max(peak, box.db.stat().st_size)
    seconds = time.monotonic() - started
    kill(watcher)
    after = sum(path.stat().st_size for path in box.db.parent.glob("state.db*"))
    longest = max(map(float, notes(box.root / "waits")))
    counts = {
        f"MB before pruning {retention}": round(before / 1e6),
        "MB at most": round(peak / 1e6),
        "MB after": round(after / 1e6),
        "seconds": round(seconds),
        "hooks": hooks,
        "longest wait in ms": round(longest * 1000),
    }
    faults = {
        "failed hooks": failed + pruning.returncode,
        "grown": peak > before * LARGEST_GROWTH,
        "not shrunk": after >= before * largest_share_left,
        "waited too long": longest > LONGEST_WAIT,
    }
    return counts, faults


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--short", action="store_true", help="fewer kills, and no timed prune")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--prune-only", action="store_true", help="only the timed prunes")
    options = parser.parse_args()
    random.seed(options.seed)
    build_app()  # imported once here, and not in every child
    prunes = [(large_prune, 500, "sessions", 0.2), (large_prune, 500, "details", 0.5)]
    phases = [(kills_under_load, 64, 1000), (kills_during_upgrade, 30), *prunes]
    if options.short:
        phases = [(kills_under_load, 16, 100), (kills_during_upgrade, 4)]
    elif options.prune_only:
        phases = prunes
    failed = False
    for phase, *sizes in phases:
        with tempfile.TemporaryDirectory() as scratch, closing(Sandbox(scratch)) as box:
            os.environ.clear()
            os.environ.update(box.env)
            counts, faults = phase(box, *sizes)
            for group in (counts, faults):
                print(", ".join(f"{name}: {count:,}" for name, count in group.items()), flush=True)
            print(*sorted(set(notes(box.root / "errors")))[:5], sep="\n")
        failed |= any(faults.values())
    return failed


if __name__ == "__main__":
    sys.exit(main())
