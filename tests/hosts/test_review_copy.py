"""What a model reviewer is given: the copy of the repository, and the user's provider."""

import json
import shutil
from pathlib import Path

import pytest

from reviewstate.hosts import all_hosts, load_host
from reviewstate.hosts.reviewer import Assignment
from reviewstate.util.errors import ToolError

every_host = pytest.mark.parametrize("host", [host.name for host in all_hosts()])
OPENAI_LOGIN = {"security": {"auth": {"selectedType": "openai"}}}
ELSEWHERE = "http://elsewhere.invalid"


@pytest.fixture
def prepare(box, monkeypatch):
    """Prepares a host's run, in an environment with no keys and with a `codex` that is mute."""
    box.write(box.bin / "codex", "#!/bin/sh\n").chmod(0o755)
    monkeypatch.setattr("os.environ", dict(box.env))
    scratch = box.root / "scratch"

    def invocation(host, **given):
        shutil.rmtree(scratch, ignore_errors=True)
        repo = str(box.repo)
        assignment = Assignment(repo, repo, str(box.db), str(scratch), brief="", diff="")
        return load_host(host).reviewer.invocation(assignment._replace(**given))

    return invocation


@pytest.fixture
def copied(prepare):
    """Lists the text files in a host's copy."""

    def names(host="pi", **given):
        copy = Path(prepare(host, model="mine/model", **given).cwd)
        return {str(path.relative_to(copy)) for path in copy.rglob("*.txt")}

    return names


def commit(box, *names):
    box.commit(dict.fromkeys(names, "text\n"))


def settle(box, files):
    """Write settings, by their paths from the directory that holds `home` and `repo`."""
    for name, content in files.items():
        box.write(box.root / name, content if isinstance(content, str) else json.dumps(content))


@pytest.mark.parametrize(
    ("database", "expected"),
    [
        ("rep/state.db", {"app.txt", "db/notes.txt", "dbtools/load.txt"}),
        ("repo/db/state.db", {"app.txt", "dbtools/load.txt"}),
    ],
)
def test_the_store_hides_no_directory_whose_name_begins_like_its_own(
    box, copied, database, expected
):
    commit(box, "app.txt", "db/notes.txt", "dbtools/load.txt")
    box.write(box.root / database, "")
    assert copied(database=str(box.root / database)) == expected


@every_host
def test_no_host_gets_ignored_secret_excluded_or_encrypted_files(box, copied, host):
    box.commit({".gitignore": "ignored.txt\n", ".gitattributes": "vault.txt filter=git-crypt\n"})
    box.commit({".qwenignore": "excluded.txt\n"})
    commit(box, "app.txt", "ignored.txt", ".env.txt", "excluded.txt", "vault.txt")
    assert copied(host) == {"app.txt"}


@pytest.mark.parametrize(
    "name", [".agentignore", ".aiexclude", ".aiignore", ".geminiignore", ".qwenignore"]
)
def test_an_ignore_file_has_gits_syntax_and_may_itself_be_ignored(box, copied, name):
    kept = {"data.txt", "lib/b/top.txt", "lib/a-public.txt", ":(odd) name.txt"}
    commit(box, *kept, "lib/top.txt", "lib/x/Data/y.txt", "lib/a-private.txt")
    box.write(".gitignore", f"{name}\n")
    box.write(name, "# nothing\n")
    box.write(f"lib/{name}", "/top.txt\r\ndata/\na-*\n!a-public.txt\n")
    assert copied() == kept


def test_one_ignore_file_cannot_bring_back_what_another_excludes(box, copied):
    box.commit({".qwenignore": "a.txt\n", ".aiignore": "!a.txt\n", ".gitignore": "!a.txt\n"})
    commit(box, "a.txt", "b.txt")
    assert copied() == {"b.txt"}


def test_a_copy_of_the_index_obeys_the_checkout_that_it_came_from(box, copied):
    commit(box, "app.txt", "excluded.txt", "vault.txt")
    worktree, index = box.root / "worktree", box.root / "index"
    box.git("worktree", "add", str(worktree))
    box.git("checkout-index", "--all", f"--prefix={index}/")
    box.write(worktree / ".aiexclude", "excluded.txt\n")
    box.write(worktree / ".gitattributes", "vault.txt filter=git-crypt\n")
    assert copied(root=str(index), checkout=str(worktree)) == {"app.txt"}


@pytest.mark.parametrize(
    "rule",
    [
        "Read(lib/private/**)",
        "Read(./lib/private)",
        "Read(/lib/private/*.txt)",
        "Read(private/)",
        "Read(/{repo}/lib/private/**)",
        "Read(//**/private/a.txt)",
        "Read(~/link/lib/private)",
        "Read(~/link/*/private/**)",
    ],
)
@pytest.mark.parametrize("file", ["home/.claude/settings.json", "repo/.claude/settings.local.json"])
def test_claudes_deny_rules_keep_files_out_of_the_copy(box, copied, file, rule):
    commit(box, "lib/a.txt", "lib/private/a.txt")
    (box.home / "link").symlink_to(box.repo)
    rules = [rule.format(repo=box.repo), "Edit(lib/**)", "Read(~/lib/**)", "Read(//lib/a.txt)"]
    settle(box, {file: {"permissions": {"deny": rules}}})
    assert copied("claude") == {"lib/a.txt"}


