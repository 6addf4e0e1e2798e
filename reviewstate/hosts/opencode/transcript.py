"""opencode's sessions, whose messages are rows that change in place."""

import contextlib
import json
import os
import re
from collections.abc import Iterator, Sequence

from reviewstate.hosts.opencode.database import Database, Location, current_database, databases_in
from reviewstate.hosts.opencode.messages import Message, Part, entries_in, usage_in
from reviewstate.hosts.transcript import Origin, Record, Source, Transcripts, checksum
from reviewstate.model.transcripts import Cursor, Rank, Title
from reviewstate.util import jsontext
from reviewstate.util.errors import InputError
from reviewstate.util.jsontext import as_object, as_text

_PLACEHOLDER_TITLE = r"(New|Child) session - \d{4}-"


class _OpencodeSource:
    """A `Source` whose cursor counts the messages that are final, with a checksum of their ids."""

    def __init__(self, database: Database, session: str, cursor: Cursor) -> None:
        self._database = database
        self._session = database.session(session)
        self._ids = database.message_ids(session)
        if _checksum_of(self._ids[: cursor.position]) != cursor.checksum:
            # `/undo` removes messages, and a prompt that was held up is saved among older ones.
            cursor = Cursor()
        self._position = cursor.position
        self._memory = json.loads(cursor.memory)
        self.model = ""

    def records(self) -> Iterator[Record]:
        """Yield the messages after the cursor, and then the title if it is new."""
        is_held = False
        for index in range(self._position, len(self._ids)):
            message, record = self._read(index)
            self.model = message.model or self.model
            is_held = is_held or not self._is_final(message, index)
            if not is_held:
                self._position = index + 1
            yield record
        yield from self._new_title()

    def cursor(self) -> Cursor:
        """Return the end of the messages that need not be read again."""
        return Cursor(
            position=self._position,
            line=self._position,
            checksum=_checksum_of(self._ids[: self._position]),
            memory=json.dumps(self._memory),
        )

    def close(self) -> None:
        """Close the database."""
        self._database.close()

    def _read(self, index: int) -> tuple[Message, Record]:
        row = self._database.message(self._ids[index])
        part_rows = self._database.parts(row.id)
        size = len(row.data) + sum(len(part.data) for part in part_rows)
        try:
            data = jsontext.parse_object(row.data, "the message")
        except InputError as error:
            return Message(row.id, 0, {}, []), Record(index + 1, size, [], problem=str(error))
        parts = []
        problem = ""
        for part in part_rows:
            try:
                # A fork's parts are dated anew, and its messages are not.
                at = part.created if row.created >= self._session.created else row.created
                parts.append(Part(part.id, at, jsontext.parse_object(part.data, "a part")))
            except InputError as error:
                problem = str(error)
        message = Message(row.id, row.created, data, parts)
        usage = usage_in(message, self._session.created)
        return message, Record(
            number=index + 1,
            size=size,
            entries=list(entries_in(message)),
            directory=as_text(as_object(data.get("path")).get("cwd")) or self._session.directory,
            problem=problem,
            usage=[usage] if usage else [],
        )

    def _is_final(self, message: Message, index: int) -> bool:
        if message.completed:
            return True
        # A prompt's parts are saved one by one, and a crash leaves a response open for good.
        # Neither changes once the model has begun another response.
        later = map(self._database.message, self._ids[index + 1 :])
        return any(_is_response(row.data) for row in later)

    def _new_title(self) -> Iterator[Record]:
        title = self._session.title
        if re.match(_PLACEHOLDER_TITLE, title) or self._memory.get("title") == checksum(title):
            return
        self._memory["title"] = checksum(title)
        titles = [Title(title, Rank.HOST, self._session.created)]
        yield Record(len(self._ids), 0, [], self._session.directory, titles=titles)


class _OpencodeTranscripts:
    def open(self, location: str, cursor: Cursor) -> Source:
        path, session = Location.parse(location)
        with contextlib.ExitStack() as on_failure:
            database = on_failure.enter_context(_opened(path))
            source = _OpencodeSource(database, session, cursor)
            on_failure.pop_all()
        return source

    def usual_places(self) -> list[str]:
        current = current_database()
        others = databases_in(os.path.dirname(current))
        return list(dict.fromkeys([current, *others]))

    def find(self, places: Sequence[str]) -> list[str]:
        locations = []
        for place in filter(os.path.exists, places):
            databases = databases_in(place) if os.path.isdir(place) else [place]
            for path in databases:
                locations += [str(Location(path, session)) for session in _sessions_in(path)]
        return locations

    def subagents(self, location: str, session: str) -> list[str]:
        path = Location.parse(location).path
        family = [session]
        with contextlib.suppress(OSError), _opened(path) as database:
            # The list grows during the loop, which so reaches the subagents of subagents too.
            for member in family:
                family += [child for child in database.children(member) if child not in family]
        return [str(Location(path, child)) for child in family[1:]]

    def identify(self, location: str, excluded: Sequence[str]) -> Origin:
        path, session_id = Location.parse(location)
        with _opened(path) as database:
            session = database.session(session_id)
            original = database.forked_from(session)
        return Origin(session.id, session.directory, session.parent, original)


def _opened(path: str) -> contextlib.closing[Database]:
    return contextlib.closing(Database(path))


def _sessions_in(path: str) -> list[str]:
    try:
        with _opened(path) as database:
            return database.session_ids()
    except OSError:
        # The import then names the file and the cause, and goes on with the others.
        return [""]


def _is_response(data: str) -> bool:
    try:
        return jsontext.parse_object(data, "the message").get("role") == "assistant"
    except InputError:
        return False


def _checksum_of(ids: list[str]) -> int:
    return checksum("\n".join(ids))


TRANSCRIPTS: Transcripts = _OpencodeTranscripts()
