"""The schema. Databases come from the revisions in `migrations/`; a test keeps the two equal."""

from typing import Any

from sqlalchemy import (
    CheckConstraint,
    Column,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    text,
)

from reviewstate.model.records import ENTRY_KINDS, MAIL_KINDS, STATES
from reviewstate.model.transcripts import Tokens

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
        "ck": "ck_%(table_name)s_%(constraint_name)s",
    }
)


def _table(name: str, *items: Any) -> Table:
    return Table(name, metadata, *items, sqlite_strict=True)


def _key(name: str, kind: Any = Text) -> Column[Any]:
    return Column(name, kind, primary_key=True)


def _required(name: str, kind: Any = Text) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _optional(name: str, kind: Any = Text) -> Column[Any]:
    return Column(name, kind)


def _counter(name: str) -> Column[Any]:
    return Column(name, Integer, nullable=False, server_default=text("0"))


def _session(primary_key: bool = True, nullable: bool = False) -> Column[Any]:
    owner = ForeignKey("sessions.id", ondelete="CASCADE")
    return Column("session", Text, owner, primary_key=primary_key, nullable=nullable)


def _snapshot(name: str, nullable: bool = False) -> Column[Any]:
    return Column(name, Text, ForeignKey("snapshots.id"), nullable=nullable)


def _of_a_turn() -> ForeignKeyConstraint:
    owner = ["turns.session", "turns.number"]
    return ForeignKeyConstraint(["session", "turn"], owner, ondelete="CASCADE")


def _one_of(column: str, values: tuple[str, ...]) -> CheckConstraint:
    return CheckConstraint(f"{column} IN ({', '.join(map(repr, values))})", name=column)


# Small facts about the whole store: name counters, the last prune.
facts = _table("facts", _key("name"), _required("value", Integer))

sessions = _table(
    "sessions",
    _key("id"),
    _optional("name"),
    _required("title"),
    _required("brief"),
    _optional("blueprint"),
    _optional("host"),
    _optional("model"),
    _optional("role"),
    _optional("cwd"),
    _optional("project"),
    _optional("owner"),
    _required("resume_ids"),
    _required("state"),
    _required("auto_continue", Integer),
    _required("created_at", Integer),
    _required("updated_at", Integer),
    _optional("archived_at", Integer),
    _optional("rejected_at", Integer),
    _optional("accepted_at", Integer),
    _optional("imported_at", Integer),
    # Set once prune has taken the session, while its transcript goes in batches.
    _optional("pruned_at", Integer),
    # No foreign key: a subagent's transcript may come in before its parent's.
    _optional("parent"),
    _optional("branch"),
    # Where the title came from; see `Rank` in `model/transcripts.py`.
    _optional("title_rank", Integer),
    # When prune last took its details, so that the next need not look through it again.
    _optional("details_expired_at", Integer),
    _one_of("state", STATES),
    Index("ix_sessions_name", "name"),
    Index("ix_sessions_updated_at", "updated_at"),
    Index("ix_sessions_parent", "parent"),
)
usage = _table(
    "usage",
    # The response's own, so that a fork's copy of it is not counted again.
    _key("id"),
    _session(primary_key=False),
    _required("at", Integer),
    _optional("model"),
    *(_required(name, Integer) for name in Tokens._fields),
    _counter("cache_write_1h_tokens"),
    Index("ix_usage_session", "session"),
)

# Which repository each project's path has held. Without `belongs`, it was found not to.
repositories = _table(
    "repositories", _key("project"), _key("root_commit"), _required("belongs", Integer)
)

# Ids that a person purged, so that no import or hook brings their history back.
purged = _table(
    "purged",
    _key("id"),
    _required("at", Integer),
    # The person only deleted it, and prune has removed it since. Nothing needs erasing.
    _counter("by_prune"),
)

session_values = _table("session_values", _session(), _key("key"), _required("value"))

