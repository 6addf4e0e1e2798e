"""Saving a session's files and going back to them, with its drafts and attachments."""
