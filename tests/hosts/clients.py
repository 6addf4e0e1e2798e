"""The clients that the rig runs: one for each host."""

from importlib import import_module

from reviewstate.hosts import NAMES

CLIENTS = {name: getattr(import_module(f"{name}_client"), name.title()) for name in NAMES}
