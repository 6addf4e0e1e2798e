"""Approving a specification, and naming an attachment."""

import pytest

from reviewstate.checkpoints import attachments
from reviewstate.checkpoints.drafts.spec import approve_spec


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"\xef\xbb\xbfstatus: draft\r\nx: \xff", b"\xef\xbb\xbfstatus: approved\r\nx: \xff"),
        (
            b"a:\n  status: on\nstatus:  'draft'  # why\n",
            b"a:\n  status: on\nstatus:  'approved'  # why\n",
        ),
        (b"status:\n", b"status: approved\n"),
        ("status: draft\n".encode("utf-16"), "status: approved\n".encode("utf-16")),
    ],
)
def test_approval_changes_one_word(before, after):
    assert approve_spec(before, "spec") == after


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_approval_keeps_the_encoding_and_its_mark(encoding, mark):
    before = f"{mark}id: é😀\r\nstatus:# later\r\n"
    after = f"{mark}id: é😀\r\nstatus: approved # later\r\n"
    assert approve_spec(before.encode(encoding), "spec") == after.encode(encoding)


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ("../../etc/passwd", "passwd"),
        ("C:\\Users\\me\\отчёт 1.PDF", "отчёт-1.PDF"),
        ("報告書.png", "報告書.png"),
        ("..", "attachment"),
        ("-rf\n.txt", "rf.txt"),
        ("Taken.txt", "Taken-3.txt"),
        ("a" * 300 + ".txt", "a" * 124 + ".txt"),
        ("報" * 300 + ".txt", "報" * 83 + ".txt"),
    ],
)
def test_attachment_names(given, name):
    assert attachments.attachment_name(given, ["taken.txt", "taken-2.txt"]) == name
