"""Recognising secrets in text and in file names."""
