"""Taking a host's transcript into the store."""