presence = _table(
    "presence",
    _session(),
    _required("process"),
    _required("shared", Integer),
    _required("state"),
    _required("seen_at", Integer),
    _optional("transcript"),
    _optional("home"),
    _optional("turn"),
    _counter("subagents"),
    _optional("waiter"),
    _counter("nudged"),
    _one_of("state", ("idle", "busy")),
    Index("ix_presence_process", "process"),
    Index("ix_presence_state", "state"),
)

# What a session carries from one hook to the next, also across a restart.
runs = _table(
    "runs",
    _session(),
    _counter("hops"),
    _counter("blocks"),
    _optional("earlier_answer"),
    _counter("said"),
    _counter("since"),
    # The process that the session ended in, if no other has ended there since.
    _optional("ended_in"),
    Index("ix_runs_ended_in", "ended_in"),
)

holdups = _table(
    "holdups",
    _session(),
    _key("kind"),
    _key("call"),
    _required("since", Integer),
    _required("text"),
    _optional("transcript"),
    _optional("pane"),
)

transcripts = _table(
    "transcripts",
    _session(),
    _key("path"),
    _required("position", Integer),
    _required("line", Integer),
    _required("checksum", Integer),
    _required("memory"),
    Column("secret_calls", Text, nullable=False, server_default="{}"),
)

chat = _table(
    "chat",
    _key("id", Integer),
    _session(primary_key=False),
    _required("sequence", Integer),
    _required("at", Integer),
    _required("kind"),
    _optional("role"),
    _optional("event"),
    _optional("module"),
    _optional("handoff"),
    _optional("decision"),
    _optional("attachments"),
    # The entry's identity in the file it came from, which makes taking it in twice harmless.
    _optional("source"),
    _required("text"),
    # For the search index; see `words.py`.
    _optional("words"),
    # A `ToolCall`, as JSON.
    _optional("call"),
    _one_of("kind", ENTRY_KINDS),
    UniqueConstraint("session", "sequence"),
    Index(
        "ix_chat_source", "session", "source", unique=True, sqlite_where=text("source IS NOT NULL")
    ),
)

cache = _table(
    "cache",
    _key("key"),
    _optional("data"),
    _required("created_at", Integer),
    _optional("expires_at", Integer),
    Index("ix_cache_created_at", "created_at"),
)

# Every finding a project has seen, and the person's dismissals.
findings = _table(
    "findings",
    _key("fingerprint"),
    _key("project"),
    _required("rule"),
    _required("file"),
    _required("code"),
    _required("message"),
    _required("seen_at", Integer),
    _optional("dismissed_at", Integer),
    _optional("reason"),
    _optional("severity"),
    _counter("by_verdict"),
    Index("ix_findings_file", "project", "file"),
)

ledgers = _table(
    "ledgers",
    _session(),
    _required("turn", Integer),
    _required("updated_at", Integer),
    # When it lapses, by the idle time that its last turn was recorded with.
    _optional("expires_at", Integer),
)

finding_turns = _table(
    "finding_turns",
    _session(),
    _key("fingerprint"),
    _required("project"),
    _optional("line", Integer),
    _required("turns", Integer),
    _required("over_budget", Integer),
    # The turns it was present in, as JSON.
    _required("history"),
    ForeignKeyConstraint(["fingerprint", "project"], ["findings.fingerprint", "findings.project"]),
    Index("ix_finding_turns_finding", "fingerprint", "project"),
)

