"""The commands that people's hooks call often, which run without importing Typer.

Each is written as an ordinary Typer command, but its annotations stay unevaluated until
`options.declared` hands it to Typer, for help and for errors. `scripts/generate` turns the
annotations into `table.py`, and `parse.py` reads a command line by that table.
"""
