"""Snapshots of directories, and patches between them."""
