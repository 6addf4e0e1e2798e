"""A transaction hands out the repositories. Each is imported on first use, to keep hooks light."""

import sqlite3
from functools import cached_property

from reviewstate.core.hints import TYPE_CHECKING
from reviewstate.store.executor import Executor

if TYPE_CHECKING:
    from reviewstate.store.cache import Cache
    from reviewstate.store.chat import Chat
    from reviewstate.store.debts import Debts
    from reviewstate.store.gates import Gates
    from reviewstate.store.inbox import Inbox
    from reviewstate.store.ledger import Ledger
    from reviewstate.store.mail import Mail
    from reviewstate.store.overview import Overview
    from reviewstate.store.presence import Presences
    from reviewstate.store.pruning import Pruning
    from reviewstate.store.search import Search
    from reviewstate.store.sessions import Sessions
    from reviewstate.store.snapshots import Snapshots
    from reviewstate.store.transfer import Transfer
    from reviewstate.store.workspaces import Workspaces


class Transaction:
    def __init__(self, connection: sqlite3.Connection, writable: bool) -> None:
        self.db = Executor(connection, writable)

    @cached_property
    def sessions(self) -> "Sessions":
        from reviewstate.store.sessions import Sessions

        return Sessions(self)

    @cached_property
    def cache(self) -> "Cache":
        from reviewstate.store.cache import Cache

        return Cache(self)

    @cached_property
    def ledger(self) -> "Ledger":
        from reviewstate.store.ledger import Ledger

        return Ledger(self)

    @cached_property
    def chat(self) -> "Chat":
        from reviewstate.store.chat import Chat

        return Chat(self)

    @cached_property
    def mail(self) -> "Mail":
        from reviewstate.store.mail import Mail

        return Mail(self)

    @cached_property
    def inbox(self) -> "Inbox":
        from reviewstate.store.inbox import Inbox

        return Inbox(self)

    @cached_property
    def debts(self) -> "Debts":
        from reviewstate.store.debts import Debts

        return Debts(self)

    @cached_property
    def presence(self) -> "Presences":
        from reviewstate.store.presence import Presences

        return Presences(self)

    @cached_property
    def gates(self) -> "Gates":
        from reviewstate.store.gates import Gates

        return Gates(self)

    @cached_property
    def snapshots(self) -> "Snapshots":
        from reviewstate.store.snapshots import Snapshots

        return Snapshots(self)

    @cached_property
    def workspaces(self) -> "Workspaces":
        from reviewstate.store.workspaces import Workspaces

        return Workspaces(self)

    @cached_property
    def search(self) -> "Search":
        from reviewstate.store.search import Search

        return Search(self)

    @cached_property
    def overview(self) -> "Overview":
        from reviewstate.store.overview import Overview

        return Overview(self)

    @cached_property
    def pruning(self) -> "Pruning":
        from reviewstate.store.pruning import Pruning

        return Pruning(self)

    @cached_property
    def transfer(self) -> "Transfer":
        from reviewstate.store.transfer import Transfer

        return Transfer(self)


class Repository:
    """Reads and writes one kind of record. It never commits."""

    def __init__(self, tx: Transaction) -> None:
        self._tx, self._db = tx, tx.db
