"""Approving a module's specification."""

import hashlib

import pytest

S = ("--session", "s")


@pytest.fixture
def spec(draft):
    return draft / "spec/module.yaml"


def is_approved(box):
    return box.json("session", "show", "s")["modules"][0]["approved"]


def test_an_agent_cannot_approve(box, spec):
    box.run("module", "approve", *S, env={"CLAUDECODE": "1"}, code=1)


def test_approval_marks_the_specification_and_records_its_hash(box, spec):
    before = spec.read_bytes()
    module = box.json("module", "approve", *S)
    assert spec.read_bytes() == before.replace(b"draft", b"approved")
    assert module["spec_hash"] == hashlib.sha256(spec.read_bytes()).hexdigest()
    assert is_approved(box)
    assert box.json("session", "show", "s")["state"] == "planned"


def test_approval_is_of_one_exact_text(box, spec):
    box.run("module", "approve", *S)
    spec.write_bytes(spec.read_bytes() + b"more: 1\n")
    assert not is_approved(box)


def test_requesting_changes_withdraws_the_approval(box, spec):
    box.run("module", "approve", *S)
    box.run("module", "request-changes", *S, "--comment", "Not so")
    assert not is_approved(box)


def test_every_decision_is_in_the_transcript(box, spec):
    box.run("module", "approve", *S)
    box.run("module", "approve", *S)
    box.run("module", "request-changes", *S, "--comment", "Not so")
    decisions = [entry["decision"] for entry in box.json("chat", "show", *S)]
    assert decisions == ["approved", "approved", "changes-requested"]


def test_a_specification_needs_a_status(box, spec):
    spec.write_text("id: x\n")
    assert "status" in box.run("module", "approve", *S, code=64).stderr


def test_a_specification_outside_the_draft_is_refused(box, spec):
    spec.unlink()
    spec.symlink_to(box.repo / "dist/orders/spec/module.yaml")
    assert "symlink" in box.run("module", "approve", *S, code=64).stderr
