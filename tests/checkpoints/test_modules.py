"""Draft modules: making them, setting them up, and letting them go."""

import json
import shutil
from pathlib import Path

import pytest

from support import tree
from support.harness import wait_until

S = ("--session", "s")


def test_a_draft_leaves_out_dependencies_and_build_output(draft):
    assert list(tree(draft)) == ["spec/module.yaml"]


def test_a_draft_is_named_after_its_module(box, draft):
    assert draft.name == "sales-orders"
    assert Path(box.json("module", "add", "crm.core", *S)["path"]).name == "crm"


@pytest.mark.parametrize("bad", ["crm", "sales.orders", "Sales", "../x", "new=missing"])
def test_a_clashing_or_malformed_module_is_refused(box, draft, bad):
    box.run("module", "add", "crm.core", *S)
    box.run("module", "add", bad, *S, code=64)


def test_an_unknown_module_is_refused_with_the_known_ones(box, draft):
    box.run("module", "add", "crm.core", *S)
    assert "it has sales.orders, crm.core" in box.run("module", "diff", "sales", *S, code=64).stderr
    box.run("chat", "append", *S, "--module", "sales", "x", code=64)


def test_restore_leaves_a_module_that_is_newer_than_the_checkpoint(box, draft):
    newer = Path(box.json("module", "add", "crm.core", *S)["path"])
    box.write(newer / "new.py", "x")
    box.write(draft / "new.py", "x")
    box.run("checkpoint", "restore", 0, *S)
    assert list(tree(draft)) == ["spec/module.yaml"]
    assert list(tree(newer)) == ["new.py"]


def test_a_diff_is_refused_for_a_huge_file(box, draft):
    with box.write(draft / "huge", "").open("wb") as file:
        file.truncate(65 * 2**20)
    assert "too large" in box.run("module", "diff", *S, code=74).stderr


def test_a_missing_draft_is_not_shown_as_deletions(box, draft):
    shutil.rmtree(draft)
    assert "missing" in box.run("module", "diff", *S, code=74).stderr


def test_accepting_warns_of_work_that_is_only_in_the_draft(box, draft):
    with box.write(draft / "huge", "").open("wb") as file:
        file.truncate(65 * 2**20)
    assert "is not applied" in box.run("session", "accept", "s").stderr


def test_prune_keeps_notes_beside_an_unchanged_draft(box, draft):
    box.write(draft.parents[1] / "PLAN.md", "notes")
    assert box.json("prune", "--older-than", "0s")["sessions"] == 0


def test_a_file_past_the_limit_is_refused_and_leaves_nothing(box):
    with box.write("m/huge", "").open("wb") as file:
        file.truncate(33 * 2**20)
    error = box.run("session", "create", "--module", "ok", "--module", "m=m", code=64).stderr
    assert "huge is over the limit of 32 MiB" in error
    assert box.sql("SELECT id FROM sessions UNION SELECT id FROM snapshots") == []
    assert list(box.db.parent.glob("workspaces/*")) == []


def test_a_refused_update_adds_no_module(box, draft):
    box.run("session", "update", "s", "--module", "z", "--state", "bogus", code=64)
    assert len(box.json("session", "show", "s")["modules"]) == 1


def test_set_up_runs_when_manifests_change(box, draft):
    box.write(".reviewstate.toml", '[modules]\nsetup = ["touch", "hostile"]')
    box.config.write_text(
        '[modules]\nsetup = ["sh", "-c", "echo x >> runs; ! grep -r broken modules"]'
    )
    for manifest in (None, "{}", "{}", "broken"):
        if manifest:
            box.write(draft / "package.json", manifest)
        box.run("checkpoint", "create", *S)
    assert (draft.parents[1] / "runs").read_text() == "x\nx\n"
    assert "set-up command sh failed" in box.json("chat", "show", *S)[-1]["text"]


def test_prune_keeps_unaccepted_work_and_removes_nothing_outside(box, draft):
    (draft / "link").symlink_to(box.repo)
    before = tree(box.repo)
    assert box.json("prune", "--older-than", "0s")["sessions"] == 0
    assert box.json("session", "accept", "s")["accepted_at"]
    assert box.json("prune", "--older-than", "0s")["sessions"] == 0
    source = Path(box.json("session", "show", "s")["modules"][0]["source"])
    (source / "link").symlink_to(box.repo)
    before = tree(box.repo)
    assert box.json("prune", "--older-than", "0s")["sessions"] == 1
    assert not draft.parents[1].exists()
    assert tree(box.repo) == before
    assert box.sql("SELECT digest FROM blobs UNION SELECT id FROM snapshots") == []


@pytest.mark.parametrize("name", ["NOTES.md", "modules/other/x.py", "attachments/mine.txt"])
def test_prune_keeps_what_is_written_beside_the_drafts_until_it_is_accepted(box, draft, name):
    box.run("session", "accept", "s")
    ((accepted_at,),) = box.sql("SELECT accepted_at FROM sessions")
    path = draft.parents[1] / name
    # File times come from a coarser clock than ours.
    wait_until(lambda: box.write(path, "work").stat().st_ctime * 1000 > accepted_at)
    assert box.json("prune", "--older-than", "0s")["sessions"] == 0
    box.run("session", "accept", "s")
    assert box.json("prune", "--older-than", "0s")["sessions"] == 1


@pytest.mark.parametrize("how", ["archive", "delete"])
def test_closed_sessions_refuse_changes(box, draft, how):
    box.run("session", how, "s")
    assert draft.exists() == (how == "archive")
    for command in (
        "checkpoint create",
        "checkpoint restore 0",
        "module add m",
        "module approve",
        "attachment add -",
    ):
        assert how in box.run(*command.split(), *S, stdin="x", code=64).stderr


def test_an_export_leaves_out_a_huge_draft_file_and_no_gap_passes_for_a_deletion(box, draft, other):
    box.write(draft / "new.py", "x")
    with box.write(draft / "huge", "").open("wb") as file:
        file.truncate(33 * 2**20)
    done = box.run("export", code=74)
    assert "huge, which is over 32 MiB" in done.stderr
    assert box.json("export", code=74) == [json.loads(line) for line in done.stdout.splitlines()]
    imported = box.run(*other, "import", "--from", "export", stdin=done.stdout, code=1)
    assert "lacks files" in imported.stderr
    assert "is missing" in box.run(*other, "module", "diff", *S, code=74).stderr


@pytest.mark.parametrize("request_for", ["m=orders", "m"])
def test_an_accepted_draft_goes_only_once_its_work_is_elsewhere(box, request_for):
    box.commit({"orders/prices.py": "DISCOUNT = 0\n"})
    created = box.json("session", "create", "--id", "s", "--module", request_for)
    box.write(Path(created["modules"][0]["path"], "prices.py"), "DISCOUNT = 10\n")
    box.run("session", "accept", "s")
    assert box.json("prune", "--older-than", "0s")["sessions"] == 0
    box.commit({"orders/prices.py": "DISCOUNT = 10\n"})
    box.commit({"orders/prices.py": "DISCOUNT = 15\n"})
    assert box.json("prune", "--older-than", "0s")["sessions"] == 1
