"""What each session is told once."""

from reviewstate.store import sql
from reviewstate.store.executor import Repository
from reviewstate.util.strings import byte_length


class Notices(Repository):
    """The topics that have come up in each session."""

    def is_new(self, session_id: str, topic: str) -> bool:
        """Note a topic, and say whether this is its first time."""
        return self._db.change(sql.NOTICE_ADD, session=session_id, topic=topic, text=None) > 0

    def has_come_up(self, session_id: str, topic: str) -> bool:
        """Say whether a topic has been noted."""
        return self._db.row(sql.NOTICE_GET, session=session_id, topic=topic) is not None

    def leave(self, session_id: str, topic: str, text: str) -> None:
        """Leave a note for the agent's next hook, unless the topic has come up before."""
        self._db.change(sql.NOTICE_ADD, session=session_id, topic=topic, text=text)

    def take(self, session_id: str, byte_budget: int, topics: str = "") -> str:
        """Take as many waiting notes as fit in `byte_budget`, and join them.

        Only those whose topic starts with `topics` are taken.
        """
        notes = []
        for row in self._db.rows(sql.NOTICE_WAITING, session=session_id):
            if not row["topic"].startswith(topics) or byte_length(row["text"]) >= byte_budget:
                continue
            byte_budget -= byte_length(row["text"]) + 1
            notes.append(row["text"])
            self._db.change(sql.NOTICE_TOLD, session=session_id, topic=row["topic"])
        return "\n".join(dict.fromkeys(notes))
