"""Writes the command reference from the command line's own help."""

from pathlib import Path

import typer

from reviewstate.cli.examples import examples_of
from reviewstate.cli.root import build_app

PAGE = Path(__file__).parents[2] / "docs/commands.md"
MARKER = "<!-- Generated from here on by scripts/generate. -->\n"
EXPLAINED_ABOVE = ("--json", "--limit")


def leaves(command, words=()):
    if not hasattr(command, "commands"):
        yield words, command
    for name, inner in getattr(command, "commands", {}).items():
        yield from leaves(inner, (*words, name))


def spelled(parameter):
    name = parameter.metavar or parameter.name.upper()
    if parameter.param_type_name == "argument":
        return name.replace("[", "").replace("]", "") if name.startswith("[") else name
    names = "/".join(parameter.opts + parameter.secondary_opts)
    return names if parameter.is_flag else f"{names} {name}"


def section(words, command):
    usage = [spelled(p) if p.required else f"[{spelled(p)}]" for p in command.params]
    notes = [
        f"- `{spelled(p)}`: {p.help}"
        for p in command.params
        if p.help and p.opts[0] not in EXPLAINED_ABOVE
    ]
    examples = examples_of(" ".join(words))
    parts = [
        f"## {' '.join(words)}",
        f"`{' '.join(['reviewstate', *words, *usage])}`",
        command.help,
        "\n".join(["```sh", *examples, "```"]) if examples else "",
        "\n".join(notes),
    ]
    return "\n\n".join(filter(None, parts))


def generate():
    sections = [section(*leaf) for leaf in leaves(typer.main.get_command(build_app()))]
    return "\n".join([PAGE.read_text().partition(MARKER)[0] + MARKER, "\n\n".join(sections), ""])


if __name__ == "__main__":
    PAGE.write_text(generate())
