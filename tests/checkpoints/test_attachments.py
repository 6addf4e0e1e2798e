"""Files that the person hands to a session."""

from pathlib import Path

import pytest

S = ("--session", "s")
PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)


@pytest.fixture
def shot(box, draft):
    return box.json("attachment", "add", box.write("shot.txt", PNG), *S)


def test_the_content_decides_the_kind(box, shot):
    assert shot["kind"] == "image"
    assert box.json("attachment", "add", box.write("shot.txt", "text"), *S)["kind"] == "file"


def test_a_name_that_is_taken_is_numbered(box, shot):
    assert shot["name"] == "shot.txt"
    assert box.json("attachment", "add", "shot.txt", *S)["name"] == "shot-2.txt"


def test_an_attachment_is_stored_and_copied_to_the_byte(box, shot):
    assert box.run("attachment", "get", "shot.txt", *S, text=False).stdout == PNG
    assert Path(shot["path"]).read_bytes() == PNG


def test_an_entry_may_name_only_attachments_that_exist(box, shot):
    entry = box.json("chat", "append", *S, "--attach", "shot.txt", "Look")
    assert entry["attachments"] == ["shot.txt"]
    box.run("chat", "append", *S, "--attach", "other.txt", "Look", code=64)


@pytest.mark.parametrize(("size", "cause"), [(0, "empty"), (5 * 2**20 + 1, "5 MiB")])
def test_an_empty_or_huge_file_is_refused(box, draft, size, cause):
    assert cause in box.run("attachment", "add", box.write("bad", bytes(size)), *S, code=64).stderr


def test_a_session_holds_ten_attachments(box, shot):
    codes = [box.run("attachment", "add", "shot.txt", *S, code=None).returncode for _ in range(10)]
    assert codes == [0] * 9 + [64]


def test_removing_an_attachment_removes_its_copy(box, shot):
    box.run("attachment", "remove", "shot.txt", *S)
    assert not Path(shot["path"]).exists()
