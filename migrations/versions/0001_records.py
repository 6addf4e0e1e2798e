"""Sessions, transcripts, the cache, the ledger and mail."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _iso(column: str) -> str:
    return f"strftime('%Y-%m-%dT%H:%M:%fZ', {column} / 1000.0, 'unixepoch')"


VIEWS = {
    "v_sessions": f"""
        SELECT id, name, host, cwd, state, {_iso("created_at")} AS created_at,
            {_iso("updated_at")} AS updated_at, title, model, role, project,
            {_iso("archived_at")} AS archived_at
        FROM sessions""",
    "v_cache": f"""
        SELECT key, {_iso("created_at")} AS created_at, {_iso("expires_at")} AS expires_at, data
        FROM cache""",
    "v_findings": """
        SELECT session, fingerprint, rule, file, turns, over_budget, line, message, project
        FROM finding_turns JOIN findings USING (fingerprint, project)
        WHERE dismissed_at IS NULL""",
    "v_dismissals": f"""
        SELECT project, fingerprint, rule, file, reason, {_iso("dismissed_at")} AS dismissed_at
        FROM findings WHERE dismissed_at IS NOT NULL""",
    "v_chat": f"""
        SELECT session, sequence, {_iso("at")} AS at, kind, role, text, module, event
        FROM chat""",
    "v_mail": f"""
        SELECT id, sender, recipient, kind, hops, status, {_iso("sent_at")} AS sent_at,
            {_iso("read_at")} AS read_at, body, in_reply_to, answered_by
        FROM mail""",
}


def upgrade() -> None:
    op.execute(f"PRAGMA application_id = {0x52565354}")
    op.create_table(
        "facts",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_facts")),
        sqlite_strict=True,
    )
    # Copies share it, so a backup can be told from that of a database that was made anew.
    op.execute("INSERT INTO facts (name, value) VALUES ('lineage', random())")
    op.create_table(
        "sessions",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("brief", sa.Text(), nullable=False),
        sa.Column("blueprint", sa.Text(), nullable=True),
        sa.Column("host", sa.Text(), nullable=True),
        sa.Column("model", sa.Text(), nullable=True),
        sa.Column("role", sa.Text(), nullable=True),
        sa.Column("cwd", sa.Text(), nullable=True),
        sa.Column("project", sa.Text(), nullable=True),
        sa.Column("owner", sa.Text(), nullable=True),
        sa.Column("resume_ids", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("auto_continue", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.Integer(), nullable=False),
        sa.Column("updated_at", sa.Integer(), nullable=False),
        sa.Column("archived_at", sa.Integer(), nullable=True),
        sa.Column("rejected_at", sa.Integer(), nullable=True),
        sa.Column("accepted_at", sa.Integer(), nullable=True),
        sa.Column("imported_at", sa.Integer(), nullable=True),
        sa.Column("pruned_at", sa.Integer(), nullable=True),
        sa.CheckConstraint(
            "state IN ('draft', 'classified', 'planned', 'editing', 'validating', "
            "'previewing', 'awaiting-approval', 'accepted', 'failed', 'blocked', 'deleted')",
            name=op.f("ck_sessions_state"),
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_sessions")),
        sqlite_strict=True,
    )
    op.create_index("ix_sessions_name", "sessions", ["name"])
    op.create_index("ix_sessions_updated_at", "sessions", ["updated_at"])
    op.create_table(
        "purged",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("at", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_purged")),
        sqlite_strict=True,
    )
    op.create_table(
        "session_values",
        sa.Column("session", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["session"], ["sessions.id"], name=op.f("fk_session_values_session"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("session", "key", name=op.f("pk_session_values")),
        sqlite_strict=True,
    )
    op.create_table(
        "presence",
        sa.Column("session", sa.Text(), nullable=False),
        sa.Column("process", sa.Text(), nullable=False),
        sa.Column("shared", sa.Integer(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("seen_at", sa.Integer(), nullable=False),
        sa.Column("transcript", sa.Text(), nullable=True),
        sa.Column("home", sa.Text(), nullable=True),
        sa.Column("turn", sa.Text(), nullable=True),
        sa.Column("subagents", sa.Integer(), server_default=sa.text("0"), nullable=False),
        sa.Column("waiter", sa.Text(), nullable=True),
        sa.Column("nudged", sa.Integer(), server_default=sa.text("0"), nullable=False),
        sa.CheckConstraint("state IN ('idle', 'busy')", name=op.f("ck_presence_state")),
        sa.ForeignKeyConstraint(
            ["session"], ["sessions.id"], name=op.f("fk_presence_session"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("session", name=op.f("pk_presence")),
        sqlite_strict=True,
    )
    op.create_index("ix_presence_process", "presence", ["process"])
    op.create_index("ix_presence_state", "presence", ["state"])
    op.create_table(
        "runs",
        sa.Column("session", sa.Text(), nullable=False),
        sa.Column("hops", sa.Integer(), server_default=sa.text("0"), nullable=False),
        sa.Column("blocks", sa.Integer(), server_default=sa.text("0"), nullable=False),
        sa.Column("earlier_answer", sa.Text(), nullable=True),
        sa.Column("said", sa.Integer(), server_default=sa.text("0"), nullable=False),
        sa.Column("since", sa.Integer(), server_default=sa.text("0"), nullable=False),
        sa.ForeignKeyConstraint(
            ["session"], ["sessions.id"], name=op.f("fk_runs_session"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("session", name=op.f("pk_runs")),
        sqlite_strict=True,
    )
    op.create_table(
        "transcripts",
        sa.Column("session", sa.Text(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("line", sa.Integer(), nullable=False),
        sa.Column("checksum", sa.Integer(), nullable=False),
        sa.Column("memory", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["session"], ["sessions.id"], name=op.f("fk_transcripts_session"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("session", "path", name=op.f("pk_transcripts")),
        sqlite_strict=True,
    )
    op.create_table(
        "chat",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("session", sa.Text(), nullable=False),
        sa.Column("sequence", sa.Integer(), nullable=False),
        sa.Column("at", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=True),
        sa.Column("event", sa.Text(), nullable=True),
        sa.Column("module", sa.Text(), nullable=True),
        sa.Column("handoff", sa.Text(), nullable=True),
        sa.Column("decision", sa.Text(), nullable=True),
        sa.Column("attachments", sa.Text(), nullable=True),
        sa.Column("source", sa.Text(), nullable=True),
        sa.Column("text", sa.Text(), nullable=False),
        sa.CheckConstraint(
            "kind IN ('user', 'agent', 'event', 'system')", name=op.f("ck_chat_kind")
        ),
        sa.ForeignKeyConstraint(
            ["session"], ["sessions.id"], name=op.f("fk_chat_session"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_chat")),
        sa.UniqueConstraint("session", "sequence", name=op.f("uq_chat_session")),
        sqlite_strict=True,
    )
    op.create_index(
        "ix_chat_source",
        "chat",
        ["session", "source"],
        unique=True,
        sqlite_where=sa.text("source IS NOT NULL"),
    )
    op.create_table(
        "cache",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("data", sa.Text(), nullable=True),
        sa.Column("created_at", sa.Integer(), nullable=False),
        sa.Column("expires_at", sa.Integer(), nullable=True),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_cache")),
        sqlite_strict=True,
    )
    op.create_index("ix_cache_created_at", "cache", ["created_at"])
    op.create_table(
        "findings",
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("project", sa.Text(), nullable=False),
        sa.Column("rule", sa.Text(), nullable=False),
        sa.Column("file", sa.Text(), nullable=False),
        sa.Column("code", sa.Text(), nullable=False),
        sa.Column("message", sa.Text(), nullable=False),
        sa.Column("seen_at", sa.Integer(), nullable=False),
        sa.Column("dismissed_at", sa.Integer(), nullable=True),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("fingerprint", "project", name=op.f("pk_findings")),
        sqlite_strict=True,
    )
    op.create_table(
        "ledgers",
        sa.Column("session", sa.Text(), nullable=False),
        sa.Column("turn", sa.Integer(), nullable=False),
        sa.Column("updated_at", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["session"], ["sessions.id"], name=op.f("fk_ledgers_session"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("session", name=op.f("pk_ledgers")),
        sqlite_strict=True,
    )
    op.create_table(
        "finding_turns",
        sa.Column("session", sa.Text(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("project", sa.Text(), nullable=False),
        sa.Column("line", sa.Integer(), nullable=True),
        sa.Column("turns", sa.Integer(), nullable=False),
        sa.Column("over_budget", sa.Integer(), nullable=False),
        sa.Column("history", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["fingerprint", "project"],
            ["findings.fingerprint", "findings.project"],
            name=op.f("fk_finding_turns_fingerprint"),
        ),
        sa.ForeignKeyConstraint(
            ["session"], ["sessions.id"], name=op.f("fk_finding_turns_session"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("session", "fingerprint", name=op.f("pk_finding_turns")),
        sqlite_strict=True,
    )
    op.create_index("ix_finding_turns_finding", "finding_turns", ["fingerprint", "project"])
    op.create_table(
        "mail",
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("sender", sa.Text(), nullable=False),
        sa.Column("recipient", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("hops", sa.Integer(), nullable=False),
        sa.Column("in_reply_to", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("sent_at", sa.Integer(), nullable=False),
        sa.Column("urgent", sa.Integer(), nullable=False),
        sa.Column("claimed_by", sa.Text(), nullable=True),
        sa.Column("claimed_at", sa.Integer(), nullable=True),
        sa.Column("read_at", sa.Integer(), nullable=True),
        sa.Column("imported_at", sa.Integer(), nullable=True),
        sa.Column("held", sa.Integer(), server_default=sa.text("0"), nullable=False),
        sa.Column("answered_by", sa.Text(), nullable=True),
        sa.Column("quote", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.CheckConstraint(
            "kind IN ('request', 'ask', 'message', 'reply')", name=op.f("ck_mail_kind")
        ),
        sa.PrimaryKeyConstraint("position", name=op.f("pk_mail")),
        sa.UniqueConstraint("id", name=op.f("uq_mail_id")),
        sqlite_strict=True,
    )
    op.create_index(
        "ix_mail_owed",
        "mail",
        ["recipient"],
        sqlite_where=sa.text("kind IN ('request', 'ask') AND answered_by IS NULL"),
    )
    op.create_index("ix_mail_recipient", "mail", ["recipient", "read_at"])
    op.create_index("ix_mail_sender", "mail", ["sender", "answered_by"])
    op.create_table(
        "waits",
        sa.Column("ask", sa.Text(), nullable=False),
        sa.Column("asker", sa.Text(), nullable=False),
        sa.Column("target", sa.Text(), nullable=False),
        sa.Column("process", sa.Text(), nullable=False),
        sa.Column("until", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("ask", name=op.f("pk_waits")),
        sqlite_strict=True,
    )
    op.create_index("ix_waits_asker", "waits", ["asker"])
    for name, query in VIEWS.items():
        op.execute(f"CREATE VIEW {name} AS {query}")


def downgrade() -> None:
    for name in VIEWS:
        op.execute(f"DROP VIEW {name}")
    for name in (
        "waits",
        "mail",
        "finding_turns",
        "ledgers",
        "findings",
        "cache",
        "chat",
        "transcripts",
        "runs",
        "presence",
        "session_values",
        "purged",
        "sessions",
        "facts",
    ):
        op.drop_table(name)
