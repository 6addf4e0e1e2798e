"""`install` and `uninstall`."""

import json
import os
import shlex
import stat
import subprocess
import tomllib

import pytest

from reviewstate.admin.install import install
from reviewstate.util import mounts

from support.harness import PYTHON, context

THEIRS = {"hooks": [{"type": "command", "command": "say-done"}]}


def commands(box, file, event):
    groups = json.loads((box.home / file).read_text())["hooks"][event]
    return [handler["command"] for group in groups for handler in group["hooks"]]


@pytest.fixture
def dotfile(box):
    """Claude's settings, with a hook of the user's, behind a link."""
    settings = {"model": "é", "hooks": {"Stop": [THEIRS]}}
    text = json.dumps(settings, indent=4, ensure_ascii=False) + "\n"
    real = box.write(box.root / "dotfiles/claude.json", text)
    real.chmod(0o640)
    (box.home / ".claude").mkdir()
    (box.home / ".claude/settings.json").symlink_to(real)
    return real


@pytest.fixture
def codex_config(box):
    return box.write(box.home / ".codex/config.toml", '# mine\nmodel = "m"\n')


def test_a_dry_run_writes_nothing(box, dotfile):
    before = dotfile.read_bytes()
    said, _, next_steps = box.run("install", "--dry-run").stdout.partition("Next:")
    assert "Would update" in said
    assert "will be recorded" not in said
    assert all(step in next_steps for step in ("gate on", "reviewstate import", "prune"))
    assert dotfile.read_bytes() == before


def test_installing_again_changes_nothing(box, dotfile, codex_config):
    assert "approve" in box.run("install").stdout
    assert box.json("install")["changed"] == []


def test_the_users_link_mode_and_hooks_are_kept(box, dotfile):
    box.run("install")
    assert (box.home / ".claude/settings.json").is_symlink()
    assert stat.S_IMODE(dotfile.stat().st_mode) == 0o640
    assert commands(box, ".claude/settings.json", "Stop")[0] == "say-done"


def test_the_mcp_server_is_given_time_for_an_ask(box, codex_config):
    box.run("install")
    server = tomllib.loads(codex_config.read_text())["mcp_servers"]["reviewstate"]
    assert server["tool_timeout_sec"] > 600


def test_uninstall_undoes_install(box, dotfile, codex_config):
    before = dotfile.read_bytes()
    box.run("install")
    box.run("uninstall")
    assert dotfile.read_bytes() == before
    assert codex_config.read_text().strip() == '# mine\nmodel = "m"'
    assert "reviewstate" not in (box.home / ".claude.json").read_text()


def test_our_hooks_keep_their_place(box, other):
    box.run("install", "--host", "codex")
    path = box.home / ".codex/hooks.json"
    settings = json.loads(path.read_text())
    settings["hooks"]["Stop"].append(THEIRS)
    path.write_text(json.dumps(settings))
    box.run(*other, "install", "--host", "codex")
    ours, theirs = commands(box, ".codex/hooks.json", "Stop")
    assert "other/state.db" in ours
    assert theirs == "say-done"


@pytest.mark.parametrize("command", ["install", "uninstall"])
def test_a_host_whose_file_cannot_be_parsed_is_skipped_and_named(box, command):
    if command == "uninstall":
        box.run("install", "--host", "claude")
    broken = box.write(box.home / ".gemini/settings.json", '// mine\n{"a": 1,, }')
    done = box.run(command, "--host", "gemini", "--host", "claude", "--json", code=64)
    assert f"gemini was skipped: {broken}" in done.stderr
    assert "line 2" in done.stderr
    assert json.loads(done.stdout)["hosts"] == ["claude"]
    assert broken.read_text() == '// mine\n{"a": 1,, }'
    is_installed = "reviewstate" in (box.home / ".claude/settings.json").read_text()
    assert is_installed == (command == "install")


def test_a_host_whose_file_cannot_be_written_is_skipped_and_named(box):
    (box.home / ".gemini").mkdir()
    (box.home / ".gemini/settings.json").symlink_to("/proc/read-only/settings.json")
    done = box.run("install", "--host", "gemini", "--host", "claude", "--json", code=64)
    assert "gemini was skipped" in done.stderr
    assert json.loads(done.stdout)["hosts"] == ["claude"]
    assert "reviewstate" in (box.home / ".claude/settings.json").read_text()


