"""Mail between running sessions."""
