"""`reviewstate search`."""

import typer

from reviewstate.cli.everyday.search import search
from reviewstate.cli.options import declared

app = typer.Typer()
app.command(context_settings={"ignore_unknown_options": True})(declared(search))
