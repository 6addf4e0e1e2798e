"""The checkpoint commands, called in this process on an open store's database."""

import os

from reviewstate.checkpoints import restore, take
from reviewstate.context import Context


def context_of(store):
    return Context(chosen_database=store.path, chosen_config=os.devnull)


def take_checkpoint(store, session, label, role):
    return take.create(context_of(store), session, label=label, role=role)


def restore_checkpoint(store, session, number, force):
    return restore.restore(context_of(store), session, number, force=force)
