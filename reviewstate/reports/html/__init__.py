"""Self-contained HTML pages: one for a session, and an overview of a period."""
