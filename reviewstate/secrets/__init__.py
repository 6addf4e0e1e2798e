"""Recognising secrets, and taking them out of text."""
