"""Rules: pure functions and plain data."""
