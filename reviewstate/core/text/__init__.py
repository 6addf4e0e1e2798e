"""Text, JSON and search terms."""
