"""Changing the user's config from two commands at once."""

import time

import pytest

from reviewstate.core.errors import BusyError
from reviewstate.system import lock
from reviewstate.system.config_files import load_config
from reviewstate.upkeep import switch


def test_the_config_is_not_changed_without_its_lock(box, monkeypatch):
    monkeypatch.setattr(switch, "_LOCK_SECONDS", 0)
    config = load_config(path=str(box.config))
    with lock.transient(f"{box.config}.lock", time.monotonic()), pytest.raises(BusyError):
        switch.switch_off(config, str(box.repo))
    assert not box.config.exists()
