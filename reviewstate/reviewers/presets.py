"""The tools that need only be named."""

from typing import NamedTuple


class Preset(NamedTuple):
    """How to run one tool."""

    command: tuple[str, ...]
    format: str
    # The endings of the files that it is given.
    suffixes: tuple[str, ...]
    # The names of the files that hold its settings.
    settings: tuple[str, ...]


PRESETS = {
    "ruff": Preset(
        # A project's own settings may ask for fixes, and a review must change nothing.
        command=(
            *("ruff", "check", "--output-format=sarif", "--no-fix", "--no-fix-only", "--no-cache"),
            *("--force-exclude", "--", "{files}"),
        ),
        format="sarif",
        suffixes=(".py", ".pyi"),
        settings=("ruff.toml", ".ruff.toml", "pyproject.toml"),
    ),
}
