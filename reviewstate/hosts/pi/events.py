"""The events that our extension sends from inside Pi."""

from reviewstate.hosts.events import Event, Events
from reviewstate.hosts.pi import HOST
from reviewstate.hosts.pi.transcript import as_typed
from reviewstate.hosts.script_events import ScriptEvents
from reviewstate.util.jsontext import Object


class _PiEvents(ScriptEvents):
    def refine(self, event: Event, payload: Object) -> Event:
        return event._replace(prompt=as_typed(event.prompt))


EVENTS: Events = _PiEvents(HOST)
