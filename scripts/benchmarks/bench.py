"""Times the installed product against its baselines, and prints Markdown tables."""

import argparse
import os
import random
import shutil
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

from benchmarks.corpus import write_transcript
from benchmarks.follow_up_costs import six_fixes
from benchmarks.gate_costs import COMMANDS, NewFinding
from benchmarks.screen_costs import page_cases, start_agents, status_cases
from benchmarks.timing import Call, interleave, peak_megabytes, timed
from benchmarks.turn_costs import Turns
from benchmarks.workloads import EVERYDAY, Hcom, Ours
from support.harness import PYTHON, Sandbox

SEARCHES = (
    *("the", "socket", "namedtuple", "asyncio/base_events.py", "TASK-4711", "zzzznothing"),
    "why does the socket time out",
)
HOOKS = (
    "start hook",
    "prompt hook",
    "stop hook",
)
TARGETS = [
    ("tool hook, no mail", "sh -c :", 1.3),
    ("tool hook, no mail", "hcom's tool hook", 1),
    *((name, "floor", 2.1) for name in HOOKS),
    ("tool hook with mail", "floor", None),
    ("prompt hook, with a secret to redact", "floor", None),
    ("prompt hook, recording", "floor", 3),
    ("stop hook, recording one edit", "floor", 3),
    ("stop hook, gate on, nothing new", "floor", 3),
    ("turn", "hcom's turn", 1),
    ("turn, recording", "hcom's turn", None),
    *((name, "floor", 2) for name in EVERYDAY),
    ("session get, with REVIEWSTATE_DB", "floor", None),
    ("API transaction", "bare sqlite3", 2),
    ("mail send", "hcom's send", None),
    ("tool hook with mail", "hcom's delivery", None),
]


def table(*headers):
    print("", "| " + " | ".join(headers) + " |", "|" + "---|" * len(headers), sep="\n")


def row(*cells):
    shown = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("| " + " | ".join(shown) + " |", flush=True)


def verdict(value, target):
    return "none" if target is None else f"{target:g}" + ("" if value <= target else ", **missed**")


def plain(box, *argv):
    return lambda: timed(Call([*map(str, argv)], {"HOME": str(box.home)}))[0]


def gated(box, session):
    ours = Ours(box, session, gate=True)
    timed(ours.call("start"))

    def stop():
        ours.prompt()
        return ours.gated_stop()

    return stop


def fill(ours):
    """10,000 sessions and 1,000,000 entries, with 100 MB in the timed session's own transcript."""
    box, history = ours.box, ours.box.root / "history"
    history.mkdir()
    write_transcript(ours.agent.transcript, ours.agent.id, 100_000, 3200)
    assert ours.agent.transcript.stat().st_size > 100e6
    for number in range(10_000):
        write_transcript(history / f"{number}.jsonl", f"session-{number:05}", 92)
    for path in (history, ours.agent.transcript):
        timed(Call([*box.program, "import", "--from", "claude", str(path)], box.env))
    assert ours.one("SELECT count(*) FROM chat") >= 1_000_000


def processes(sandbox, options):
    small = Ours(sandbox())
    cases = small.cases() | {"stop hook, gate on, nothing new": gated(small.box, "gated")}
    cases["prompt hook, with a secret to redact"] = Ours(small.box, "hard").hard_prompt
    cases["session get, with REVIEWSTATE_DB"] = lambda: small.command(
        "session get", REVIEWSTATE_DB=str(small.box.db)
    )
    cases |= Turns(small.box, checkout=small.box.root / "own").cases()
    large, at_scale = Ours(sandbox()), {}
    if not options.quick:
        fill(large)
        at_scale = large.cases() | {"stop hook, gate on, nothing new": gated(large.box, "gated")}
        at_scale |= Turns(large.box, checkout=large.box.root / "own").cases()
    baselines = {
        "sh -c :": plain(small.box, "/bin/sh", "-c", ":"),
        "floor": plain(small.box, PYTHON, "-c", "import json, sqlite3"),
        "bare sqlite3": lambda: small.api()[1],
    }
    peer = Hcom(options.hcom, small.box.root / "hcom").cases() if options.hcom else {}
    scaled = {f"large {name}": case for name, case in at_scale.items()}
    ms = interleave(cases | baselines | peer | scaled, options.rounds)
    table("Work", "ms", "Baseline", "ms", "Ratio", "Target")
    for name, baseline, target in (each for each in TARGETS if each[1] in ms):
        ratio = ms[name] / ms[baseline]
        row(name, ms[name], baseline, ms[baseline], ratio, verdict(ratio, target))
    memory(Ours(sandbox(), record=True))
    crowd(small.box, options.rounds)
    if at_scale:
        table("Work", "Empty, ms", "At scale, ms", "Ratio", "Target")
        for name in at_scale:
            ratio = ms[f"large {name}"] / ms[name]
            row(name, ms[name], ms[f"large {name}"], ratio, verdict(ratio, 1.15))
        history(large.box)
        screens(large.box)


