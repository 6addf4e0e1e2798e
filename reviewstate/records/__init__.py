"""The commands that create and change sessions, and keep state for people's own hooks."""
