"""Installing, pruning, backup and diagnosis."""
