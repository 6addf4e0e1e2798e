"""A directory for a tool's PYTHONPATH. Whatever is put here can be imported by that tool."""
