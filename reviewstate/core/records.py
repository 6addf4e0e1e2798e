"""The records of sessions, transcripts and mail."""

from typing import Any, NamedTuple

from reviewstate.core.times import iso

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
CHECKPOINT = "checkpoint"


class Session(NamedTuple):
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


class Entry(NamedTuple):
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

    @property
    def event_type(self) -> str | None:
        kind = self.event.get("type") if self.event else None
        return kind if isinstance(kind, str) else None


class Envelope(NamedTuple):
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
    urgent: bool = False
    read_at: int | None = None


class Presence(NamedTuple):
    """A session that was running when last heard from."""

    id: str
    name: str | None
    host: str | None
    cwd: str | None
    process: str
    shared: bool
    state: str
    seen_at: int
    transcript: str | None
    home: str | None
    turn: str | None
    subagents: int
    waiter: str | None


def as_json(value: Any) -> Any:
    """A record as the command line prints it, with ISO times."""
    if isinstance(value, list):
        return [as_json(item) for item in value]
    if not hasattr(value, "_asdict"):
        return value
    data = {
        key: iso(item) if _is_time(key) and item is not None else as_json(item)
        for key, item in value._asdict().items()
    }
    if isinstance(value, Envelope):
        del data["quote"], data["urgent"]
        return {"from" if key == "sender" else key: item for key, item in data.items()}
    if isinstance(value, Session):
        data["driver"] = value.host
    if isinstance(value, Entry):
        return {"sequence": value.sequence, **data, "attachments": value.attachments or []}
    return data


def _is_time(key: str) -> bool:
    return key in ("at", "ts") or key.endswith("_at")
