"""What blame and a session's report cost after 100 turns on one file, and after 1,000."""

import statistics
import tempfile
import time

from benchmarks.turn_costs import FILE, source_text
from support.harness import Sandbox


def milliseconds(box, *command):
    times = []
    for _ in range(7):
        started = time.perf_counter()
        box.run(*command, process=True)
        times.append(1000 * (time.perf_counter() - started))
    return statistics.median(times)


def main():
    with tempfile.TemporaryDirectory() as root:
        box = Sandbox(root, in_process=True)
        box.commit({FILE: f"# End\n{source_text(20_000)}"})
        agent = box.agent().start()
        print("| Turns | blame | report |\n|---|---|---|")
        for number in range(1, 1001):
            agent.prompt(f"Add value {number}.")
            agent.replace(FILE, "# End\n", f"value_{number} = compute({number})\n# End\n")
            agent.stop()
            if number in (100, 1000):
                assert sum(line["certain"] for line in box.json("blame", FILE)) == number
                blame = milliseconds(box, "blame", FILE)
                report = milliseconds(box, "report", agent.id, "--output", box.root / "page.html")
                print(f"| {number:,} | {blame:,.0f} ms | {report:,.0f} ms |", flush=True)
        box.close()


if __name__ == "__main__":
    main()