def memory(ours):
    table("Hook", "Peak MB", "Target")
    for event in ("start", "prompt", "stop", "tool"):
        if event == "tool":
            ours.ring()
        if event == "stop":
            ours.agent.replace("app.py", "x = 1", "x = 2")
        ours.agent.log("user", "Something new.")
        peak = peak_megabytes(ours.call(event))
        row(event, peak, verdict(peak, 30))


def crowd(box, rounds):
    sessions, times = [Ours(box, f"crowd-{number:02}") for number in range(16)], []
    with ThreadPoolExecutor(16) as pool:
        for _ in range(rounds):
            for ours in sessions:
                ours.agent.log("user", "Go on.")
            results = list(pool.map(timed, [ours.call("prompt") for ours in sessions]))
            assert not any(output for _, output in results)
            times += [elapsed for elapsed, _ in results]
    assert box.sql("SELECT count(*) FROM chat WHERE session LIKE 'crowd-%'") == [(len(times),)]
    median, p99 = statistics.median(times), statistics.quantiles(times, n=100)[98]
    table("16 prompt hooks at once", "Median, ms", "p99, ms", "Ratio", "Target")
    row(f"{len(times)} hooks, none failed", median, p99, p99 / median, verdict(p99 / median, 3))


def history(large):
    def searching(*words):
        return lambda: timed(Call([*large.program, "search", *words, "--json"], large.env))[0]

    cases = {text: searching(text) for text in SEARCHES}
    cases |= {f"exact {text}": searching("--exact", text) for text in SEARCHES}
    ms = interleave(cases, 11)
    table("Search of 1,000,000 entries", "ms", "With `--exact`, ms", "Ratio", "Target")
    for text in SEARCHES:
        ratio = ms[text] / ms[f"exact {text}"]
        row(f"`{text}`", ms[text], ms[f"exact {text}"], ratio, verdict(ratio, 2))


def screens(large):
    agents = start_agents(large)
    ms = interleave(status_cases(large), 11)
    ms |= interleave(page_cases(large, agents[-1]), 11)
    table("50 running sessions, 1,000,000 entries", "ms", "Target")
    for name, value in ms.items():
        row(name, value, verdict(value, 500))


def recording(sandbox, rounds):
    large_repository(sandbox(), rounds)
    grown = Turns(sandbox(), size=100_000).growth(200)
    table("200 turns", "Database grows, MB", "Target")
    row("one line of a 100 KB file each", grown, verdict(grown, 10))


