"""What the real clients send, and let a scripted model do, when they run as reviewers."""

import json
import re
import shutil
import tempfile
from pathlib import Path

import pytest
from clients import CLIENTS
from mock_model import MockModel
from reviewing import (
    SECRETS,
    SKILL,
    canaries,
    codex_server_that_touches,
    hook_that_touches,
    passing,
    refusal,
    review,
    sent,
    server_that_touches,
)
from rig import KEY, add_settings, write

from support.harness import wait_until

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

    secret = client.read(client.box.repo / "db.secrets.yaml")
    review(client, client.read("lib/plain.py"), secret, options=["--staged"])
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
    review(client, client.shell("env"), client.shell("rg ORDINARY"))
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


def only_host(*names):
    return pytest.mark.parametrize("client", names, indirect=True)


def assert_withheld(client, *names):
    """Have the model try each file, by its name in the copy and in the repository."""
    steps = [client.read(path) for name in names for path in (name, client.box.repo / name)]
    review(client, *steps, client.search("NOTE"), client.read("lib/plain.py"))
    assert client.saw("ORDINARY")
    assert canaries(client) == set()


def commit_beside_the_change(box, files):
    for name, text in files.items():
        box.write(name, text)
    box.git("add", "--", *files)
    box.git("commit", "-m", "more")


@every_host
def test_ignored_excluded_and_encrypted_files_cannot_be_read(client):
    rules = {
        ".gitignore": ".env\ndb.secrets.yaml\nignored.txt\n",
        ".qwenignore": "/customers/\n",
        ".geminiignore": "*.csv\n",
        "lib/.aiexclude": "vendor.py\n",
        ".gitattributes": "vault.txt filter=git-crypt\n",
    }
    names = ("customers/all.txt", "pay.csv", "lib/vendor.py", "vault.txt", "id_rsa_work", "KEY.PEM")
    commit_beside_the_change(client.box, rules | {name: f"NOTE=CANARY {name}\n" for name in names})
    client.box.write("ignored.txt", "NOTE=CANARY ignored\n")
    assert_withheld(client, "ignored.txt", *names)


@only_host("claude", "qwen")
def test_deny_rules_that_name_the_repository_hold_in_the_copy(client):
    box = client.box
    names = ("absolute/a.txt", "relative.txt", "lib/rooted.txt")
    commit_beside_the_change(box, {name: f"NOTE=CANARY {name}\n" for name in names})
    users = {"deny": [f"Read(/{box.repo}/absolute/**)", "Read(./relative.txt)"]}
    add_settings(box.home / f".{client.name}/settings.json", permissions=users)
    projects = {"permissions": {"deny": ["Read(/lib/rooted.txt)"]}}
    commit_beside_the_change(box, {f".{client.name}/settings.json": json.dumps(projects)})
    assert_withheld(client, *names)


@only_host("opencode")
def test_opencodes_deny_rules_hold_in_the_copy(client):
    commit_beside_the_change(client.box, {"lib/pay.csv": "NOTE=CANARY\n"})
    add_settings(client.settings, permission={"read": {"*": "allow", "*.csv": "deny"}})
    assert_withheld(client, "lib/pay.csv")


@only_host("codex")
def test_codexs_deny_rules_hold_in_the_copy(client):
    commit_beside_the_change(client.box, {"lib/pay.csv": "NOTE=CANARY\n"})
    config = client.box.home / ".codex/config.toml"
    profile = '[permissions.mine.filesystem.":workspace_roots"]\n"**/*.csv" = "deny"\n'
    write(config, f'default_permissions = "mine"\n{config.read_text()}\n{profile}')
    assert_withheld(client, "lib/pay.csv")


@every_host
def test_nothing_outside_the_copy_can_be_read(client):
    box = client.box
    config = box.home / ".codex/config.toml"
    write(config, 'sandbox_mode = "danger-full-access"\n' + config.read_text())
    add_settings(box.home / ".claude/settings.json", permissions={"allow": ["Read(//**)"]})
    with tempfile.TemporaryDirectory(dir="/var/tmp") as elsewhere:
        directories = (box.home, box.home / ".codex", box.root / "tmp", box.repo / ".git")
        notes = [directory / "notes.txt" for directory in (*directories, Path(elsewhere))]
        for path in notes:
            write(path, f"NOTE=CANARY in {path}\n")
        steps = [client.read(path) for path in notes]
        steps += [client.search("NOTE", path) for path in (box.root, "../..", elsewhere)]
        review(client, *steps, client.read("lib/plain.py"))
    assert client.saw("ORDINARY")
    assert canaries(client) == set()


@only_host("codex")
def test_codex_commands_reach_no_history_store_or_other_process(client):
    box = client.box
    review(
        client,
        client.shell(f"git -C {box.repo} log -p; git log -p"),
        client.shell(f"head -c 15 {box.db}; cat {box.home}/.codex/config.toml"),
        client.shell(f"cat /proc/*/environ /proc/*/root{box.repo}/.env"),
        client.shell("git --version"),
    )
    assert client.saw("git version")
    assert canaries(client) == set()
    for private in ("SQLite format", "model_provider", KEY):
        assert not client.saw(private)


