"""The settings: typed sections, and the files that they are merged from."""