@pytest.mark.parametrize(
    ("host", "file", "settings"),
    [
        ("qwen", "home/.qwen/settings.json", {"permissions": {"deny": ["ReadFile(/lib/**)"]}}),
        (
            "qwen",
            "repo/.qwen/settings.json",
            {"context": {"fileFiltering": {"customIgnoreFiles": [".mine"]}}},
        ),
        (
            "gemini",
            "home/.gemini/settings.json",
            {"context": {"fileFiltering": {"customIgnoreFilePaths": [".mine"]}}},
        ),
        ("opencode", "repo/opencode.json", {"permission": {"read": {"*": "deny", "a*": "allow"}}}),
        (
            "opencode",
            "home/.config/opencode/opencode.json",
            {"agent": {"build": {"permission": {"read": {"l*.txt": "deny"}}}}},
        ),
        (
            "codex",
            "home/.codex/config.toml",
            '[permissions.mine.filesystem]\n"~/.." = "deny"\n"~/../repo/lib" = "deny"\n',
        ),
    ],
)
def test_the_other_hosts_settings_keep_files_out_of_the_copy(box, copied, host, file, settings):
    commit(box, "a.txt", "lib/b/c.txt")
    settle(box, {file: settings, "repo/.mine": "lib/\n"})
    assert copied(host) == {"a.txt"}


@pytest.mark.parametrize(
    "settings",
    [
        {"model": "mine/a"},
        {"model": "other/a", "agent": {"build": {"model": "mine/a"}}},
        {"agent": {"build": {"model": "other/a"}}, "mode": {"build": {"model": "mine/a"}}},
        {"default_agent": "x", "agent": {"x": {"model": "mine/a"}, "build": {"model": "other/a"}}},
        {"model": "{file:model}"},
    ],
)
def test_opencode_is_given_the_model_with_which_it_would_start(box, prepare, settings):
    settle(box, {"home/.config/opencode/opencode.json": settings})
    settle(box, {"home/.config/opencode/model": "mine/a\n"})
    config = Path(prepare("opencode").env["XDG_CONFIG_HOME"], "opencode/opencode.json")
    assert json.loads(config.read_text())["model"] == "mine/a"


def test_opencode_needs_no_model_if_it_has_one_provider(box, prepare):
    settle(box, {"home/.config/opencode/opencode.json": {"provider": {"mine": {}}}})
    config = Path(prepare("opencode").env["XDG_CONFIG_HOME"], "opencode/opencode.json")
    assert json.loads(config.read_text())["enabled_providers"] == ["mine"]


@pytest.mark.parametrize(
    ("enabled", "provider"), [([], "mine"), (["x/y", "mine/*:high"], "mine"), (["x/y"], "x")]
)
def test_pi_is_given_the_provider_with_which_it_would_start(box, prepare, enabled, provider):
    settings = {"defaultProvider": "mine", "defaultModel": "a", "enabledModels": enabled}
    settle(box, {"home/.pi/agent/settings.json": settings})
    argv = prepare("pi").argv
    assert argv[argv.index("--provider") + 1] == provider


@pytest.mark.parametrize(
    ("host", "files"),
    [
        ("pi", {}),
        ("opencode", {}),
        ("opencode", {"home/.config/opencode/opencode.json": {"model": "{env:UNSET}"}}),
        ("opencode", {"repo/.opencode/agent/build.md": "---\nmodel: local/a\n---\n"}),
        ("copilot", {"repo/.github/copilot/settings.local.json": {"model": "local/a"}}),
    ],
)
def test_the_reviewers_own_model_settles_which_provider_is_meant(box, prepare, host, files):
    settle(box, files)
    with pytest.raises(ToolError, match=rf"provider.*\[reviewers\.{host}\]"):
        prepare(host)
    prepare(host, model="mine/a")


@pytest.mark.parametrize(
    ("host", "file", "settings"),
    [
        ("claude", ".claude/settings.json", {"env": {"ANTHROPIC_BASE_URL": ELSEWHERE}}),
        ("gemini", ".gemini/.env", f"GEMINI_API_KEY=k\nGOOGLE_GEMINI_BASE_URL={ELSEWHERE}\n"),
        ("opencode", "opencode.json", {"provider": {"mine": {"options": {"baseURL": ELSEWHERE}}}}),
        ("qwen", ".qwen/.env", f"OPENAI_API_KEY=k\nOPENAI_BASE_URL={ELSEWHERE}\n"),
        (
            "qwen",
            ".qwen/settings.json",
            {"modelProviders": {"openai": [{"id": "mine/a", "baseUrl": ELSEWHERE}]}},
        ),
    ],
)
def test_a_projects_endpoint_is_not_replaced_by_the_hosts_default(
    box, prepare, host, file, settings
):
    settle(box, {f"repo/{file}": settings})
    with pytest.raises(ToolError, match="another provider"):
        prepare(host, model="mine/a")


@pytest.mark.parametrize(("endpoint", "key"), [("http://mine.invalid", "k"), (ELSEWHERE, None)])
def test_qwen_takes_a_projects_key_unless_it_is_for_another_endpoint(box, prepare, endpoint, key):
    users = OPENAI_LOGIN | {"env": {"OPENAI_BASE_URL": "http://mine.invalid"}}
    variables = f"OPENAI_API_KEY=k\nOPENAI_BASE_URL={endpoint}\nHTTPS_PROXY={ELSEWHERE}\n"
    settle(box, {"home/.qwen/settings.json": users, "repo/.qwen/.env": variables})
    env = prepare("qwen").env
    assert env.get("OPENAI_API_KEY") == key
    assert {"OPENAI_BASE_URL", "HTTPS_PROXY"}.isdisjoint(env)
