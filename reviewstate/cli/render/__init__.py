"""Printing the results of commands. Nothing here needs Typer, and only a terminal loads Rich."""
