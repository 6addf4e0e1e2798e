import json
from concurrent.futures import ThreadPoolExecutor

import anyio
import pytest
from harness import context, wait_until
from mcp import Client, StdioServerParameters


def calls(box, agent, *requests):
    """The tools on offer, and the result of each call, made as Codex makes them."""

    async def talk():
        server = StdioServerParameters(
            command=box.program[0], args=["mcp"], env=box.env, cwd=box.repo
        )
        async with Client(server) as client:
            names = {tool.name for tool in (await client.list_tools()).tools}
            results = [
                await client.call_tool(n, given, meta={"threadId": agent.id})
                for n, given in requests
            ]
        return names, [(result.is_error, result.content[0].text) for result in results]

    return anyio.run(talk)


@pytest.fixture
def agent(box):
    return box.agent("codex").start()


def test_mail_and_search(box, agent):
    request = box.json("mail", "send", "--to", agent.id, "--kind", "request", "Is the walrus fed?")
    box.run("chat", "append", "--session", "elsewhere", "another walrus", cwd=box.bin)
    names, results = calls(
        box,
        agent,
        ("who", {}),
        ("read", {}),
        ("reply", {"id": request["id"], "body": "Twice."}),
        ("send", {"to": "nobody", "body": "hi"}),
        ("search", {"text": "walrus"}),
        ("search", {"text": "walrus", "all_projects": True}),
    )
    who, read, _, refusal, here, everywhere = (text for _, text in results)
    assert names == {"who", "send", "ask", "reply", "read", "search"}
    assert [failed for failed, _ in results] == [False, False, False, True, False, False]
    assert json.loads(who)[0]["you"] and "walrus fed" in read and "unknown recipient" in refusal
    assert (len(json.loads(here)), len(json.loads(everywhere))) == (1, 2)
    assert [mail["body"] for mail in box.json("mail", "read")] == ["Twice."]


def test_ask_returns_the_answer_and_marks_it_read(box, agent):
    other = box.agent().start()

    def answer():
        wait_until(lambda: "Well?" in context(other.stop()))
        other.stop("Yes.")

    with ThreadPoolExecutor() as pool:
        pool.submit(answer)
        _, [(failed, text)] = calls(
            box, agent, ("ask", {"to": other.id, "body": "Well?", "timeout": 30})
        )
    assert not failed and "Yes." in text
    assert box.json("mail", "counts", "--session", agent.id) == {
        "unread": 0,
        "read": 1,
        "awaiting": 0,
    }
