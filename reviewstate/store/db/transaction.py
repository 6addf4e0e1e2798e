"""A transaction hands out the repositories. Each is imported on first use, to keep hooks light."""

import sqlite3
from functools import cached_property
from typing import TYPE_CHECKING

from reviewstate.store.db.executor import Executor

if TYPE_CHECKING:
    from reviewstate.store.repositories.cache import Cache
    from reviewstate.store.repositories.chat import Chat
    from reviewstate.store.repositories.debts import Debts
    from reviewstate.store.repositories.gates import Gates
    from reviewstate.store.repositories.inbox import Inbox
    from reviewstate.store.repositories.ledger import Ledger
    from reviewstate.store.repositories.mail import Mail
    from reviewstate.store.repositories.overview import Overview
    from reviewstate.store.repositories.presence import Presences
    from reviewstate.store.repositories.pruning import Pruning
    from reviewstate.store.repositories.search import Search
    from reviewstate.store.repositories.sessions import Sessions
    from reviewstate.store.repositories.snapshots import Snapshots
    from reviewstate.store.repositories.transfer import Transfer
    from reviewstate.store.repositories.workspaces import Workspaces


class Transaction:
    def __init__(self, connection: sqlite3.Connection, writable: bool) -> None:
        self.db = Executor(connection, writable)

    @cached_property
    def sessions(self) -> "Sessions":
        from reviewstate.store.repositories.sessions import Sessions

        return Sessions(self)

    @cached_property
    def cache(self) -> "Cache":
        from reviewstate.store.repositories.cache import Cache

        return Cache(self)

    @cached_property
    def ledger(self) -> "Ledger":
        from reviewstate.store.repositories.ledger import Ledger

        return Ledger(self)

    @cached_property
    def chat(self) -> "Chat":
        from reviewstate.store.repositories.chat import Chat

        return Chat(self)

    @cached_property
    def mail(self) -> "Mail":
        from reviewstate.store.repositories.mail import Mail

        return Mail(self)

    @cached_property
    def inbox(self) -> "Inbox":
        from reviewstate.store.repositories.inbox import Inbox

        return Inbox(self)

    @cached_property
    def debts(self) -> "Debts":
        from reviewstate.store.repositories.debts import Debts

        return Debts(self)

    @cached_property
    def presence(self) -> "Presences":
        from reviewstate.store.repositories.presence import Presences

        return Presences(self)

    @cached_property
    def gates(self) -> "Gates":
        from reviewstate.store.repositories.gates import Gates

        return Gates(self)

    @cached_property
    def snapshots(self) -> "Snapshots":
        from reviewstate.store.repositories.snapshots import Snapshots

        return Snapshots(self)

    @cached_property
    def workspaces(self) -> "Workspaces":
        from reviewstate.store.repositories.workspaces import Workspaces

        return Workspaces(self)

    @cached_property
    def search(self) -> "Search":
        from reviewstate.store.repositories.search import Search

        return Search(self)

    @cached_property
    def overview(self) -> "Overview":
        from reviewstate.store.repositories.overview import Overview

        return Overview(self)

    @cached_property
    def pruning(self) -> "Pruning":
        from reviewstate.store.repositories.pruning import Pruning

        return Pruning(self)

    @cached_property
    def transfer(self) -> "Transfer":
        from reviewstate.store.repositories.transfer import Transfer

        return Transfer(self)


class Repository:
    """Reads and writes one kind of record. It never commits."""

    def __init__(self, tx: Transaction) -> None:
        self._tx, self._db = tx, tx.db
