"""The sample histories, for the tests of import, export and search."""

from support import SAMPLES, VIEWS

SOURCES = {
    "claude": "claude",
    "codex": "codex",
    "gemini": "gemini",
    "pi-mail": "pi-session-mail",
    "flowdular": "flowdular-sessions",
}
# The two Flowdular sessions: one in the present format, one in an older one.
FLOW = "b72188b3-c293-4cfb-a9f5-08921fdcfe39"
OLD_FLOW = "fe427432-30f0-4321-b7c1-f0dd69b21ecf"


def bring(box, source, path=None):
    """Import a source, by default its sample, and return the counts."""
    return box.json("import", "--from", source, path or SAMPLES / SOURCES[source])


def views(box, *db):
    """Return the rows of every stable view."""
    return {view: box.json(*db, "sql", f"SELECT * FROM {view} ORDER BY 1, 2") for view in VIEWS}