def test_comments_stay_where_the_host_allows_them(box):
    text = '{\r\n  // no vim keys\r\n  "general": {"vimMode": false} // ever\r\n}\r\n'
    settings = box.write(box.home / ".gemini/settings.json", text)
    box.run("install", "--host", "gemini")
    assert settings.read_text().startswith(
        '{\n  // no vim keys\n  "general": {"vimMode": false}, // ever\n  "hooks": {\n'
    )
    assert box.json("install", "--host", "gemini")["changed"] == []
    box.run("uninstall")
    assert settings.read_bytes() == text.encode()
    box.write(box.home / ".claude/settings.json", text)
    assert "claude was skipped" in box.run("install", "--host", "claude", code=64).stderr


def test_install_warns_of_a_network_disk(box, monkeypatch):
    table = "files:/export/user / nfs4 rw 0 0"
    monkeypatch.setattr(mounts, "file_system_of", lambda path: mounts.kind_in(table, path))
    [warning] = install(str(box.db), str(box.config), ["claude"], [], dry_run=True).warnings
    assert "nfs4" in warning
    assert "REVIEWSTATE_DB" in warning


def test_nothing_is_written_for_an_unknown_reviewer(box):
    error = box.run("install", "--host", "claude", "--reviewer", "rough", code=64).stderr
    assert "unknown reviewer" in error
    assert not (box.home / ".claude").exists()


def test_a_reviewer_is_added_to_the_config_as_it_was_saved(box):
    box.config.write_bytes("# mine\r\n[mail]\r\nhop_limit = 9\r\n".encode("utf-16"))
    box.run("install", "--reviewer", "ruff")
    settings = box.json("config", "show")
    assert settings["review.reviewers"] == {"value": ["ruff"], "source": str(box.config)}
    assert settings["mail.hop_limit"]["value"] == 9
    assert box.config.read_text().startswith("# mine")


def test_the_installed_commands_work_from_odd_paths(fresh):
    fresh.db = fresh.root / "it's 100% $odd? #1" / "state.db"
    fresh.env["REVIEWSTATE_DB"] = str(fresh.db)
    crontab = fresh.json("install", "--host", "gemini", env={"PYTHONDONTWRITEBYTECODE": "1"})[
        "crontab"
    ]
    # Even after an install that skipped byte-compilation, no hook has to compile anything.
    where = "import importlib.util as u; print(u.find_spec('reviewstate.hooks.events').cached)"
    assert os.path.exists(subprocess.check_output([PYTHON, "-Ic", where], text=True).strip())
    fresh.write("json.py", "raise SystemExit('the repository supplied a module')")
    agent = fresh.agent("gemini", "s")

    def fire(event, name):
        command = commands(fresh, ".gemini/settings.json", name)[0]
        env = {"REVIEWSTATE_DB": "/elsewhere", "PYTHONPATH": "."}
        return agent.shell(
            command, program=["sh", "-c"], stdin=agent.payload(event), env=env
        ).stdout

    fire("prompt", "BeforeAgent")
    assert fire("tool", "AfterTool") == ""
    fresh.run("mail", "send", "--to", "s", "ding")
    assert "ding" in context(json.loads(fire("tool", "AfterTool")))
    command = crontab.split(" ", 5)[5]
    assert "%" not in command.replace("\\%", "")
    done = subprocess.run(
        ["/bin/sh", "-c", command.replace("\\%", "%")], env={}, capture_output=True
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert fresh.json("status")["last_prune"]


def test_a_missing_program_does_not_drop_the_prompt(box):
    box.run("install", "--host", "gemini")
    command = commands(box, ".gemini/settings.json", "BeforeAgent")[0]
    broken = command.replace(shlex.split(command)[0], "/gone/python")
    assert subprocess.run(["sh", "-c", broken], capture_output=True).returncode == 0


def test_dotted_toml_keys_keep_their_meaning(box):
    text = 'mcp_servers.a.command = "a"\nsandbox_mode = "read-only"\n'
    path = box.write(box.home / ".codex/config.toml", text)
    box.run("install", "--host", "codex")
    installed = tomllib.loads(path.read_text())
    assert installed["mcp_servers"].pop("reviewstate")
    assert installed == tomllib.loads(text)
    assert box.json("install", "--host", "codex")["changed"] == []
    box.run("uninstall")
    assert tomllib.loads(path.read_text()) == installed


def test_it_says_when_it_found_no_agent(box, monkeypatch):
    monkeypatch.setenv("PATH", str(box.bin))

    def steps():
        return "\n".join(install(str(box.db), str(box.config), [], [], dry_run=True).steps)

    assert "No agent was found" in steps()
    (box.home / ".qwen").mkdir()
    assert "No agent was found" not in steps()
