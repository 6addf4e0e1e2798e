"""The entry point that agent hosts call. It loads before Typer, and as little as it can."""
