"""What a model reviewer is sent while six findings in 30 files are fixed one at a time."""

import json
import sys

from support import SUPPORT

MODEL = SUPPORT / "stand_in_model.py"


def six_fixes(box, incremental):
    """Return the bytes of each review, and how the session ended."""
    log = box.root / "reviews"
    log.mkdir()
    command = [sys.executable, str(MODEL), "{jobPath}", str(log)]
    config = '[review]\nreviewers = ["model"]\n[reviewers.model]\n'
    config += f"command = {json.dumps(command)}\nincremental = {json.dumps(incremental)}\n"
    box.write(box.config, config)
    agent = box.agent().start()
    agent.prompt("Write thirty modules")
    for number in range(30):
        lines = [f"value_{number}_{n} = compute({n})\n" for n in range(70)]
        agent.write(f"m{number}.py", "".join(lines) + f"BUG {number}\n" * (number < 6))
    for number in range(7):
        if agent.stop().get("decision") != "block":
            break
        agent.replace(f"m{number}.py", "BUG", "fixed")
    sent = [json.loads(job.read_text())["bytes"] for job in sorted(log.iterdir())]
    return sent, box.sql("SELECT reason FROM v_reviews ORDER BY at")[-1][0]
