"""What each release stored still opens, and what it offered is still there.

`scripts/freeze` made the fixtures with the release itself. Never edit them.
"""

import json
import shlex
import tarfile
from pathlib import Path

import pytest

import reviewstate

from support import DATA, surface
from support.harness import PYTHON, context

RELEASES = sorted((DATA / "releases").iterdir())
SETTINGS = (".claude/settings.json", ".codex/hooks.json", ".gemini/settings.json")
SERVERS = (".claude.json", ".codex/config.toml")
PATH_COLUMNS = (
    "sessions.cwd",
    "sessions.project",
    "findings.project",
    "finding_turns.project",
    "modules.source",
    "presence.transcript",
    "presence.home",
    "transcripts.path",
    "cache.data",
    "reviews.project",
    "edits.project",
)
TABLES_WITH_ROOT = ("gates", "checkpoint_trees", "marks", "edits", "review_memories")


class Release:
    """A release's home and repository, moved into a sandbox."""

    def __init__(self, folder, box):
        self.folder, self.box = folder, box
        self.root = json.loads((folder / "printed.json").read_text())["root"]
        self.printed = json.loads(self.moved(folder / "printed.json"))
        with tarfile.open(folder / "files.tar.gz") as archive:
            archive.extractall(box.root, filter="data")
        for path in (*(box.home / name for name in SETTINGS + SERVERS), *box.root.glob("*.jsonl")):
            path.write_text(self.moved(path))
        self._move_database()

    def moved(self, path):
        text = path.read_text().replace(f"{self.root}/venv/bin/python", PYTHON)
        return text.replace(self.root, str(self.box.root))

    def _move_database(self):
        places = self.root, str(self.box.root)
        listed = (
            "SELECT t.name || '.' || c.name FROM pragma_table_list t, pragma_table_info(t.name) c"
        )
        columns = {name for (name,) in self.box.sql(listed)}
        for table, column in (name.split(".") for name in columns.intersection(PATH_COLUMNS)):
            self.box.sql(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", *places)
        for table in TABLES_WITH_ROOT:
            if f"{table}.root" in columns:
                self.box.sql(
                    f"UPDATE {table} SET root = CAST(replace(root, ?, ?) AS BLOB)", *places
                )
        # As after a reboot, so that no process of this machine passes for the agent.
        self.box.sql("UPDATE presence SET process = process || '-earlier'")

    def output(self, line):
        return self.printed["outputs"][line]["json"]


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def folder(request):
    return request.param


@pytest.fixture
def release(folder, fresh):
    return Release(folder, fresh)


@pytest.fixture(scope="module")
def offered():
    return surface.surface()


@pytest.fixture
def promised(folder):
    return json.loads((folder / "surface.json").read_text())


def as_released(value, released):
    """`value` without the keys that were added since."""
    if isinstance(value, dict) and isinstance(released, dict):
        return {key: as_released(value[key], released[key]) for key in released if key in value}
    if isinstance(value, list) and isinstance(released, list) and len(value) == len(released):
        return [as_released(*pair) for pair in zip(value, released, strict=True)]
    return value


def test_the_read_commands_print_what_they_did(release):
    (status,) = (each for line, each in release.printed["outputs"].items() if "status" in line)
    del status["json"]["database"]["size"]
    for row in release.printed["outputs"].get("usage --by model", {}).get("json", []):
        del row["cost_usd"]  # the prices are those of whichever genai-prices is installed
    if release.folder.name == "26d817c":  # which would have pruned the change that it handed over
        del release.printed["outputs"]["prune --dry-run --older-than 0s"]
    for setting in release.output("config show").values():
        if setting["source"] == "default" and isinstance(setting["value"], list):
            del setting["value"]  # the default patterns may grow
    for line, released in release.printed["outputs"].items():
        words = shlex.split(line.replace("search ", "search --exact "))  # as the changelog says
        done = release.box.run(*words, "--json", code=released["exit"])
        printed, expected = json.loads(done.stdout), released["json"]
        if line.startswith("status"):  # its findings have no promised order
            for each in (printed, expected):
                each["findings"].sort(key=lambda finding: finding["fingerprint"])
        assert as_released(printed, expected) == expected, line


def test_who_keeps_its_keys(release):
    release.box.agent().start()
    (running,) = release.box.json("who")
    assert running.keys() >= release.printed["who"][0].keys()


def test_records_keep_their_attributes(release):
    with reviewstate.open(release.box.db) as store, store.read() as tx:
        records = {
            "cache list": tx.cache.list(),
            "chat show --session drafts": tx.chat.show("drafts"),
            "ledger show --session script": tx.ledger.show("script", idle="never"),
            "mail read --peek --session script": tx.mail.read("script", peek=True),
            "session list --all": tx.sessions.list(all=True),
        }
    for line, found in records.items():
        keys = release.output(line)[0].keys() - {
            "from",
            "driver",
            "workspace",
            "modules",
            "running",
        }
        assert {key for key in keys if not hasattr(found[0], key)} == set(), line


def test_the_database_is_sound(release):
    release.box.run("db", "upgrade")
    found = {d["check"]: d["status"] for d in release.box.json("doctor", code=None)}
    checks = ("integrity", "schema", "foreign keys", "search index", "config")
    assert [found[check] for check in checks] == ["ok"] * len(checks)


def test_the_hand_over_stays_open_until_it_is_fixed(release):
    box = release.box
    agent = box.agent(session="handed-over")
    agent.transcript = Path(release.printed["transcript"])
    agent.start().prompt()
    assert "still open" in agent.stop()["systemMessage"]
    agent.prompt()
    agent.edit("tax.py", "def tax(amount):\n    return amount * 0.2\n")
    assert agent.stop() == {}
    assert box.json("status")["blocked"] == []
    prompts = [e["text"] for e in box.json("chat", "show", "--session", agent.id)]
    assert prompts.count("Now add tax.") == 1


def test_the_hand_over_is_shown_with_its_finding(release):
    (change,) = release.box.json("gate", "show")
    assert (change["session"], change["files"]) == ("handed-over", ["tax.py"])
    assert [finding["rule"] for finding in change["findings"]] == ["F821"]
    assert "+    return amount * RATE" in change["diff"]


def test_prune_spares_the_hand_over(release):
    release.box.run("prune", "--older-than", "0s")
    assert [change["session"] for change in release.box.json("gate", "show")] == ["handed-over"]


def test_a_dismissal_still_holds(release):
    (dismissed,) = release.output("ledger show --dismissed")
    finding = {key: dismissed[key] for key in ("rule", "file", "message")}
    finding["code"] = "eval(text)" if finding["rule"] == "no-eval" else ""
    turn = release.box.json("ledger", "record", "--session", "new", stdin=json.dumps([finding]))
    assert turn["findings"] == []


def test_a_checkpoint_can_be_restored(release):
    box = release.box
    before = (box.repo / "billing.py").read_text()
    box.write("billing.py", "")
    (checkpoint,) = release.output("checkpoint list --session passed")
    box.run("checkpoint", "restore", checkpoint["sequence"], "--session", "passed")
    assert (box.repo / "billing.py").read_text() == before


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_importing_the_same_history_again_adds_no_session(release, host):
    counts = release.box.json("import", "--from", host, release.box.root / "history" / host)
    assert (counts["added"], counts["sessions"]) == (0, 0)


def test_the_export_comes_in_whole(folder, box):
    path = folder / "export.jsonl"
    assert box.json("import", "--from", "export", "--include-cache", path)["skipped"] == 0
    again = box.json("export", "--exact")
    for record in map(json.loads, path.read_text().splitlines()[1:]):
        assert any(as_released(other, record) == record for other in again), record


@pytest.mark.parametrize("name", SETTINGS)
def test_the_installed_hooks_still_run(release, name):
    box = release.box
    (handler,) = json.loads((box.home / name).read_text())["hooks"]["SessionStart"][0]["hooks"]
    agent = box.agent(name[1:].partition("/")[0])
    done = agent.shell("-c", handler["command"], program=["sh"], stdin=agent.payload("start"))
    assert agent.id in context(json.loads(done.stdout))


def test_the_installed_settings_are_recognised(release):
    box = release.box
    box.run("uninstall")
    for name in SETTINGS + SERVERS:
        assert "reviewstate" not in (box.home / name).read_text()


def test_commands_keep_their_flags_and_arguments(promised, offered):
    for name, released in promised["commands"].items():
        command = offered["commands"][name]
        assert set(command["options"]) >= set(released["options"]), name
        assert set(command["required"]) <= set(released["required"]), name
        assert len(command["arguments"]) >= len(released["arguments"]), name


def test_functions_keep_their_parameters(promised, offered):
    for name, released in promised["functions"].items():
        names = {parameter[0] for parameter in released}
        assert [p for p in offered["functions"][name] if p[0] in names] == released, name


def test_views_keep_their_columns(promised, offered):
    for name, released in promised["views"].items():
        assert offered["views"][name][: len(released)] == released


def test_errors_keep_their_exit_codes(promised, offered):
    assert offered["errors"].items() >= promised["errors"].items()


def test_no_released_revision_was_edited(promised, offered):
    assert offered["revisions"].items() >= promised["revisions"].items()
