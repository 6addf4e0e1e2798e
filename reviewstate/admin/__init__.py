"""Setting reviewstate up and looking after its database: install, doctor, prune and backup."""
