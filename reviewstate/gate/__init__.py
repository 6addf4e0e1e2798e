"""The review gate."""
