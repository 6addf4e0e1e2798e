"""The commands that people's hooks call, which run without importing Typer.

Their functions are Typer commands like any other, except that only `options.declared` evaluates
their annotations. `scripts/generate` makes `table` from them, by which `parse` reads command lines.
"""
