"""The record of what each turn changed, with the diff, undo and blame that rest on it."""
