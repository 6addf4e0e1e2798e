"""Giving disk space back, in steps that hold the write lock only briefly."""

import time

from reviewstate.store.database import Store
from reviewstate.store.maintenance.batches import repeat
from reviewstate.store.transaction import Transaction

SEARCH_INDEXES = ("chat_search", "speech_search", "mail_search")
_MERGED_PAGES = 8
_RELEASED_PAGES = 8
# SQLite's default is 1,000.
_CHECKPOINT_PAGES = 200
_LOG_ATTEMPTS = 10
_LOG_PAUSE_SECONDS = 0.05


def checkpoint_often(store: Store) -> None:
    """Empty the log in smaller parts from now on, and before any hook's commit would have to."""
    with store.exclusively() as connection:
        connection.execute(f"PRAGMA wal_autocheckpoint = {_CHECKPOINT_PAGES}")


def compact_search(store: Store) -> None:
    """Merge each search index into one segment.

    A deletion only adds to an index; the merge is what drops the words.
    """
    with store.transaction() as tx:
        for index in SEARCH_INDEXES:
            _merge(tx, index, -_MERGED_PAGES)
    repeat(store, merge_search)


def erase_purged(store: Store) -> None:
    """Write the file anew if a session was purged since that was last done.

    Nothing less erases it: even with `secure_delete`, a row that SQLite has moved between pages
    leaves a copy behind. Unlike the rest here, this holds the write lock throughout.
    """
    with store.read() as tx:
        purged_at = tx.overview.unerased_purge()
    if purged_at is None:
        return
    compact_search(store)
    with store.exclusively() as connection:
        connection.execute("VACUUM")
    with store.transaction() as tx:
        tx.overview.set_erased(purged_at)


def give_back(store: Store) -> list[str]:
    """Return the free pages to the file system and empty the log. List what could not be done."""
    repeat(store, _release_pages)
    for _ in range(_LOG_ATTEMPTS):  # a hook's read is over in a moment
        if shrink_wal(store):
            return []
        time.sleep(_LOG_PAUSE_SECONDS)
    return [
        f"a reader kept the log {store.path}-wal from shrinking, so it still holds what was "
        "removed: end the transaction in any open SQL shell, and run `reviewstate prune`"
    ]


def merge_search(tx: Transaction) -> bool:
    """Do a little of the merging that the search indexes are due, and tell whether none is left.

    Left to itself, SQLite does it in the middle of some write, hundreds of pages at a time.
    """
    return not any(_merge(tx, index, _MERGED_PAGES) for index in SEARCH_INDEXES)


def shrink_wal(store: Store) -> bool:
    """Empty the log, unless a reader needs it. We never wait for one, as writers wait for us."""
    with store.exclusively(wait=False) as connection:
        blocked, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    return not blocked


def rebuild_search(store: Store) -> None:
    """Make the search indexes anew from their tables."""
    with store.transaction() as tx:
        for index in SEARCH_INDEXES:
            tx.db.change(f"INSERT INTO {index} ({index}) VALUES ('rebuild')")


def use_wal(store: Store) -> None:
    """Put the database back in WAL mode."""
    with store.exclusively() as connection:
        connection.execute("PRAGMA journal_mode = WAL").fetchall()


def _merge(tx: Transaction, index: str, pages: int) -> bool:
    """Merge some pages of a search index, and tell whether there was anything to merge."""
    before = tx.db.connection.total_changes
    tx.db.change(f"INSERT INTO {index} ({index}, rank) VALUES ('merge', :pages)", pages=pages)
    # The command itself counts as one.
    return tx.db.connection.total_changes - before > 1


def _release_pages(tx: Transaction) -> bool:
    """Give a few free pages back to the file system, and tell whether that was all of them.

    Each costs a walk of the list of free pages, so a fixed number can take any time at all.
    """
    before = _free_pages(tx)
    for _ in range(min(before, _RELEASED_PAGES)):
        tx.db.change("PRAGMA incremental_vacuum(1)")
    return _free_pages(tx) in (0, before)


def _free_pages(tx: Transaction) -> int:
    return int(tx.db.one("PRAGMA freelist_count")[0])
