"""Which findings an edit added, from the tool's own runs and the known origin of each line.

It shares no code with the product, and reads no diff.
"""

import json
import os
import re
import subprocess
from typing import NamedTuple

# These are about a whole file or its block of imports, wherever the tool puts them.
WHOLE_FILE = {"CPY001", "D100", "D104", "I001", "INP001", "N999"}
WHOLE_FILE |= {"eslint(max-lines)", "eslint(max-classes-per-file)", "unicorn(filename-case)"}


class Found(NamedTuple):
    file: str
    line: int
    rule: str
    message: str


def output_of(box, *argv, stdin=""):
    done = subprocess.run(
        argv, input=stdin, cwd=box.repo, env=box.env, capture_output=True, text=True
    )
    return done.stdout


def ruff(box):
    report = json.loads(output_of(box, "ruff", "check", "--no-cache", "--output-format=json"))
    return [
        Found(
            os.path.relpath(each["filename"], box.repo),
            each["location"]["row"],
            each["code"],
            each["message"],
        )
        for each in report
    ]


def mypy(box):
    text = output_of(box, "mypy", f"--cache-dir={box.root}/mypy")
    errors = re.findall(r"(?m)^(.+?):(\d+): error: (.*?)(?:  \[([\w-]+)\])?$", text)
    return [Found(file, int(line), rule or "mypy", message) for file, line, message, rule in errors]


def tsc(box):
    text = output_of(box, "tsc", "--noEmit", "--pretty", "false")
    errors = re.findall(r"(?m)^(.+)\((\d+),\d+\): error (TS\d+): (.*)", text)
    return [Found(file, int(line), rule, message) for file, line, rule, message in errors]


def oxlint(box):
    report = json.loads(output_of(box, "oxlint", "--format", "json"))
    return [
        Found(
            each["filename"],
            next((label["span"]["line"] for label in each["labels"]), 1),
            each.get("code", "syntax"),
            each["message"],
        )
        for each in report["diagnostics"]
    ]


def added(before, after, draft):
    """Return the findings of `after` that no finding of `before` has turned into."""
    left = {}
    for old in sorted(before):
        left.setdefault((old.rule, _gist(old.message, {})), []).append(old)
    new = []
    for found in sorted(after):
        candidates = left.get((found.rule, _gist(found.message, draft.old_names)), [])
        twins = [old for old in candidates if _is_same_place(old, found, draft)]
        if twins:
            candidates.remove(twins[0])
        else:
            new.append(found)
    return new


def _gist(message, old_names):
    """Without lengths, counts and line numbers, and with the names as they were."""
    message = re.sub(r"\w+", lambda word: old_names.get(word[0], word[0]), message)
    return re.sub(r"\b\d+\b", "", message)


def _is_same_place(old, new, draft):
    if new.rule in WHOLE_FILE:
        return old.file == draft.old_paths.get(new.file, new.file)
    lines = draft.files[new.file][new.line - 1 : new.line]
    return any((old.file, old.line) in line.origins for line in lines)
