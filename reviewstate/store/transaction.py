"""A transaction hands out the repositories. Each is imported on first use, to keep hooks light."""

import sqlite3
from functools import cached_property
from typing import TYPE_CHECKING

from reviewstate.store.executor import Executor

if TYPE_CHECKING:
    from reviewstate.store.repositories.cache import Cache
    from reviewstate.store.repositories.chat import Chat
    from reviewstate.store.repositories.debts import Debts
    from reviewstate.store.repositories.gates import Gates
    from reviewstate.store.repositories.holdups import Holdups
    from reviewstate.store.repositories.inbox import Inbox
    from reviewstate.store.repositories.ledger import Ledger
    from reviewstate.store.repositories.mail import Mail
    from reviewstate.store.repositories.notices import Notices
    from reviewstate.store.repositories.overview import Overview
    from reviewstate.store.repositories.presence import Presences
    from reviewstate.store.repositories.projects import Projects
    from reviewstate.store.repositories.pruning import Pruning
    from reviewstate.store.repositories.search import Search
    from reviewstate.store.repositories.sessions import Sessions
    from reviewstate.store.repositories.snapshots import Snapshots
    from reviewstate.store.repositories.transfer import Transfer
    from reviewstate.store.repositories.turns import Turns
    from reviewstate.store.repositories.usage import Usages
    from reviewstate.store.repositories.workspaces import Workspaces


class Transaction:
    """The repositories of one open transaction."""

    def __init__(self, connection: sqlite3.Connection, writable: bool) -> None:
        self.db = Executor(connection, writable)

    @cached_property
    def sessions(self) -> "Sessions":
        """Sessions and their key/value state."""
        from reviewstate.store.repositories.sessions import Sessions

        return Sessions(self.db)

    @cached_property
    def cache(self) -> "Cache":
        """The reviews that passed or failed."""
        from reviewstate.store.repositories.cache import Cache

        return Cache(self.db)

    @cached_property
    def ledger(self) -> "Ledger":
        """Findings, their turns and their dismissals."""
        from reviewstate.store.repositories.ledger import Ledger

        return Ledger(self.db)

    @cached_property
    def chat(self) -> "Chat":
        """Transcripts."""
        from reviewstate.store.repositories.chat import Chat

        return Chat(self.db)

    @cached_property
    def mail(self) -> "Mail":
        """Sending, reading and answering mail."""
        from reviewstate.store.repositories.mail import Mail

        return Mail(self.db)

    @cached_property
    def inbox(self) -> "Inbox":
        """Claims on unread mail, and waits for answers."""
        from reviewstate.store.repositories.inbox import Inbox

        return Inbox(self.db)

    @cached_property
    def debts(self) -> "Debts":
        """The answers that sessions owe."""
        from reviewstate.store.repositories.debts import Debts

        return Debts(self.db)

    @cached_property
    def presence(self) -> "Presences":
        """Which sessions are running."""
        from reviewstate.store.repositories.presence import Presences

        return Presences(self.db)

    @cached_property
    def holdups(self) -> "Holdups":
        """What agents were last seen waiting for."""
        from reviewstate.store.repositories.holdups import Holdups

        return Holdups(self.db)

    @cached_property
    def gates(self) -> "Gates":
        """Each session's standing with the gate."""
        from reviewstate.store.repositories.gates import Gates

        return Gates(self.db)

    @cached_property
    def turns(self) -> "Turns":
        """What each turn changed."""
        from reviewstate.store.repositories.turns import Turns

        return Turns(self.db)

    @cached_property
    def projects(self) -> "Projects":
        """Which repository each project is."""
        from reviewstate.store.repositories.projects import Projects

        return Projects(self.db)

    @cached_property
    def usage(self) -> "Usages":
        """The tokens that responses used."""
        from reviewstate.store.repositories.usage import Usages

        return Usages(self.db)

    @cached_property
    def notices(self) -> "Notices":
        """What each session has been told once."""
        from reviewstate.store.repositories.notices import Notices

        return Notices(self.db)

    @cached_property
    def snapshots(self) -> "Snapshots":
        """Snapshots and file contents."""
        from reviewstate.store.repositories.snapshots import Snapshots

        return Snapshots(self.db)

    @cached_property
    def workspaces(self) -> "Workspaces":
        """Modules, checkpoints and attachments."""
        from reviewstate.store.repositories.workspaces import Workspaces

        return Workspaces(self.db)

    @cached_property
    def search(self) -> "Search":
        """Candidate rows for a search."""
        from reviewstate.store.repositories.search import Search

        return Search(self.db)

    @cached_property
    def overview(self) -> "Overview":
        """Totals for the whole store."""
        from reviewstate.store.repositories.overview import Overview

        return Overview(self.db)

    @cached_property
    def pruning(self) -> "Pruning":
        """The steps of a prune."""
        from reviewstate.store.repositories.pruning import Pruning

        return Pruning(self.db)

    @cached_property
    def transfer(self) -> "Transfer":
        """Rows as the records of an export."""
        from reviewstate.store.repositories.transfer import Transfer

        return Transfer(self.db)
