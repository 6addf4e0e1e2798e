"""The settings, the files that they come from, and where our own files are."""
