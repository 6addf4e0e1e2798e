"""The commands that people's hooks call, which run without importing Typer.

Their functions are Typer commands like any other, except that only `options.declared` evaluates
their annotations. `compiler` turns those into `table`, by which `parse` reads plain command lines.
"""
