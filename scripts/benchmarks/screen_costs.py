"""What `status` and the page cost with 50 running sessions, a long session and a large diff."""

import http.cookiejar
import time
import urllib.request

from benchmarks.corpus import write_transcript
from benchmarks.timing import Call, timed
from benchmarks.turn_costs import source_text
from support.gating import ask_permission
from support.page import serve

RUNNING = 50


def start_agents(box):
    """Of the agents, each has changed a file. Half are in a turn, and five at a prompt."""
    agents = [box.agent(session=f"running-{number}").start() for number in range(RUNNING)]
    for number, agent in enumerate(agents):
        agent.prompt("Add a module.")
        agent.write(f"module_{number}.py", f"value = {number}\n")
        agent.stop()
    for number, agent in enumerate(agents[: RUNNING // 2]):
        agent.prompt("Now test it.")
        agent.use("Read", {"file_path": f"module_{number}.py"})
        if number < 5:
            ask_permission(agent)
    assert len(box.json("who")) >= RUNNING
    assert len(box.json("status")["needs_you"]) == 5
    return agents


def status_cases(box):
    def status(*options):
        return lambda: timed(Call([*box.program, "status", *options], box.env))[0]

    return {"`status`": status(), "`status --line`": status("--line")}


def page_cases(box, author):
    """Each case returns the milliseconds until the whole of one page has arrived."""
    long = box.root / "long.jsonl"
    write_transcript(long, "long", 5000, 3200)
    box.run("import", "--from", "claude", long)
    author.prompt("Write it all.")
    lines = (source_text(100_000) * 3).splitlines(keepends=True)[:5000]
    assert len(lines) == 5000
    author.write("large.py", "".join(lines))
    author.stop()

    _, address = serve(box)
    cookies = urllib.request.HTTPCookieProcessor(http.cookiejar.CookieJar())
    browser = urllib.request.build_opener(urllib.request.ProxyHandler({}), cookies)
    browser.open(address).close()

    def page(path, expected):
        def fetch():
            started = time.perf_counter()
            with browser.open(address.partition("/?")[0] + path) as response:
                assert expected in response.read().decode(), path
            return (time.perf_counter() - started) * 1000

        return fetch

    return {
        "Page: home": page("/", "make deploy"),
        "Page: a session of 5,000 entries": page("/session?id=long&part=9", "Part 9 of"),
        "Page: a diff of 5,000 lines": page(f"/change?id={author.id}&part=2", "Part 2 of"),
        "Page: a search": page("/search?q=why+does+the+socket+time+out", "<mark>"),
    }
