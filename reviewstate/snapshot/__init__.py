"""Snapshots of a directory tree, shared by the marks of turns and checkpoints."""
