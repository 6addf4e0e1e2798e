"""What must not reach a reviewer or stay in the temporary directory."""

import os
import signal
import subprocess

import pytest

from support.gating import TOKEN
from support.harness import wait_until


def test_a_hunk_from_the_middle_of_a_key_is_not_sent(gated):
    body = "".join(f"MIIEvQIBADANBgkqhkiG9w0BAQEFAASC{number:032}\n" for number in range(20))
    key = f"-----BEGIN PRIVATE KEY-----\n{body}-----END PRIVATE KEY-----\n"
    gated.commit({"keys.py": key})
    gated.write("keys.py", key.replace("010", "0X0"))
    assert gated.json("check", code=None)["reason"] == "secrets"
    assert gated.reviewed() == []


def test_a_repository_in_a_plain_folder_keeps_its_ignored_files(gated):
    folder = gated.root / "projects"
    for place in ("shop", "shop/nested"):
        gated.commit(cwd=gated.write(folder / place / ".gitignore", "*.cfg\n").parent)
    agent = gated.agent(cwd=folder).start()
    agent.prompt()
    for name in ("shop/local.cfg", "shop/nested/local.cfg"):
        agent.edit(name, "CANARY\n")
    for name in ("loose.py", "shop/new.py", "shop/nested/new.py"):
        agent.edit(name, "reviewed\n")
    agent.stop()
    diff = "".join(gated.reviewed())
    assert "local.cfg" not in diff
    assert diff.count("+reviewed") == 3


@pytest.mark.parametrize("variable", ["GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_COUNT"])
def test_the_users_ignore_rules_hold_wherever_git_finds_them(gated, variable):
    rules = gated.write(gated.root / "ignore", "*.cfg\n")
    env = {variable: str(gated.write(gated.root / "gitconfig", f"[core]\nexcludesFile = {rules}"))}
    if variable == "GIT_CONFIG_COUNT":
        env = {variable: "1", "GIT_CONFIG_KEY_0": "core.excludesFile"}
        env["GIT_CONFIG_VALUE_0"] = str(rules)
    gated.write("local.cfg", "CANARY\n")
    assert gated.json("check", env=env)["reason"] == "unchanged"


@pytest.mark.skipif(os.getuid() != 0, reason="needs to give files away")
def test_someone_elses_repository_is_read_only_once_it_is_called_safe(gated):
    gated.write("app.py", "fine\n")
    subprocess.run(["chown", "-R", "12345", gated.repo], check=True)
    assert "safe.directory" in gated.run("check", code=74).stderr
    gated.git("config", "--global", "safe.directory", gated.repo, cwd=gated.home)
    assert gated.json("check")["reason"] == "passed"


@pytest.mark.parametrize("mark", [b"\xff\xfe", b"\xfe\xff"])
def test_a_byte_order_mark_hides_no_text(gated, mark):
    gated.write("run.sh", mark + b"\necho BUG\n")
    assert gated.json("check", code=1)["findings"][0]["code"] == "echo BUG"
    gated.write("run.sh", mark + f"\nuse {TOKEN}\n".encode())
    assert gated.json("check", code=1)["reason"] == "secrets"


def test_a_killed_review_leaves_nothing_in_the_temporary_directory(gated):
    temporary = gated.root / "tmp"
    temporary.mkdir()
    gated.write("app.py", "HANG\n")
    gated.git("add", "app.py")
    gated.write("app.py", "not staged\n")
    check = gated.spawn("check", "--staged", env={"TMPDIR": str(temporary)})
    wait_until((gated.root / "child").exists)
    assert list(temporary.glob("*/change.diff"))
    check.send_signal(signal.SIGKILL)
    wait_until(lambda: not os.listdir(temporary))