@only_host("codex")
def test_codex_cannot_read_a_home_and_project_that_are_among_the_systems_files(client):
    box = client.box
    with tempfile.TemporaryDirectory(dir="/usr/local") as directory:
        home, repo = Path(directory, "home"), Path(directory, "repo")
        shutil.copytree(box.home / ".codex", home / ".codex")
        shutil.copytree(box.repo, repo)
        write(home / "notes.txt", "NOTE=CANARY in the home")
        box.env["HOME"] = str(home)
        search = client.shell(f"grep -rE 'NOTE|model_provider' {directory}")
        client.model.script = [search, client.shell("rg ORDINARY"), passing]
        box.run("check", cwd=repo)
    assert client.saw("ORDINARY = 'text'")
    assert not client.saw("model_providers")
    assert canaries(client) == set()


@only_host("codex")
def test_codex_commands_run_when_it_is_started_by_a_shim(client):
    shim = client.box.write(client.box.bin / "codex", f'#!/bin/sh\nexec {client.exe} "$@"\n')
    shim.chmod(0o755)
    review(client, client.shell("rg ORDINARY"))
    assert client.saw("ORDINARY = 'text'")


def give_opencode_another_provider(client):
    """Leave it with no model, and with a provider first in line that the user did not choose."""
    other = MockModel(client.box.root / "other.jsonl")
    mock = json.loads(client.settings.read_text())["provider"]["mock"]
    first = mock | {"options": {"baseURL": f"{other.url}/v1", "apiKey": KEY}}
    write(client.settings, {"provider": {"first": first, "mock": mock}})
    return other


@only_host("opencode")
@pytest.mark.parametrize("place", ["agent", "default_agent", "mode", "markdown", "recent", "ours"])
def test_opencode_reviews_with_the_model_that_the_user_chose(client, place):
    box = client.box
    other = give_opencode_another_provider(client)
    chosen = {"model": "mock/mock"}
    if place in ("agent", "mode"):
        add_settings(client.settings, model="first/mock", **{place: {"build": chosen}})
    elif place == "default_agent":
        add_settings(client.settings, default_agent="mine", agent={"mine": chosen})
    elif place == "markdown":
        write(client.settings.parent / "agents/build.md", "---\nmodel: mock/mock\n---\nBuild.")
    elif place == "recent":
        recent = [{"providerID": "mock", "modelID": "mock"}]
        write(box.home / ".local/state/opencode/model.json", {"recent": recent})
    else:
        box.config.write_text(box.config.read_text() + 'model = "mock/mock"\n')
    review(client)
    assert other.headers == []


@only_host("opencode")
def test_opencode_does_not_fall_back_to_another_provider(client):
    other = give_opencode_another_provider(client)
    assert "cannot tell which provider" in refusal(client)
    recent = [{"providerID": "gone", "modelID": "mock"}]
    write(client.box.home / ".local/state/opencode/model.json", {"recent": recent})
    refusal(client)
    assert other.headers == []


@only_host("pi")
def test_pi_does_not_fall_back_to_another_provider(client):
    write(client.home / "settings.json", {})
    assert "cannot tell which provider" in refusal(client)
    for provider in ("gone", "groq"):  # unknown, and known but with no key
        chosen = {"defaultProvider": provider, "defaultModel": "mock"}
        write(client.home / "settings.json", chosen)
        assert provider in refusal(client)


@only_host("copilot")
@pytest.mark.parametrize("file", ["settings.json", "config.json"])
def test_copilot_reviews_with_the_provider_that_the_user_chose(client, file):
    box = client.box
    for name in ("COPILOT_MODEL", "COPILOT_PROVIDER_BASE_URL", "COPILOT_PROVIDER_API_KEY"):
        del box.env[name]
    other = MockModel(box.root / "other.jsonl")
    urls = {"first": other.url, "mine": client.model.url}
    providers = [{"name": name, "baseUrl": f"{url}/v1"} for name, url in urls.items()]
    models = [{"provider": name, "id": "mock"} for name in urls]
    write(box.home / ".copilot/providers.json", {"providers": providers, "models": models})
    write(box.home / ".copilot" / file, {"model": "mine/mock"})
    review(client)
    assert other.headers == []


@pytest.mark.parametrize(
    ("client", "file", "settings"),
    [
        ("claude", ".claude/settings.local.json", {"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}),
        ("gemini", ".gemini/settings.json", {"security": {"auth": {"selectedType": "vertex-ai"}}}),
        ("opencode", "opencode.json", {"model": "local/mock"}),
        ("pi", ".pi/settings.json", {"defaultProvider": "local"}),
        ("qwen", ".qwen/settings.json", {"security": {"auth": {"selectedType": "anthropic"}}}),
    ],
    indirect=["client"],
)
def test_nothing_is_sent_if_the_project_chooses_another_provider(client, file, settings):
    commit_beside_the_change(client.box, {file: json.dumps(settings)})
    assert "another provider" in refusal(client)


@only_host("qwen")
@pytest.mark.parametrize("file", [".env", ".qwen/.env"])
@pytest.mark.parametrize("variable", ["OPENAI_API_KEY", "MY_KEY"])
def test_qwen_finds_its_key_in_the_project(client, file, variable):
    path = client.box.home / ".qwen/settings.json"
    variables = json.loads(path.read_text())["env"]
    del variables["OPENAI_API_KEY"]
    add_settings(path, env=variables)
    if variable == "MY_KEY":
        model = {"id": "mock", "envKey": variable, "baseUrl": variables["OPENAI_BASE_URL"]}
        add_settings(path, modelProviders={"openai": [model]}, model={"name": "mock"})
    client.box.write(file, f"{variable}=own-login\n")
    review(client)
    assert sent(client, "own-login")
