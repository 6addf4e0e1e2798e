"""The events that our plugin sends from opencode."""

from reviewstate.hosts.events import Event, Events
from reviewstate.hosts.opencode import HOST, as_typed
from reviewstate.hosts.opencode.database import Location, current_database
from reviewstate.hosts.script_events import ScriptEvents
from reviewstate.util.jsontext import Object


class _OpencodeEvents(ScriptEvents):
    def refine(self, event: Event, payload: Object) -> Event:
        return event._replace(
            transcript=str(Location(current_database(), event.session)),
            prompt=as_typed(event.prompt),
        )


EVENTS: Events = _OpencodeEvents(HOST)
