"""`reviewstate search`."""

import typer

from reviewstate.cli.everyday.search import search_command
from reviewstate.cli.options import declared

app = typer.Typer()
# The text may start with a dash.
app.command("search", context_settings={"ignore_unknown_options": True})(declared(search_command))
