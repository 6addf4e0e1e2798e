"""Snapshots of a directory tree, shared by gate baselines and checkpoints."""
