"""Reviews by a linter, a type checker or a command, which check files on this machine."""
