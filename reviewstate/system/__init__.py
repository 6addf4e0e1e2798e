"""Adapters for files, processes, git and config."""
