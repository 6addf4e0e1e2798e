"""Plumbing that any program might need: text, times, files, locks and processes."""
