"""The records of sessions, transcripts and mail.

A record that commands print names its JSON keys in `to_json`, so a new field is private until it
is added there.
"""

from typing import TYPE_CHECKING, Any, NamedTuple

from reviewstate.util.times import iso

if TYPE_CHECKING:
    from reviewstate.model.calls import ToolCall

# Starts everything we say to a model, so that its echo is never taken for the person's words.
MESSAGE_PREFIX = "[reviewstate]"

USER = "user"
STATES = (
    "draft",
    "classified",
    "planned",
    "editing",
    "validating",
    "previewing",
    "awaiting-approval",
    "accepted",
    "failed",
    "blocked",
    "deleted",
)
ENTRY_KINDS = ("user", "agent", "event", "system")
MAIL_KINDS = ("request", "ask", "message", "reply")
REPLY_STATUSES = ("done", "stopped", "failed")
SHORTEST_PREFIX = 8

# Values of an entry's `event["type"]`.
TOOL_CALL = "tool.call"
TOOL_RESULT = "tool.result"
COMMAND = "command"
RUN_STOPPED = "run.stopped"
RUN_FAILED = "run.failed"
ROLLED_BACK = "turn.rolled-back"
CHECKPOINT = "checkpoint"


class Session(NamedTuple):
    """One agent's conversation, or a unit of work that a script named."""

    id: str
    name: str | None
    title: str
    brief: str
    blueprint: str | None
    host: str | None
    model: str | None
    role: str | None
    cwd: str | None
    project: str | None
    owner: Any
    resume_ids: dict[str, str]
    state: str
    auto_continue: bool
    created_at: int
    updated_at: int
    archived_at: int | None
    rejected_at: int | None
    accepted_at: int | None
    # The session whose subagent this is.
    parent: str | None = None
    branch: str | None = None

    def to_json(self) -> dict[str, Any]:
        """Return the session as commands print it."""
        return {
            "id": self.id,
            "name": self.name,
            "title": self.title,
            "brief": self.brief,
            "blueprint": self.blueprint,
            "host": self.host,
            "model": self.model,
            "role": self.role,
            "cwd": self.cwd,
            "project": self.project,
            "owner": self.owner,
            "resume_ids": self.resume_ids,
            "state": self.state,
            "auto_continue": self.auto_continue,
            "created_at": iso(self.created_at),
            "updated_at": iso(self.updated_at),
            "archived_at": optional_iso(self.archived_at),
            "rejected_at": optional_iso(self.rejected_at),
            "accepted_at": optional_iso(self.accepted_at),
            "driver": self.host,
            "parent": self.parent,
            "branch": self.branch,
        }


class Entry(NamedTuple):
    """One item of a session's transcript."""

    kind: str
    text: str
    role: str | None = None
    at: int = 0
    event: dict[str, Any] | None = None
    module: str | None = None
    handoff: dict[str, Any] | None = None
    decision: str | None = None
    attachments: list[str] | None = None
    sequence: int = 0
    # For a tool call. It is stored for the record of turns, and no listing reads it back.
    call: "ToolCall | None" = None

    @property
    def event_type(self) -> str | None:
        """The `type` of the entry's event, if it has one that is text."""
        if not self.event:
            return None
        kind = self.event.get("type")
        return kind if isinstance(kind, str) else None

    def to_json(self) -> dict[str, Any]:
        """Return the entry as commands print it."""
        return {
            "sequence": self.sequence,
            "kind": self.kind,
            "text": self.text,
            "role": self.role,
            "at": iso(self.at),
            "event": self.event,
            "module": self.module,
            "handoff": self.handoff,
            "decision": self.decision,
            "attachments": self.attachments or [],
        }


class Envelope(NamedTuple):
    """One piece of mail."""

    id: str
    sender: str
    to: str
    kind: str
    hops: int
    in_reply_to: list[str]
    status: str
    ts: int
    body: str
    quote: str = ""
    # Whether it makes a stopped agent go on.
    urgent: bool = False
    read_at: int | None = None

    def to_json(self) -> dict[str, Any]:
        """Return the envelope as commands print it."""
        return {
            "id": self.id,
            "from": self.sender,
            "to": self.to,
            "kind": self.kind,
            "hops": self.hops,
            "in_reply_to": self.in_reply_to,
            "status": self.status,
            "ts": iso(self.ts),
            "body": self.body,
            "read_at": optional_iso(self.read_at),
        }


class Presence(NamedTuple):
    """A session that was running when last heard from."""

    id: str
    name: str | None
    host: str | None
    cwd: str | None
    # The token of the agent's process, and whether that process serves other sessions too.
    process: str
    shared: bool
    # "idle" or "busy".
    state: str
    seen_at: int
    transcript: str | None
    home: str | None
    turn: str | None
    subagents: int
    # The token of the process that waits to wake it.
    waiter: str | None


def optional_iso(at: int | None) -> str | None:
    """Return a time as ISO text, and None for none."""
    return None if at is None else iso(at)


def as_json(value: Any) -> Any:
    """Return a record, or a list of them, as commands print it.

    A stored record has `to_json`. A command's own result is its fields, with ISO times.
    """
    if isinstance(value, list):
        return [as_json(item) for item in value]
    if hasattr(value, "to_json"):
        return value.to_json()
    if hasattr(value, "_asdict"):
        return {key: _field_as_json(key, item) for key, item in value._asdict().items()}
    return value


def _field_as_json(key: str, value: Any) -> Any:
    if key in ("at", "ts") or key.endswith("_at"):
        return optional_iso(value)
    return as_json(value)
