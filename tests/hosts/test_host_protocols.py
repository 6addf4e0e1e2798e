"""What every host must do, and what each does differently."""

import json
import os
import zlib
from contextlib import closing
from pathlib import Path

import pytest

from reviewstate.config.paths import AGENT_DIRECTORIES
from reviewstate.hosts import NAMES, all_hosts, load_host
from reviewstate.hosts.events import EventKind
from reviewstate.hosts.install import Setup
from reviewstate.model.transcripts import Cursor

every_host = pytest.mark.parametrize("host", [load_host(name) for name in NAMES], ids=NAMES)


def parse(host, name, **fields):
    return load_host(host).events.parse({"hook_event_name": name, "session_id": "s", **fields})


@pytest.fixture
def setup(tmp_path):
    program = ["/usr/bin/python", "-E", "-P", "-m", "reviewstate"]
    root = tmp_path.resolve()
    return Setup(program, str(root / "state.db"), str(root / "config.toml"), True, 660)


def save(edits):
    for edit in edits:
        edit.save()


@every_host
@pytest.mark.parametrize("part", ["events", "transcripts", "installer", "waker", "reviewer"])
def test_a_host_has_every_part(host, part):
    assert getattr(host, part) is not None


@every_host
def test_an_installer_writes_nothing_itself(host, setup):
    assert any(edit.changed for edit in host.installer.install(setup))
    assert not os.path.exists(host.home())


@every_host
def test_an_installer_finds_what_it_installed(host, setup):
    save(host.installer.install(setup))
    connection = host.installer.diagnose()
    assert (connection.problem, connection.switched_off) == (None, False)
    assert connection.databases == {setup.database}
    assert connection.configs == {setup.config}
    assert connection.programs == {tuple(setup.program)}


@every_host
def test_an_installer_finds_nothing_after_uninstalling(host, setup):
    save(host.installer.install(setup))
    save(host.installer.uninstall())
    assert host.installer.diagnose() is None


@pytest.mark.parametrize(
    ("name", "switch"),
    [("claude", {"disableAllHooks": True}), ("gemini", {"hooksConfig": {"enabled": False}})],
)
def test_an_installer_sees_that_hooks_are_switched_off(name, switch, setup):
    installer = load_host(name).installer
    save(installer.install(setup))
    settings = Path(installer.diagnose().path)
    settings.write_text(json.dumps(json.loads(settings.read_text()) | switch))
    assert installer.diagnose().switched_off


@pytest.mark.parametrize(
    ("host", "name", "fields", "kind"),
    [
        ("claude", "StopFailure", {}, EventKind.FAILURE),
        ("codex", "Interrupt", {}, EventKind.INTERRUPT),
        (
            "codex",
            "PostModelRequest",
            {"status": "failed", "error": "usage_limit"},
            EventKind.FAILURE,
        ),
        ("gemini", "BeforeTool", {"tool_name": "invoke_agent"}, EventKind.SUBAGENT_START),
        ("gemini", "AfterTool", {"tool_name": "invoke_agent"}, EventKind.SUBAGENT_END),
        ("gemini", "AfterTool", {"tool_name": "replace"}, EventKind.TOOL),
    ],
)
def test_an_event_gets_its_kind(host, name, fields, kind):
    assert parse(host, name, **fields).kind is kind


@pytest.mark.parametrize(
    ("host", "name", "fields"),
    [
        ("claude", "Notification", {}),
        ("claude", "Stop", {"agent_id": "a1"}),
        ("codex", "Stop", {"thread_id": "a subagent's"}),
        ("codex", "PostModelRequest", {"status": "failed", "error": "503"}),
        (
            "codex",
            "PostModelRequest",
            {"status": "failed", "error": "invalid_request_error: context_length"},
        ),
        ("gemini", "BeforeTool", {"tool_name": "replace"}),
    ],
)
def test_an_event_that_is_not_ours_is_ignored(host, name, fields):
    assert parse(host, name, **fields) is None


def test_a_block_is_rendered_with_no_key_that_codex_does_not_know():
    events = load_host("codex").events
    output = events.render(parse("codex", "Stop"), context="more", block="No.", notice="Held.")
    assert json.loads(output) == {"decision": "block", "reason": "No.", "systemMessage": "Held."}


def test_a_cursor_stored_by_the_first_release_goes_on_from_its_line(tmp_path):
    first = b'{"type": "user", "uuid": "1", "message": {"content": "one"}}\n'
    path = tmp_path / "session.jsonl"
    path.write_bytes(first + first.replace(b"one", b"two"))
    # The checksum covers the file's start, and then what lies just before the offset.
    cursor = Cursor(len(first), 1, zlib.crc32(first + first), '{"cwd": "/work"}')
    with closing(load_host("claude").transcripts.open(str(path), cursor)) as source:
        (record,) = source.records()
    assert (record.number, record.directory) == (2, "/work")
    assert [entry.text for _, entry in record.entries] == ["two"]


def test_snapshots_leave_out_the_directory_of_every_host():
    assert {host.state_directory for host in all_hosts()} == set(AGENT_DIRECTORIES)
