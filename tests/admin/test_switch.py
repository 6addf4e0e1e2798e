"""Changing the user's config from two commands at once."""

import time

import pytest

from reviewstate.config.load import load_config
from reviewstate.gate import setup
from reviewstate.util import lock
from reviewstate.util.errors import BusyError


def test_the_config_is_not_changed_without_its_lock(box, monkeypatch):
    monkeypatch.setattr(setup, "_LOCK_SECONDS", 0)
    config = load_config(path=str(box.config))
    with lock.transient(f"{box.config}.lock", time.monotonic()), pytest.raises(BusyError):
        setup.switch_off(config, str(box.repo))
    assert not box.config.exists()
