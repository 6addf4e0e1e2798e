"""A verdict reviewer with a model's habits, for the tests and the benchmark. It keeps each job.

It objects to added lines that say BUG, under a new rule name each time. It resolves an open
finding whose code has gone, or whose objection says "convinced". With a seed, it often forgets to.
"""

import json
import random
import sys
import time
from pathlib import Path

job = json.loads(Path(sys.argv[1]).read_text())
job["diff"] = Path(job["diff_path"]).read_text(errors="replace")
job["whole"] = Path(job.get("full_diff_path", job["diff_path"])).read_text(errors="replace")
job["bytes"] = len(sys.stdin.buffer.read())
log = Path(sys.argv[2])
chance = random.Random(f"{sys.argv[3:]} {len(list(log.iterdir()))}")
(log / str(time.time_ns())).write_text(json.dumps(job))
if "+CRASH" in job["diff"]:
    sys.exit("the reviewer crashed")


def has_gone(finding):
    path = Path(finding["file"])
    return not path.exists() or finding["code"] not in path.read_text().splitlines()


findings, resolved, file = [], [], ""
for line in job["diff"].split("\n"):
    if line.startswith("+++ b/"):
        file = line[6:]
    elif line.startswith("+") and "BUG" in line:
        severity = "critical" if "WORSE" in job["diff"] else "important"
        rule = f"rule-{chance.randrange(10**6)}"
        finding = {"rule": rule, "file": file, "code": line[1:], "message": "Remove it."}
        findings.append(finding | {"severity": severity})
for finding in job.get("open_findings", []):
    forgets = len(sys.argv) > 3 and chance.random() < 0.3
    if not forgets and (has_gone(finding) or "convinced" in (finding["objection"] or "")):
        resolved.append(finding["id"])
verdict = "fail" if findings else "pass"
answer = {"job_id": job["job_id"], "verdict": verdict, "findings": findings, "resolved": resolved}
print(json.dumps(answer))
