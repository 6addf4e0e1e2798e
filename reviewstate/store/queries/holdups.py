"""What agents were last seen waiting for."""

from reviewstate.model.attention import Holdup
from reviewstate.store.queries.shapes import get, put, remove
from reviewstate.store.tables import holdups

HOLDUP_PUT = put(holdups, Holdup._fields)
SCAN_HOLDUPS = get(holdups, columns=Holdup._fields)
HOLDUP_OF_SESSION = get(holdups, "session", columns=Holdup._fields)
HOLDUP_REMOVE = remove(holdups, "session", "kind", "call", "since")
