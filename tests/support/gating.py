"""Helpers for the tests of the gate and its reviewers."""

import json
import re

from support.harness import context

TOKEN = "ghp_" + "a1B2" * 9


def blocked(output):
    return output.get("decision") == "block"


def state(agent):
    return agent.box.json("session", "show", agent.id)["state"]


def hand_over(agent):
    """Stop until the gate gives up."""
    while blocked(agent.stop()):
        pass


def result_of(agent):
    (summary,) = agent.box.json("status")["recent"]
    return summary["gate"]["result"]


def verdict_for(output):
    """A passing verdict for the self-review that a stop asked for."""
    job = re.search(r'"job_id": "(\w+)"', context(output))[1]
    return json.dumps({"job_id": job, "verdict": "pass", "findings": []})


def working(box, **options):
    """An agent in its first turn, whose shell may have done whatever the test does next."""
    agent = box.agent(**options).start()
    agent.prompt()
    agent.use("Bash", {"command": "true"})
    return agent


def seen(agent):
    """Stop, and return the diff that the reviewer was given, if it was given one."""
    before = len(agent.box.reviewed())
    output = agent.stop()
    assert "internal-error" not in agent.box.reasons(), output
    return "".join(agent.box.reviewed()[before:])


def files(diff):
    return re.findall(r'(?m)^diff --git "?a/(.*?)"? "?b/', diff)


def added(diff):
    return re.findall(r"(?m)^\+(?!\+\+ )(.*)$", diff)


def on_side(box, files, *switch):
    box.git("switch", "-q", *switch, "side")
    box.commit(files)
    box.git("switch", "-q", "main")


def needs(box):
    """The kinds of what needs the person, the most urgent first."""
    return [item["kind"] for item in box.json("status")["needs_you"]]


def ask_permission(agent, command="make deploy", **fields):
    """Show a prompt about a shell call, and return the call's id."""
    call = agent.begin("Bash", {"command": command})
    output = agent.hook(
        "PermissionRequest", tool_name="Bash", tool_input={"command": command}, **fields
    )
    assert output == {}
    return call
