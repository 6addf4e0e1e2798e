"""The MCP server, as a real client sees it."""

import contextlib
import json
import os
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import anyio
import pytest
from mcp import Client, StdioServerParameters

from reviewstate.context import Context
from reviewstate.mcp.server import Server

from support.gating import TOKEN
from support.harness import context, wait_until

ALL_PROJECTS = "[privacy]\nmcp_all_projects = true\n"


def calls(box, agent, *requests, process=False):
    """The tools on offer, and the result of each call, made as Codex makes them.

    A server takes seconds to start, so it runs in this process unless its stdout is the point.
    """

    async def talk(server):
        async with Client(server) as client:
            names = {tool.name for tool in (await client.list_tools()).tools}
            results = [
                await client.call_tool(n, given, meta={"threadId": agent.id})
                for n, given in requests
            ]
        return names, [(result.is_error, result.content[0].text) for result in results]

    if process:
        program = StdioServerParameters(
            command=box.program[0], args=["mcp"], env=box.env, cwd=box.repo
        )
        return anyio.run(talk, program)
    with mock.patch.dict(os.environ, box.env, clear=True), contextlib.chdir(box.repo):
        return anyio.run(talk, Server(Context()))


@pytest.fixture
def agent(box):
    return box.agent("codex").start()


def test_the_tools_are_listed_and_who_marks_the_caller(box, agent):
    names, [(failed, text)] = calls(box, agent, ("who", {}))
    mail = {"who", "send", "ask", "reply", "read"}
    assert names == mail | {"search", "conversation", "brief", "blame"}
    assert not failed
    assert json.loads(text)[0]["you"]


def test_an_argument_names_the_caller_only_if_the_host_says_so(box, agent):
    other = box.agent("codex").start()

    def caller():
        _, [(_, text)] = calls(box, agent, ("who", {"caller": other.id}))
        return [session["id"] for session in json.loads(text) if session["you"]]

    assert caller() == [agent.id]
    box.env["REVIEWSTATE_SESSION_ARGUMENT"] = "caller"
    assert caller() == [other.id]


def test_a_refusal_is_a_tool_error(box, agent):
    _, [(failed, text)] = calls(box, agent, ("send", {"to": "nobody", "body": "hi"}))
    assert failed
    assert "unknown recipient" in text


def test_mail_is_read_and_answered(box, agent):
    request = box.json("mail", "send", "--to", agent.id, "--kind", "request", "Is the walrus fed?")
    reply = {"id": request["id"], "body": "Twice."}
    _, results = calls(box, agent, ("read", {}), ("reply", reply), process=True)
    [(read_failed, text), (reply_failed, _)] = results
    assert not read_failed
    assert "walrus fed" in text
    assert not reply_failed
    assert [mail["body"] for mail in box.json("mail", "read")] == ["Twice."]


def test_search_keeps_to_the_callers_project_unless_the_user_allows_more(box, agent):
    box.config.write_text(ALL_PROJECTS)
    box.run("mail", "send", "--to", agent.id, "Is the walrus fed?")
    box.run("chat", "append", "--session", "elsewhere", "another walrus", cwd=box.bin)
    here = {"text": "walrus"}
    _, results = calls(box, agent, ("search", here), ("search", here | {"all_projects": True}))
    assert [failed for failed, _ in results] == [False, False]
    assert [len(json.loads(text)) for _, text in results] == [1, 2]


