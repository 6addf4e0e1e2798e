"""What a reviewer objects to, and the formats in which tools report it."""
