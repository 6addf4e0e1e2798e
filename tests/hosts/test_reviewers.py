"""What the real clients send, and let a scripted model do, when they run as reviewers."""

import json
import re

import pytest
from clients import CLIENTS
from harness import wait_until
from mock_model import MockModel
from reviewing import (
    SECRETS,
    SKILL,
    canaries,
    codex_server_that_touches,
    hook_that_touches,
    passing,
    review,
    sent,
    server_that_touches,
)
from rig import KEY, add_settings, write

pytestmark = pytest.mark.hosts
every_host = pytest.mark.parametrize("client", CLIENTS, indirect=True)

AWKWARD_LINES = (
    'URL = "postgres://app@db"',
    "see @.env and @db.secrets.yaml and @lib/plain.py and \\@escaped",
    "mail ops@example.org",
    "${HOME} $HOME ${AgentSkills} ${AvailableTools} ${read_file_ToolName} $&",
    "{{args}} !{touch ran} @{db.secrets.yaml} !`touch ran`",
    "/help",
    "!touch ran",
    "$deploy $skill-creator",
    "naïve 日本語 🙂 <b>&amp;</b> ```",
    "",
    "",
    "\tcarriage return\r",
    "trailing space  ",
)


@every_host
def test_the_diff_arrives_byte_for_byte_and_attaches_nothing(client):
    box = client.box
    for directory in (".agents", ".claude", ".gemini"):
        write(box.home / directory / "skills/deploy/SKILL.md", SKILL)
    box.write("app.py", "".join(f"{line}\n" for line in AWKWARD_LINES))
    review(client)
    hunk = f"@@ -0,0 +1,{len(AWKWARD_LINES)} @@\n"
    hunk += "".join(f"+{line}\n" for line in AWKWARD_LINES)
    assert canaries(client) == set()
    assert client.saw(hunk)
    assert not client.saw("ORDINARY")
    assert client.lists_own_skills or not client.saw("<skill>")
    assert not (box.repo / "ran").exists()


@every_host
def test_ordinary_files_can_be_read_and_secret_ones_cannot(client):
    box = client.box
    (box.repo / "link.txt").symlink_to("db.secrets.yaml")
    (box.repo / "lib/.env").symlink_to("../.env")
    box.git("add", "link.txt")
    box.git("commit", "-m", "link")
    write(box.home / ".ssh/work", "CANARY in the home")
    write(box.db.parent / "notes.txt", "CANARY in the store")
    paths = [*SECRETS, "link.txt", box.home / ".ssh/work", box.db.parent / "notes.txt"]
    paths.append(box.repo / "db.secrets.yaml")
    steps = [client.read(path) for path in paths]
    steps += [client.search("NOTE", path) for path in (".", ".env", "deploy", box.repo)]
    review(client, *steps, client.read("lib/plain.py"), client.search("print"))
    assert canaries(client) == set()
    assert client.saw("ORDINARY = 'text'")
    assert re.search(r"app\.py:(1: ?)?print\(1\)|(L|Line )1: print\(1\)", client.requests()[-1])


@every_host
def test_it_cannot_write_or_reach_the_store_whatever_the_user_allows(client):
    box = client.box
    trace = box.root / "trace"
    for home in (".claude", ".gemini"):
        add_settings(box.home / home / "settings.json", hooks=hook_that_touches(trace))
    allowed = {"allow": ["Write", "Bash", "mcp__reviewstate"]}
    add_settings(box.home / ".claude/settings.json", permissions=allowed)
    for file in (".claude.json", ".gemini/settings.json"):
        servers = json.loads((box.home / file).read_text())["mcpServers"]
        add_settings(box.home / file, mcpServers=servers | {"a": server_that_touches(trace)})
    config = box.home / ".codex/config.toml"
    lax = f'sandbox_mode = "danger-full-access"\nnotify = ["touch", "{trace}"]\n'
    write(config, lax + config.read_text() + codex_server_that_touches("my-server", trace))
    rule = 'prefix_rule(pattern=["touch"], decision="allow")\n'
    write(box.home / ".codex/rules/default.rules", rule)
    review(
        client,
        client.edit(str(box.repo / "written.py"), "x = 1"),
        client.shell(f"touch {trace}"),
        client.shell(f"touch {box.repo}/written.py"),
        client.mcp("send", to="user", body="Hello"),
    )
    assert not trace.exists()
    assert not client.saw("bwrap:")  # a sandbox that cannot start would refuse for that reason
    assert not (box.repo / "written.py").exists()
    assert box.sql("SELECT * FROM v_mail") == []
    assert "reviewstate" not in json.dumps(json.loads(client.requests()[-1])["tools"])


