"""Where released versions put their files, which no version of platformdirs may move."""

import sys

import pytest

from reviewstate.config import paths

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these are the paths on Linux")


@pytest.mark.parametrize("unset", [True, False])
def test_files_are_below_the_home_directory(monkeypatch, tmp_path, unset):
    if not unset:
        monkeypatch.setenv("XDG_STATE_HOME", "")
        monkeypatch.setenv("XDG_CONFIG_HOME", "")
    assert paths.database_path() == f"{tmp_path}/home/.local/state/reviewstate/state.db"
    assert paths.config_path() == f"{tmp_path}/home/.config/reviewstate/config.toml"


def test_the_xdg_variables_move_them(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", f"{tmp_path}/state/")
    monkeypatch.setenv("XDG_CONFIG_HOME", f"{tmp_path}/config")
    assert paths.database_path() == f"{tmp_path}/state/reviewstate/state.db"
    assert paths.config_path() == f"{tmp_path}/config/reviewstate/config.toml"