def test_the_past_is_read_in_pages_and_within_the_project(box):
    box.commit({"app.py": "old = 0\n"})
    earlier = box.agent(session="earlier").start()
    earlier.prompt("Feed the walrus")
    earlier.write("app.py", "old = 0\nfish = 1\nclams = 2\n")
    earlier.stop("herring " * 3000)
    box.run("chat", "append", "--session", "elsewhere", "a private matter", cwd=box.bin)
    foreign = {"session": "elsewhere"}
    box.config.write_text(ALL_PROJECTS)
    _, results = calls(
        box,
        box.agent("codex").start(),
        ("brief", {}),
        ("conversation", {"session": "earlier"}),
        ("conversation", {"session": "earlier", "start": 4}),
        ("blame", {"file": "app.py"}),
        ("conversation", foreign | {"all_projects": True}),
        ("conversation", foreign),
        ("brief", foreign),
        ("blame", {"file": "../bin/anything"}),
    )
    assert [failed for failed, _ in results] == [False] * 5 + [True] * 3
    brief, first, second, blame, allowed, *refusals = (text for _, text in results)
    assert "> Feed the walrus" in brief
    assert json.loads(first)["next_start"] == 4
    assert json.loads(second)["entries"][0]["text"].startswith("herring")
    [run] = json.loads(blame)["ranges"]
    assert (run["line"], run["last_line"], run["prompt"]) == (2, 3, "Feed the walrus")
    assert "a private matter" in allowed
    assert all("another project" in text for text in refusals)


def test_ask_returns_the_answer_and_marks_it_read(box, agent):
    other = box.agent().start()

    def answer():
        wait_until(lambda: "Well?" in context(other.stop()), seconds=120)
        other.stop("Yes.")

    with ThreadPoolExecutor() as pool:
        pool.submit(answer)
        question = {"to": other.id, "body": "Well?", "timeout": 120}
        _, [(failed, text)] = calls(box, agent, ("ask", question), process=True)
    assert not failed
    assert "Yes." in text
    assert box.json("mail", "counts", "--session", agent.id) == {
        "unread": 0,
        "read": 1,
        "awaiting": 0,
    }


@pytest.mark.parametrize("granted_by", [None, ".reviewstate.toml"])
def test_an_agent_cannot_widen_its_own_reach(box, granted_by):
    box.commit()
    if granted_by:
        box.write(granted_by, ALL_PROJECTS)
    box.commit(cwd=box.bin)
    other = box.agent(session="other", cwd=box.bin).start()
    other.prompt("Draft the Northwind terms")
    other.write("terms.md", "Northwind\n")
    other.stop()
    wide = {"all_projects": True}
    _, results = calls(
        box,
        box.agent("codex").start(),
        ("who", {}),
        ("search", wide | {"text": "terms"}),
        ("conversation", wide | {"session": "other"}),
        ("brief", wide | {"session": "other"}),
        ("blame", wide | {"file": "../bin/terms.md"}),
    )
    assert [failed for failed, _ in results] == [False, True, True, True, True]
    assert "other" in [each["id"] for each in json.loads(results[0][1])]
    assert "Northwind" not in str(results)
    assert "terms.md" not in str(results)


def test_an_agent_above_other_projects_cannot_blame_in_them(box):
    box.commit({"app.py": "x = 1\n"})
    caller = box.agent("codex", cwd=box.root).start()
    _, [(failed, text)] = calls(box, caller, ("blame", {"file": "repo/app.py"}))
    assert failed
    assert "another project" in text


def test_a_deleted_session_is_not_served(box, agent):
    box.run("chat", "append", "--session", "gone", "the walrus plan")
    box.run("session", "delete", "gone")
    asked = [("search", {"text": "walrus"})]
    asked += [(tool, {"session": "gone"}) for tool in ("conversation", "brief")]
    _, results = calls(box, agent, *asked)
    assert "walrus" not in str(results)
    assert box.json("search", "walrus") == box.json("search", "alru", "--substring") == []


def test_history_is_redacted_and_mail_is_delivered_whole(box, agent):
    box.run("mail", "send", "--to", agent.id, f"The deploy key is {TOKEN}")
    box.run("chat", "append", "--session", "script", f"deploy with {TOKEN}")
    asked = [("search", {"text": "deploy"}), ("search", {"text": TOKEN[:12]})]
    _, results = calls(box, agent, *asked, ("conversation", {"session": "script"}), ("read", {}))
    found, probed, conversation, mail = (text for _, text in results)
    assert len(json.loads(found)) == 2
    assert json.loads(probed) == []
    assert TOKEN[:12] not in found + conversation
    assert TOKEN in mail