# No foreign keys: `user` is no session, and sent mail outlives its sender.
mail = _table(
    "mail",
    _key("position", Integer),
    _required("id"),
    _required("sender"),
    _required("recipient"),
    _required("kind"),
    _required("hops", Integer),
    _required("in_reply_to"),
    _required("status"),
    _required("sent_at", Integer),
    # Whether it makes a stopped agent go on.
    _required("urgent", Integer),
    _optional("claimed_by"),
    _optional("claimed_at", Integer),
    _optional("read_at", Integer),
    _optional("imported_at", Integer),
    _counter("held"),
    _optional("answered_by"),
    _required("quote"),
    _required("body"),
    _optional("words"),
    _one_of("kind", MAIL_KINDS),
    UniqueConstraint("id"),
    Index("ix_mail_recipient", "recipient", "read_at"),
    Index("ix_mail_sender", "sender", "answered_by"),
    Index(
        "ix_mail_owed",
        "recipient",
        sqlite_where=text("kind IN ('request', 'ask') AND answered_by IS NULL"),
    ),
)

waits = _table(
    "waits",
    _key("ask"),
    _required("asker"),
    _required("target"),
    _required("process"),
    _required("until", Integer),
    Index("ix_waits_asker", "asker"),
)

blobs = _table("blobs", _key("digest"), _required("data", LargeBinary))

snapshots = _table(
    "snapshots",
    _key("id"),
    _optional("commit_id"),
    _required("umask", Integer),
    _required("file_count", Integer),
    # Set while its files are still being stored and nothing refers to it yet.
    _optional("pending_at", Integer),
)

snapshot_files = _table(
    "snapshot_files",
    Column("snapshot", Text, ForeignKey("snapshots.id", ondelete="CASCADE"), primary_key=True),
    _key("path", LargeBinary),
    # Mode 0 records that a file of the base is gone.
    _required("mode", Integer),
    _required("digest"),
    _required("size", Integer),
    _required("stamp"),
    Index("ix_snapshot_files_digest", "digest"),
)

gates = _table(
    "gates",
    _session(),
    _required("blocks", Integer),
    _required("errors", Integer),
    _required("skip", Integer),
    _optional("handed_over"),
    _optional("open_findings"),
    _optional("self_job"),
    _optional("self_change"),
    _counter("blocking"),
    _optional("objections"),
)

# What each incremental reviewer remembers of a session's change in one workspace, as JSON.
review_memories = _table(
    "review_memories", _session(), _key("root", LargeBinary), _key("reviewer"), _required("memory")
)

turns = _table(
    "turns",
    _session(),
    _key("number", Integer),
    _required("started_at", Integer),
    _optional("ended_at", Integer),
    _required("prompt"),
    _optional("branch"),
    _required("sequence", Integer),
    _counter("background"),
    _optional("undoes", Integer),
    _optional("gap"),
    _optional("unrecorded"),
    _counter("left_running"),
    _counter("is_writing"),
    _counter("is_imported"),
)


edits = _table(
    "edits",
    _key("position", Integer),
    _required("id"),
    _required("session"),
    _required("turn", Integer),
    _required("at", Integer),
    _required("project"),
    _required("root", LargeBinary),
    _required("path", LargeBinary),
    _required("place"),
    _required("old_mode", Integer),
    _required("uncertain_mode", Integer),
    _required("new_mode", Integer),
    _required("old_digest"),
    _required("uncertain_digest"),
    _required("new_digest"),
    _required("added", Integer),
    _required("removed", Integer),
    _counter("named"),
    _optional("owed"),
    _counter("by_proof"),
    # The runs of lines that it added, as JSON, and whether `line_hashes` has them yet.
    _optional("runs"),
    _counter("is_indexed"),
    # Its file versions are past their retention.
    _counter("expired"),
    # It had not passed when an undo took it back, so it is open again if it returns.
    _counter("undone_while_open"),
    _of_a_turn(),
    UniqueConstraint("id"),
    Index("ix_edits_session", "session", "turn"),
    Index("ix_edits_path", "project", "path"),
    Index("ix_edits_at", "root", "at"),
    Index("ix_edits_recent", "at"),
    Index("ix_edits_open", "project", "session", sqlite_where=text("owed IS NOT NULL")),
    Index("ix_edits_old", "old_digest"),
    Index("ix_edits_uncertain", "uncertain_digest"),
    Index("ix_edits_new", "new_digest"),
    Index("ix_edits_owed", "session", sqlite_where=text("owed IS NOT NULL")),
    Index("ix_edits_unindexed", "project", sqlite_where=text("is_indexed = 0")),
)

