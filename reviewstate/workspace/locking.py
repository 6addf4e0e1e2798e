"""One change to a session's workspace at a time."""

import contextlib
import time
from collections.abc import Iterator

from reviewstate.core.errors import BusyError
from reviewstate.core.hashing import digest_json
from reviewstate.store.db.database import Store
from reviewstate.system import holders, lock


@contextlib.contextmanager
def workspace_lock(store: Store, session_id: str) -> Iterator[None]:
    """Hold the lock on a session's workspace, or fail and name its holder."""
    path = f"{store.path}.workspace-{digest_json(session_id)[:16]}"
    with lock.transient(path, time.monotonic() + 6 * store.timeout) as held:
        if not held:
            holder = holders.of_lock_file(path) or "another command"
            raise BusyError(f"{holder} is changing the workspace of {session_id}: try again")
        yield
