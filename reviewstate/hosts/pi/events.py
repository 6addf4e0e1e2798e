"""The events that our extension sends from inside Pi."""

from reviewstate.core.text.jsontext import Object
from reviewstate.hosts.events import Event, Events
from reviewstate.hosts.pi import HOST
from reviewstate.hosts.pi.skills import as_typed
from reviewstate.hosts.script_events import ScriptEvents


class _PiEvents(ScriptEvents):
    def refine(self, event: Event, payload: Object) -> Event:
        return event._replace(prompt=as_typed(event.prompt))


EVENTS: Events = _PiEvents(HOST)
