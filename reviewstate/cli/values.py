"""`reviewstate session set`, `get`, `incr` and `unset`."""

import typer

from reviewstate.cli.everyday import values
from reviewstate.cli.options import declared

app = typer.Typer()
# A value may be a negative number.
app.command("set", context_settings={"ignore_unknown_options": True})(declared(values.set_value))
app.command()(declared(values.get))
app.command()(declared(values.incr))
app.command()(declared(values.unset))
