"""Nothing is recorded or imported in an excluded directory."""

import hashlib
import json

import pytest


def old_gemini_session(box, directory, text="Hello"):
    """As versions wrote it that kept only the hash of the directory."""
    name = hashlib.sha256(str(directory).encode()).hexdigest()
    message = {"id": "1", "type": "user", "content": text}
    session = {"sessionId": "old", "projectHash": name, "messages": [message]}
    box.write(box.home / f".gemini/tmp/{name}/chats/session-1.json", json.dumps(session))


def imported_directories(box, excluded):
    box.config.write_text(f'[hooks]\nexclude = ["{excluded}"]')
    box.run("import", "--from", "gemini")
    return [session["cwd"] for session in box.json("session", "list")]


@pytest.mark.parametrize("place", ["private", "private/deep/down", "private/removed"])
def test_an_older_gemini_session_in_an_excluded_directory_stays_out(box, place):
    (box.home / "private/deep/down").mkdir(parents=True)
    old_gemini_session(box, box.home / place, f"Read {box.home}/private/removed/menu.txt")
    assert imported_directories(box, "~/private/") == []


def test_an_older_gemini_session_gets_its_directory(box):
    old_gemini_session(box, "/home/user/bakery")
    box.write(box.home / ".gemini/trustedFolders.json", '{"/home/user/bakery": "TRUST_FOLDER"}')
    assert imported_directories(box, "/home/user") == []
    assert imported_directories(box, "/elsewhere") == ["/home/user/bakery"]


def test_an_excluded_directory_in_another_letter_case(mac):
    spelled = mac.repo.with_name("sHOP")
    old_gemini_session(mac, mac.repo)
    assert imported_directories(mac, spelled) == []
    mac.agent().start()
    assert mac.json("session", "list") == []


def test_letter_case_parts_directories_where_the_disk_does(box):
    other = box.repo.with_name("REPO")
    if other.exists():
        pytest.skip("this disk ignores case")
    box.config.write_text(f'[hooks]\nexclude = ["{other}"]')
    box.agent().start()
    assert len(box.json("session", "list")) == 1
