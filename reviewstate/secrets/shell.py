"""Which files a shell command may print, load or write, going by its words.

A transcript has commands in many quotings, also inside JSON and scripts. So this is no parser.
"""

import posixpath
import re

_PRINTERS = {
    "cat",
    "head",
    "tail",
    "less",
    "more",
    "bat",
    "nl",
    "tac",
    "cut",
    "sort",
    "diff",
    "xxd",
    "od",
    "strings",
    "base64",
    "show",
    "json.tool",
    "Get-Content",
}
# These print too, but their first argument is a pattern or a script.
_FILTERS = {"grep", "egrep", "rg", "sed", "awk", "jq", "yq"}
_OPTION_WITH_VALUE = r"(?<=\s)-(?:[ABCm] [0-9]++|t \w++)"
_QUOTED_ALTERNATIVES = r"""(?<=\s)(?:'[^'\s]*\|[^'\n]*'|"[^"\s]*\|[^"\n]*")"""
# A word before a bracket is a function, as in `.env("NAME")`.
_WORD = r"""[^\s"'`,:=<>()\[\]{}\\]++(?!\()"""


def printed_files(command: str) -> list[str]:
    """List the words that may name a file whose contents the command prints."""
    words = re.findall(_WORD, command)
    # With `xargs cat` or `find -exec cat`, any word of the command may select the files.
    if re.search(r"(?:xargs|-exec)(?: -\S+)* cat\b", command):
        return words
    found = []
    # A command that prints a variable may show what a file that it sourced has set.
    if re.search(r"\bprintenv\b|\b(?:echo|printf) [^\n;&|]*\$\{?[A-Z]", command):
        found += re.findall(r"(?:\bsource|(?<!\S)\.) ([\w./~-]++)", command)
    command = re.sub(_OPTION_WITH_VALUE, "", command)
    command = re.sub(_QUOTED_ALTERNATIVES, "PATTERN", command)
    for step in re.split(r"[;|&\n]|\\n", command):
        found += _printed_by(re.findall(_WORD, step))
    return found


def loaded_files(command: str) -> list[str]:
    """List the dotfiles that the command names, and so may load.

    Only dotfiles count, because in a script `.env` is a file while `process.env` is code.
    """
    words = re.findall(_WORD, re.sub("[;|&]", " ", command))
    return [word for word in words if posixpath.basename(word).startswith(".")]


def written_files(command: str) -> list[str]:
    """List the words that may name a file which the command writes."""
    # In the text of a here-document, `>` redirects nothing.
    command = re.sub(r"""(?s)(<<-? ?["']?(\w+)[^\n]*\n).*?(?:\n\2\b|\Z)""", r"\1", command)
    found = re.findall(r"""(?:(?<![=-])>|\btee(?: -a)? ) ?["']?([\w./~$-]++)""", command)
    if "sed -i" in command:
        found += command.split()
    return found


def _printed_by(words: list[str]) -> list[str]:
    """Return the files that one simple command prints, if its program is known to print."""
    arguments = [word for word in words if not word.startswith("-")]
    # The program may follow `sudo`, `git` or `bash -c`.
    for position, word in enumerate(arguments[:3]):
        program = posixpath.basename(word)
        if program in _PRINTERS:
            return arguments[position + 1 :]
        if program in _FILTERS:
            return arguments[position + 2 :]
    return []
