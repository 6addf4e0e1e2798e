"""Where the state and the config are, and what they may be."""

import platformdirs
import pytest

from reviewstate.config import paths
from reviewstate.util import mounts

from support import saved_as


@pytest.mark.parametrize("value", [None, "", "/else/where"])
def test_default_directories_are_those_of_platformdirs(monkeypatch, value):
    for name in ("XDG_STATE_HOME", "XDG_CONFIG_HOME") if value is not None else ():
        monkeypatch.setenv(name, value)
    assert paths.user_directory("state") == platformdirs.user_state_dir("reviewstate")
    assert paths.user_directory("config") == platformdirs.user_config_dir("reviewstate")


def test_file_systems_that_are_unsafe_for_wal():
    table = (
        "/dev/a / ext4 rw 0 0\nC: /mnt/c 9p rw 0 0\nsrv:/h /home/my\\040share nfs4 rw 0 0\n"
        "//me@s on /Volumes/My Share (smbfs, nodev)"
    )
    paths = ("/mnt/cd/x", "/mnt/c/x", "/home/my share/x", "/Volumes/My Share/x")
    assert [mounts.is_unsafe_for_wal(mounts.kind_in(table, path)) for path in paths] == [
        False,
        True,
        True,
        True,
    ]


def test_config_as_people_save_it(box):
    for data in saved_as('[review]\nreviewers = ["é"]\n'):
        box.config.write_bytes(data)
        assert box.json("config", "show")["review.reviewers"]["value"] == ["é"]