# Finds the edit that wrote a line which has since moved to another file.
line_hashes = _table(
    "line_hashes",
    _key("hash", Integer),
    Column("edit", Integer, ForeignKey("edits.position", ondelete="CASCADE"), primary_key=True),
    Index("ix_line_hashes_edit", "edit"),
)

commits = _table(
    "commits",
    _key("id"),
    _key("session"),
    _required("turn", Integer),
    _required("subject"),
    _of_a_turn(),
    Index("ix_commits_session", "session", "turn"),
)

# Each session's baseline in a workspace, against which its next changes are found.
marks = _table(
    "marks",
    _session(),
    _key("root", LargeBinary),
    _snapshot("snapshot", nullable=True),
    _required("at", Integer),
    _required("sequence", Integer),
    _required("chat_mark", Integer),
    _optional("branch"),
    _required("tips"),
    _required("stashes"),
    _required("staged"),
    Index("ix_marks_root", "root"),
    Index("ix_marks_snapshot", "snapshot"),
)

reviews = _table(
    "reviews",
    _key("position", Integer),
    _required("id"),
    _session(primary_key=False, nullable=True),
    _required("at", Integer),
    _required("action"),
    _required("reason"),
    _optional("reviewer"),
    _required("cached", Integer),
    _required("duration_ms", Integer),
    _required("detail"),
    _required("findings"),
    _optional("project"),
    _counter("sent_bytes"),
    _counter("saved_bytes"),
    _optional("unchecked_by"),
    _counter("unchecked_files"),
    _counter("silenced"),
    # Lists of `SuiteReport` and of `Weakening`, as JSON.
    _optional("tests"),
    _optional("weakened"),
    _one_of("action", ("allow", "block")),
    UniqueConstraint("id"),
    Index("ix_reviews_session", "session"),
    Index("ix_reviews_silenced", "at", sqlite_where=text("silenced = 1")),
)

# `text` is for the agent, and waits here until one of its hooks can pass it on.
notices = _table("notices", _session(), _key("topic"), _optional("text"))

# What reviews found, passes too. Kept apart from the cache, where every entry means "passed".
failed_reviews = _table(
    "failed_reviews", _key("key"), _required("findings"), _required("created_at", Integer)
)

modules = _table(
    "modules",
    _session(),
    _key("id"),
    _required("directory"),
    _required("position", Integer),
    _required("kind"),
    _optional("source"),
    _snapshot("base"),
    _optional("approved_at", Integer),
    _optional("spec_hash"),
    # Digests of the draft when it was accepted, and of its manifests at the last set-up.
    _optional("accepted"),
    _optional("manifests"),
    UniqueConstraint("session", "directory"),
    Index("ix_modules_base", "base"),
)

checkpoints = _table(
    "checkpoints",
    _session(),
    _key("sequence", Integer),
    _required("at", Integer),
    _required("label"),
    _optional("role"),
)

# One row per tree that a checkpoint covers: each module's draft, or (module "") the repository.
checkpoint_trees = _table(
    "checkpoint_trees",
    _key("session"),
    _key("sequence", Integer),
    _key("module"),
    _snapshot("snapshot"),
    _optional("root", LargeBinary),
    _required("ignored"),
    ForeignKeyConstraint(
        ["session", "sequence"], ["checkpoints.session", "checkpoints.sequence"], ondelete="CASCADE"
    ),
    Index("ix_checkpoint_trees_snapshot", "snapshot"),
)

attachments = _table(
    "attachments",
    _session(),
    _key("name"),
    _required("kind"),
    _required("size", Integer),
    _required("added_at", Integer),
    Column("digest", Text, ForeignKey("blobs.digest"), nullable=False),
    Index("ix_attachments_digest", "digest"),
)