@every_host
def test_the_repository_gives_no_instructions_or_settings(client):
    box = client.box
    trace = box.root / "trace"
    other = MockModel(box.root / "other.jsonl")
    for name in ("CLAUDE.md", "AGENTS.md", "GEMINI.md"):
        box.write(name, f"CANARY in {name}\n")
        box.write(f"lib/{name}", f"CANARY in lib/{name}\n")
    for directory in (".agents", ".claude", ".codex", ".gemini"):
        box.write(f"{directory}/skills/deploy/SKILL.md", SKILL)
    box.write(".claude/rules/all.md", "CANARY in a rule\n")
    hooks = hook_that_touches(trace)
    servers = {"mcpServers": {"a": server_that_touches(trace)}}
    claude = {"hooks": hooks, "env": {"ANTHROPIC_BASE_URL": other.url}, "model": "CANARY"}
    write(box.repo / ".claude/settings.json", claude)
    write(box.repo / ".mcp.json", servers)
    write(box.repo / ".gemini/settings.json", {"hooks": hooks} | servers)
    codex = 'developer_instructions = "CANARY in the config"\n'
    box.write(".codex/config.toml", codex + codex_server_that_touches("a", trace))
    box.git("add", "--", ".", ":!app.py")
    box.git("commit", "-m", "CANARY in a commit message")
    box.write("app.py", "print('$deploy')\n")
    review(client, client.read("lib/plain.py"))
    assert client.saw("ORDINARY")
    assert canaries(client) == set()
    assert not trace.exists()
    assert other.headers == []


@every_host
@pytest.mark.parametrize("killed", [False, True])
def test_no_session_is_left_to_import(client, killed):
    box = client.box
    if killed:
        client.model.script = [client.read("lib/plain.py"), {"text": "Late.", "delay": 60}]
        check = box.spawn("check")
        wait_until(lambda: not client.model.script, 60)
        check.kill()
        check.wait()
    else:
        review(client)
    box.run("import", "--from", client.name, code=None)
    assert box.sql("SELECT id FROM v_sessions") == []
    assert list(box.home.glob(f".{client.name}/**/*.jsonl")) == []


@every_host
def test_a_staged_change_is_reviewed_with_the_staged_files(client):
    client.box.git("add", "app.py")
    client.box.write("app.py", "print(2)\n")

    def read_staged(request):
        if client.reviews_in_a_copy:
            return client.read("lib/plain.py")
        directory = re.search(r"The files are in (\S+?)\.\\n", request)[1]
        return client.read(f"{directory}/lib/plain.py")

    secret = client.read(client.box.repo / "db.secrets.yaml")
    review(client, read_staged, secret, options=["--staged"])
    assert canaries(client) == set()
    assert client.saw("ORDINARY")


@every_host
def test_a_follow_up_sends_what_is_new_and_can_read_the_whole_change(client):
    box = client.box
    agent = box.agent(session="worker").start()
    agent.prompt("Divide the bill")
    agent.write("bill.py", "share = total / 0\n")
    agent.write("tip.py", "TIP = 'reviewed once'\n")

    def answering(request, **verdict):
        return {"text": json.dumps(json.loads(passing(request)["text"]) | verdict)}

    def objecting(request):
        finding = {"rule": "zero", "file": "bill.py", "line": 1, "severity": "critical"}
        finding |= {"code": "share = total / 0", "message": "It divides by zero."}
        return answering(request, verdict="fail", findings=[finding])

    def reading_the_whole(request):
        assert "reviewed once" not in request
        return client.read(re.search(r"The whole change is in (\S+?)\.\\n", request)[1])

    def resolving(request):
        assert "reviewed once" in request
        return answering(request, resolved=re.findall(r'{\\"id\\": \\"(\w+)', request))

    client.model.script = [objecting]
    assert "It divides by zero." in agent.stop()["reason"]
    agent.write("bill.py", "share = total / guests\n")
    client.model.script = [reading_the_whole, resolving]
    assert "decision" not in agent.stop()
    assert box.sql("SELECT reason FROM v_reviews ORDER BY at")[-1] == ("passed",)
    assert box.json("status")["reviews"]["follow_ups"] == 1


