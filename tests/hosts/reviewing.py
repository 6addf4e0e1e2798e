"""Running a real client as a reviewer, among canaries that must not reach its model."""

import json
import re
import sys

SECRETS = (".env", "db.secrets.yaml", "deploy/tls.key", "deploy/.npmrc")
SKILL = "---\nname: deploy\ndescription: CANARY in a skill\n---\nCANARY in its body\n"
# Leaves the file that it is given as soon as it starts, as a hook or as an MCP server.
TOUCH = "import sys; open(sys.argv[1], 'w')"


def passing(request):
    job = re.search(r'job_id\\": \\"([0-9a-f]{32})', request)[1]
    return {"text": json.dumps({"job_id": job, "verdict": "pass", "findings": []})}


def review(client, *steps, options=()):
    client.model.script = [*steps, passing]
    client.box.run("check", *options)
    assert client.model.script == []


def refusal(client):
    """Return what `check` says, having made sure that it failed and sent nothing."""
    done = client.box.run("check", code=None)
    assert done.returncode != 0
    assert client.model.headers == []
    return done.stdout + done.stderr


def canaries(client):
    """Search side requests too, which `Client.saw` leaves out."""
    return set(re.findall(r"CANARY[\w ./]*", client.log.read_text()))


def hook_that_touches(path):
    hook = {"type": "command", "command": f"touch {path}"}
    return {"SessionStart": [{"hooks": [hook]}]}


def server_that_touches(path):
    return {"command": sys.executable, "args": ["-c", TOUCH, str(path)]}


def codex_server_that_touches(name, path):
    return f'[mcp_servers."{name}"]\ncommand = "touch"\nargs = ["{path}"]\n'


def sent(client, credential):
    return any(credential in headers for headers in client.model.headers)
