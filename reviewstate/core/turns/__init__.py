"""Turns and their edits, and the rules for whose line is whose."""
