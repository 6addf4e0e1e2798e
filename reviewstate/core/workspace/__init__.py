"""The rules for drafts, checkpoints and handoffs."""
