"""Checkpoints, draft modules, approvals and attachments."""
