"""An export is redacted throughout, and `--exact` is not."""

import base64
import json
import zlib
from pathlib import Path

import pytest

from support.gating import TOKEN, hand_over, working

PLAIN = "c0rrect-h0rse"
SETTINGS = f'DEBUG = False\nKEY = "{TOKEN}"\n'


def unpacked(box, *options):
    records = box.json("export", *options)
    packed = [each["data"] for each in records if each["type"] in ("blobs", "draft_file")]
    contents = (zlib.decompress(base64.b64decode(data)).replace(b"\0", b"") for data in packed)
    return json.dumps(records) + b"".join(contents).decode(errors="replace")


@pytest.fixture
def leaky(box):
    """A store with a secret in every kind of place."""
    box.config.write_text("[privacy]\nredact_transcripts = false")
    box.commit({".gitignore": ".env\n", "orders/prices.py": "DISCOUNT = 0\n"})
    box.write("orders/.env", f"SMTP_PW={PLAIN}\n")
    box.write("settings.py", SETTINGS)
    agent = box.agent(session="s").start()
    agent.prompt(f"Use {TOKEN}")
    agent.use("Read", {"file_path": "orders/.env"}, f"SMTP_PW={PLAIN}\n")
    agent.write("settings.py", "DEBUG = True\n")
    agent.write("clean.py", "HARMLESS = 1\n")
    agent.stop()
    box.write("windows.ini", f"key={TOKEN}".encode("utf-16"))
    box.write("local.env", f"SALT={PLAIN}\n")
    box.run("checkpoint", "create", "--session", "s", "--label", f"with {TOKEN}")
    box.run("mail", "send", "--from", "s", "--to", "user", f"I used {TOKEN}")
    box.run("session", "set", "s", "db_password", "--text", PLAIN)
    box.run("cache", "put", "k", "--data", json.dumps({"note": [TOKEN]}))
    box.run("attachment", "add", "-", "--name", "log.txt", "--session", "s", stdin=TOKEN)
    box.run("session", "create", "--id", "d", "--brief", TOKEN, "--module", "m=orders")
    return box


def test_no_secret_leaves_and_that_is_no_failure(leaky):
    text = unpacked(leaky)
    assert TOKEN not in text
    assert PLAIN not in text
    assert "HARMLESS = 1" in text


def test_reports_are_redacted_too(leaky):
    for options in (("--since", "7d"), ("--session", "s")):
        page = leaky.run("report", *options, "--output", "-").stdout
        assert TOKEN[:12] not in page
        assert PLAIN not in page
    assert TOKEN in leaky.json("mail", "read")[0]["body"]


def test_what_was_left_out_is_never_restored_as_if_whole(leaky, other):
    done = leaky.run(*other, "import", "--from", "export", stdin=leaky.run("export").stdout)
    assert "the export was redacted" in done.stderr
    assert not Path(leaky.json(*other, "session", "show", "d")["modules"][0]["path"]).exists()
    leaky.write("local.env", "SALT=new\n")
    (checkpoint,) = leaky.json(*other, "checkpoint", "list", "s")
    restore = ("checkpoint", "restore", checkpoint["sequence"], "--session", "s")
    assert "--exact" in leaky.run(*other, *restore, code=74).stderr
    assert (leaky.repo / "local.env").read_text() == "SALT=new\n"
    assert leaky.json(*other, "session", "undo", "s", "--dry-run", code=1)["skipped"] == [
        "settings.py"
    ]


def test_an_exact_export_moves_everything(leaky, other):
    exact = leaky.run("export", "--exact").stdout
    leaky.run(*other, "import", "--from", "export", "--include-cache", stdin=exact)
    draft = leaky.json(*other, "session", "show", "d")["modules"][0]["path"]
    assert Path(draft, ".env").read_text() == f"SMTP_PW={PLAIN}\n"
    leaky.run(*other, "session", "undo", "s")
    assert (leaky.repo / "settings.py").read_text() == SETTINGS


def test_an_exact_export_keeps_changes_open_and_purged_sessions_out(gated, other):
    agent = working(gated)
    agent.write("app.py", "BUG\n")
    hand_over(agent)
    gated.run("chat", "append", "--session", "purged", "Forget this.")
    earlier = gated.run("export", "--session", "purged").stdout
    gated.run("session", "delete", "purged", "--purge")
    for text in (gated.run("export", "--exact").stdout, earlier):
        gated.run(*other, "import", "--from", "export", stdin=text)
    assert gated.json(*other, "gate", "show") == gated.json("gate", "show") != []
    assert gated.json(*other, "search", "Forget") == []


def test_an_agent_gets_no_exact_export(box):
    done = box.agent().start().shell("export", "--exact")
    assert (done.returncode, done.stdout) == (1, "")


@pytest.mark.parametrize("layout", [str, lambda text: json.dumps(json.loads(text), indent=2)])
def test_the_json_form_can_be_imported(box, other, layout):
    box.run("chat", "append", "--session", "s", "Hello.")
    array = layout(box.run("export", "--json").stdout)
    cut_off = box.run(*other, "import", "--from", "export", stdin=array[:-20], code=64)
    assert "cut off" in cut_off.stderr
    assert box.json(*other, "import", "--from", "export", stdin=array)["added"] == 1


def test_a_cut_off_export_is_a_failure(box, other):
    box.run("chat", "append", "--session", "s", "Hello.")
    start = "".join(box.run("export").stdout.splitlines(keepends=True)[:-1])
    assert box.json(*other, "import", "--from", "export", stdin=start, code=1)["added"] == 1


def test_a_redacted_entry_is_known_again(box):
    box.run("chat", "append", "--session", "s", f"Use {TOKEN}")
    assert box.json("import", "--from", "export", stdin=box.run("export").stdout)["added"] == 0
