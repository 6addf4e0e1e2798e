"""Who may use the page, and what a request can and cannot do. No browser is needed."""

import http.client
import re
import signal
import socket
from urllib.parse import urlencode, urlsplit

import pytest

from reviewstate.reports.html import markup
from reviewstate.web.guard import Guard

from support.gating import TOKEN, hand_over, needs
from support.harness import wait_until
from support.page import serve


def request(address, path, method="GET", form=None, **headers):
    connection = http.client.HTTPConnection(urlsplit(address).netloc, timeout=30)
    connection.request(method, path, urlencode(form) if form else None, headers)
    response = connection.getresponse()
    response.text = response.read().decode()
    connection.close()
    return response


def sign_in(address):
    response = request(address, "/?" + urlsplit(address).query)
    assert response.status == 303
    assert not urlsplit(response.headers["location"]).query
    assert "HttpOnly" in response.headers["set-cookie"]
    return response.headers["set-cookie"].partition(";")[0]


def test_only_the_holder_of_the_token_gets_in_and_only_the_page_can_act(gated, agent):
    agent.write("new.py", "BUG\nkey = 'fine'\n")
    hand_over(agent)
    gated.run("chat", "append", "--session", agent.id, f"Use {TOKEN}")
    gated.run("mail", "send", "--from", agent.id, "--to", "user", "--kind", "request", "May I?")
    server, address = serve(gated)
    origin, _, token = address.partition("/?token=")
    for path in ("/", "/?token=wrong", "/?code=", "/pulse", "/static/page.js", "/nothing"):
        assert request(address, path).status == 403
    cookie = sign_in(address)
    assert token not in cookie
    assert request(address, "/", Cookie=cookie, Host="example.invalid").status == 403

    waive = f"/do/waive?id={agent.id}"
    for headers in ({}, {"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}):
        assert request(address, waive, "POST", Cookie=cookie, **headers).status == 403
    assert request(address, waive, "POST", Origin=origin).status == 403
    assert request(address, waive, Cookie=cookie).status == 405
    stale = request(address, waive, "POST", Cookie=cookie, Origin=origin)
    assert (stale.status, "look again" in stale.text) == (409, True)

    # Following every link, with the previews of all actions, changes nothing and shows no secret.
    before = gated.run("export", "--exact").stdout.partition("\n")[2]
    pending, seen = ["/", "/search?q=use"], set()
    while pending:
        seen.add(path := pending.pop())
        page = request(address, path, Cookie=cookie)
        assert (page.status, TOKEN in page.text) == (200, False), path
        assert "default-src 'none'" in page.headers["content-security-policy"]
        links = {each.replace("&amp;", "&") for each in re.findall('href="(/[^"#]*)', page.text)}
        pending += links - seen - set(pending)
    assert sum("/confirm" in path for path in seen) >= 4
    assert gated.run("export", "--exact").stdout.partition("\n")[2] == before
    assert needs(gated) == ["request", "open-change"]
    for path in ("/session", "/session?id=nobody", f"/change?id={agent.id}&turn=x"):
        assert request(address, path, Cookie=cookie).status == 400

    server.send_signal(signal.SIGINT)
    assert server.wait(30) == 0
    assert token not in server.stderr.read()
    written = [path for path in gated.home.rglob("*") if path.is_file()]
    assert not any(token.encode() in path.read_bytes() for path in written)


def test_the_browser_gets_a_code_that_works_once(box):
    browser, opened = box.bin / "browser", box.root / "opened"
    browser.write_text(f'#!/bin/sh\necho "$1" > {opened}.new; mv {opened}.new {opened}')
    browser.chmod(0o755)
    _, address = serve(box, "--port", "0", env={"BROWSER": str(browser)})
    wait_until(opened.exists)
    given = opened.read_text().strip()
    assert address.partition("token=")[2] not in given
    sign_in(given)
    assert request(given, "/?" + urlsplit(given).query).status == 403


def test_a_code_expires(monkeypatch):
    from starlette.requests import Request

    guard = Guard(1)
    query = urlsplit(guard.one_use_address()).query.encode()
    monkeypatch.setattr("time.monotonic", lambda: 1e12)
    scope = {"type": "http", "method": "GET", "query_string": query}
    late = Request(scope | {"headers": [(b"host", b"127.0.0.1:1")]})
    assert guard._refusal_or_sign_in(late).status_code == 403


def test_an_agent_cannot_start_it_and_a_busy_port_is_named(box):
    refused = box.agent().start().shell("web", "--no-open", "--port", "0")
    assert (refused.returncode, refused.stdout) == (1, "")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert "--port 0" in box.run("web", "--no-open", "--port", port, code=74).stderr


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script> <img src=x onerror=alert(1)>",
        "![x](https://example.invalid/x.png) ![y][r]\n\n[r]: https://example.invalid/y",
        "[x](javascript:alert(1)) [y](JaVa&#x53;cript:alert(1)) <javascript:alert(1)>",
        "[x](/do/waive) [y](//example.invalid) [z](data:text/html,x)",
        '```html"><script>\n<script>alert(1)</script>\n```',
        "| a |\n|--:|\n| <b style=x> |",
    ],
)
def test_markdown_runs_and_loads_nothing(text):
    tags = re.findall("<[^>]*>", markup.markdown(text))
    assert not [tag for tag in tags if re.search(r"<(script|img)|\s(href|src|style|on\w+)=", tag)]