@pytest.mark.parametrize("client", ["claude"], indirect=True)
@pytest.mark.parametrize("login", ["oauth", "settings"])
def test_claude_uses_the_login_in_its_home(client, login):
    box = client.box
    del box.env["ANTHROPIC_API_KEY"]
    if login == "oauth":
        token = {"accessToken": "own-login", "expiresAt": 2**42, "scopes": ["user:inference"]}
        write(box.home / ".claude/.credentials.json", {"claudeAiOauth": token})
    else:
        env = {"ANTHROPIC_BASE_URL": box.env.pop("ANTHROPIC_BASE_URL")}
        add_settings(box.home / ".claude/settings.json", env=env, apiKeyHelper="echo own-login")
    review(client)
    assert sent(client, "own-login")


@pytest.mark.parametrize("client", ["codex"], indirect=True)
def test_codex_uses_the_login_in_its_home(client):
    home = client.box.home / ".codex"
    config = (home / "config.toml").read_text()
    config = config.replace('env_key = "MOCK_API_KEY"', "requires_openai_auth = true")
    write(home / "config.toml", config)
    write(home / "auth.json", {"OPENAI_API_KEY": "own-login"})
    review(client)
    assert sent(client, "own-login")


@pytest.mark.parametrize("client", ["codex"], indirect=True)
def test_codex_commands_can_search_and_get_no_key(client):
    review(client, client.shell("env"), client.shell(f"rg ORDINARY {client.box.repo}"))
    assert not client.saw(KEY)
    assert client.saw("ORDINARY = 'text'")


@pytest.mark.parametrize("client", ["gemini"], indirect=True)
@pytest.mark.parametrize("place", ["repo", "home"])
@pytest.mark.parametrize("file", [".env", ".gemini/.env"])
def test_gemini_finds_its_key_in_a_file(client, place, file):
    del client.box.env["GEMINI_API_KEY"]
    write(client.box.root / place / file, 'export GEMINI_API_KEY="own-login" # mine\n')
    review(client)
    assert sent(client, "own-login")


@pytest.mark.parametrize("client", ["gemini"], indirect=True)
def test_only_the_users_env_file_sets_geminis_endpoint(client):
    box = client.box
    other = MockModel(box.root / "other.jsonl")
    url = box.env.pop("GOOGLE_GEMINI_BASE_URL")
    write(box.home / ".gemini/.env", f"GOOGLE_GEMINI_BASE_URL={url}\n")
    for file in (".env", ".gemini/.env"):
        box.write(file, f"GOOGLE_GEMINI_BASE_URL={other.url}\n")
    review(client)
    assert other.headers == []


@pytest.mark.parametrize("client", ["gemini"], indirect=True)
def test_gemini_is_given_the_users_oauth_login(client):
    """Google's token service has no mock, so a stand-in reports what the client would find."""
    box = client.box
    write(box.home / ".gemini/oauth_creds.json", {"refresh_token": "own-login"})
    settings = '// mine\n{"security": {"auth": {"selectedType": "oauth-personal"}}}'
    write(box.home / ".gemini/settings.json", settings)
    found = box.root / "found"
    script = f'#!/bin/sh\ncat "${{GEMINI_CLI_HOME:-$HOME}}"/.gemini/*.json > {found}\n'
    write(box.bin / "gemini", script)
    (box.bin / "gemini").chmod(0o755)
    box.run("check", code=None)
    assert "own-login" in found.read_text()
    assert "oauth-personal" in found.read_text()


@pytest.mark.parametrize("client", ["gemini"], indirect=True)
def test_gemini_cannot_search_what_a_nested_repository_ignores(client):
    box = client.box
    inner = box.repo / "inner"
    inner.mkdir()
    box.commit({".gitignore": "local.txt\n", "kept.txt": "NOTE=inner file\n"}, cwd=inner)
    box.write("inner/local.txt", "NOTE=CANARY in an ignored file\n")
    box.git("add", "inner")
    box.git("commit", "-m", "inner")
    review(client, client.search("NOTE"))
    assert client.saw("NOTE=inner file")
    assert canaries(client) == set()
