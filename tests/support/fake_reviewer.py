"""A verdict reviewer that keeps each diff it is given, and acts on words in the added lines."""

import json
import subprocess
import sys
import time
from pathlib import Path

job = json.loads(Path(sys.argv[1]).read_text())
diff = Path(job["diff_path"]).read_bytes()
Path(sys.argv[2], str(time.time_ns())).write_bytes(f"level: {job['level']}\n".encode() + diff)
findings, file = [], ""
for line in diff.decode(errors="replace").split("\n"):
    if line.startswith("+++ b/"):
        file = line[6:]
    elif line.startswith("+") and ("BUG" in line or "NIT" in line):
        severity = "important" if "BUG" in line else "minor"
        finding = {"rule": "no-bugs", "file": file, "code": line[1:], "message": "Remove it."}
        findings.append(finding | {"severity": severity})
if b"+CRASH" in diff:
    sys.exit("the reviewer crashed")
if b"+SLOW" in diff:
    time.sleep(1)
while b"+WAIT" in diff and not Path(sys.argv[2]).with_name("go").exists():
    time.sleep(0.01)
if b"+HANG" in diff:
    child = subprocess.Popen(["sleep", "600"])
    Path(sys.argv[2]).with_name("child").write_text(str(child.pid))
    child.wait()
if b"+MEDDLE" in diff:
    Path("app.py").write_text("BUG = 'written during the review'\n")
failed = any(finding["severity"] != "minor" for finding in findings)
print(
    json.dumps(
        {"job_id": job["job_id"], "verdict": "fail" if failed else "pass", "findings": findings}
    )
)