def large_repository(box, rounds):
    box.git("init", "-q")
    box.git("config", "gc.auto", "0")  # or git would pack in the background while we measure
    box.commit({f"d{n // 100}/f{n}.py": f"x = {n}\n" for n in range(50_000)})
    turns, off = Turns(box), Ours(box)
    time.sleep(1)
    box.git("status")  # settles the index, so that git need not read files that were just written
    on = Ours(box, "on", gate=True)

    def gated_stop():
        timed(on.call("start"))
        on.prompt()
        elapsed = on.gated_stop()
        timed(on.call("end"))  # so that it is no neighbour of the session that records
        return elapsed

    cases = {"prompt": off.prompt, "stop": off.stop, "gated": gated_stop}
    cases["git"] = plain(box, shutil.which("git"), "-C", box.repo, "status")
    ms = interleave(cases | turns.cases(), rounds)
    table("50,000 files", "Adds, ms", "git status, ms", "Ratio", "Target")
    for name, added in (
        ("prompt hook, recording", ms["prompt hook, recording"] - ms["prompt"]),
        ("stop hook, recording one edit", ms["stop hook, recording one edit"] - ms["stop"]),
        ("stop hook, gate on, nothing new", ms["gated"] - ms["stop"]),
    ):
        row(name, added, ms["git"], added / ms["git"], verdict(added / ms["git"], 2))


def new_finding(sandbox, options):
    table("5,000 files", "Stop, ms", "Tool, ms", "Plain stop, ms", "Ratio", "Target")
    for tool in options.tools:
        work = NewFinding(sandbox(), tool)
        for caches, target in (("warm", 1.3), ("cold", 2.5)):
            cold = caches == "cold"
            rounds = options.rounds
            if cold and tool == "mypy":  # each takes many seconds
                rounds = max(1, rounds // 5)
            ms = interleave(work.cases(cold), rounds, warming=0 if cold else 2)
            ratio = ms["stop"] / (ms["tool"] + ms["plain"])
            figures = (f"{ms[name]:,.0f}" for name in ("stop", "tool", "plain"))
            row(f"{tool}, {caches}", *figures, ratio, verdict(ratio, target))


def follow_ups(sandbox):
    table("Reviewer", "Reviews", "First, KB", "All, KB", "Ratio", "Target", "Ends as")
    for name, incremental, target in (("incremental", True, 1.4), ("not incremental", False, None)):
        sent, end = six_fixes(sandbox(), incremental)
        ratio = sum(sent) / sent[0]
        row(name, len(sent), sent[0] / 1e3, sum(sent) / 1e3, ratio, verdict(ratio, target), end)


def checkpoints(box):
    for number in range(5000):
        box.write(f"module/d{number // 50}/f{number}.py", random.randbytes(1000).hex())
    draft = Path(
        box.json("session", "create", "--id", "s", "--module", "m=module")["modules"][0]["path"]
    )
    one = box.db.stat().st_size
    for number in range(23):
        (draft / f"d0/f{number}.py").write_text(random.randbytes(1000).hex())
        box.run("checkpoint", "create", "--session", "s")
    ratio = box.db.stat().st_size / one
    table("5,000-file module", "One checkpoint, MB", "24, MB", "Ratio", "Target")
    row("one file changed each time", one / 1e6, ratio * one / 1e6, ratio, verdict(ratio, 1.2))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hcom", metavar="PROGRAM")
    parser.add_argument("--quick", action="store_true", help="only a small database and repository")
    parser.add_argument("--rounds", type=int, default=40)
    parser.add_argument("--processes", action="store_true", help="only hooks and commands")
    parser.add_argument("--new-finding", action="store_true", help="only stops with a new finding")
    parser.add_argument("--turns", action="store_true", help="only 50,000 files and 200 turns")
    parser.add_argument("--follow-ups", action="store_true", help="only what a model is sent")
    parser.add_argument("--tools", nargs="+", choices=COMMANDS, default=list(COMMANDS))
    options = parser.parse_args()
    random.seed(1)
    with ExitStack() as stack:

        def sandbox():
            box = stack.enter_context(
                closing(Sandbox(stack.enter_context(tempfile.TemporaryDirectory())))
            )
            box.commit({"app.py": "x = 1\n"})
            os.chdir(box.repo)
            return box

        if options.follow_ups:
            follow_ups(sandbox)
            return
        if options.turns:
            recording(sandbox, options.rounds)
            return
        if options.new_finding:
            new_finding(sandbox, options)
            return
        processes(sandbox, options)
        if not options.quick and not options.processes:
            new_finding(sandbox, options)
            recording(sandbox, options.rounds)
            follow_ups(sandbox)
            checkpoints(sandbox())


if __name__ == "__main__":
    main()
