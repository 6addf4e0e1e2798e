"""Giving disk space back, in steps that hold the write lock only briefly."""

from collections.abc import Iterator

from reviewstate.store.db.database import Store
from reviewstate.store.db.transaction import Transaction

SEARCH_INDEXES = ("chat_search", "mail_search")
_MERGED_PAGES = 32
_RELEASED_PAGES = 8


def compact_search(store: Store) -> Iterator[None]:
    """Merge the search indexes' segments, yielding after each step.

    A deletion only adds to an index; the merge is what drops the words.
    """
    for index in SEARCH_INDEXES:
        pages = -_MERGED_PAGES  # a negative count starts a merge of everything
        while True:
            with store.transaction() as tx:
                connection = tx.db.connection
                before = connection.total_changes
                merge = f"INSERT INTO {index} ({index}, rank) VALUES ('merge', :pages)"
                tx.db.change(merge, pages=pages)
                if connection.total_changes - before < 2:
                    break
            pages = _MERGED_PAGES
            yield


def release_pages(tx: Transaction) -> bool:
    """Give a few free pages back to the file system, and tell whether that was all of them.

    Each costs a walk of the list of free pages, so a fixed number can take any time at all.
    """
    before = _free_pages(tx)
    for _ in range(min(before, _RELEASED_PAGES)):
        tx.db.change("PRAGMA incremental_vacuum(1)")
    return _free_pages(tx) in (0, before)


def _free_pages(tx: Transaction) -> int:
    return int(tx.db.one("PRAGMA freelist_count")[0])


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
