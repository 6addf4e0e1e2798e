"""What each session's person has been told once, and is not to be told again."""

from reviewstate.store.db import sql
from reviewstate.store.repositories.base import Repository


class Notices(Repository):
    """The topics that have come up in each session."""

    def is_new(self, session_id: str, topic: str) -> bool:
        """Note a topic, and say whether this is its first time."""
        return self._db.change(sql.NOTICE_ADD, session=session_id, topic=topic) > 0
