"""Makes seeded edits to real source, and compares the gate with the tool run before and after."""

import argparse
import itertools
import json
import os
import random
import sys
import sysconfig
import tempfile
from collections import Counter
from contextlib import closing
from functools import partial
from pathlib import Path

from benchmarks import oracle
from benchmarks.edits import KINDS, Draft
from support.harness import Sandbox, run_in_process

TOOLS = ("ruff", "mypy", "tsc", "oxlint")
COLUMNS = ("edits", "broke", "missed", "falsely blocked", "other findings")
STRICT = """strict noUnusedLocals noUnusedParameters noUncheckedIndexedAccess noImplicitReturns
exactOptionalPropertyTypes verbatimModuleSyntax skipLibCheck"""
COMPILER = {"target": "es2020", "lib": ["es2020"], "module": "preserve", "types": []}
CATEGORIES = ("correctness", "suspicious", "pedantic", "style", "restriction")
SETTINGS = {
    "ruff": {"ruff.toml": 'lint.select = ["ALL"]\n'},
    "mypy": {"mypy.ini": "[mypy]\nstrict = True\nfiles = shellingham\n"},
    "tsc": {
        "tsconfig.json": json.dumps(
            {"compilerOptions": COMPILER | dict.fromkeys(STRICT.split(), True)}
        )
    },
    "oxlint": {".oxlintrc.json": json.dumps({"categories": dict.fromkeys(CATEGORIES, "warn")})},
}
# Each write gets its own second, long past, since mypy's cache goes by whole seconds.
SECONDS = itertools.count(1_000_000_000)


def sources_for(tool, node_modules):
    """Read installed packages that the tool has much to say about."""
    site = Path(sysconfig.get_path("purelib"))
    top, patterns = {
        "ruff": (site, ["shellingham/**/*.py", "pluggy/*.py", "mdurl/*.py"]),
        "mypy": (site, ["shellingham/**/*.py"]),
    }.get(tool, (node_modules / "immer", ["src/**/*.ts"]))
    paths = sorted(path for pattern in patterns for path in top.glob(pattern))
    return {str(path.relative_to(top)): path.read_text() for path in paths}


def formatted(box, path, text, width):
    if path.endswith(".py"):
        argv = ["ruff", "format", "--no-cache", f"--line-length={width}"]
        argv += ["--config", "format.quote-style = 'single'", "--stdin-filename", path]
    else:
        argv = ["biome", "format", f"--line-width={width}", f"--stdin-file-path={path}"]
    return oracle.output_of(box, *argv, stdin=text) or text


def edited(sources, kind, chance, box):
    """Try files until the edit changes one."""
    while True:
        draft = Draft(sources, chance, partial(formatted, box))
        try:
            kind(draft)
        except IndexError:
            continue
        if {path: draft.text(path) for path in draft.files} != sources:
            return draft


def put(box, old, new):
    for path in old.keys() - new.keys():
        (box.repo / path).unlink()
    for path, text in new.items():
        if old.get(path) != text:
            os.utime(box.write(path, text), (next(SECONDS),) * 2)


def ask_gate(box, tool):
    done = run_in_process(["check", "--reviewer", tool, "--json"], "", box.repo, box.env)
    assert done.stdout, done.stderr
    result = json.loads(done.stdout)
    assert result["reason"] != "reviewer-error", done.stderr
    return result


def judge(expected, result):
    """Name the column for a disagreement, or return None."""
    blocked = result["action"] == "block"
    if expected and not blocked:
        return "missed"
    if blocked and not expected:
        return "falsely blocked"
    files = Counter(each["file"] for each in result["findings"])
    if files != Counter(each.file for each in expected):
        return "other findings"
    return None


def explain(title, expected, result):
    ours = Counter((each["file"], each["line"]) for each in result["findings"])
    theirs = Counter(each[:2] for each in expected)
    print(title, file=sys.stderr)
    for each in [each for each in expected if each[:2] in theirs - ours][:5]:
        print("  only the oracle:", *each, file=sys.stderr)
    for each in [f for f in result["findings"] if (f["file"], f["line"]) in ours - theirs][:5]:
        shown = (each[key] for key in ("file", "line", "rule", "message"))
        print("  only the gate:", *shown, file=sys.stderr)


def trial(box, tool, options):
    """Yield each edit's kind, with the columns that it counts in."""
    box.env["PATH"] = f"{options.node_modules}/.bin:{box.env['PATH']}:{options.node}"
    sources = sources_for(tool, options.node_modules)
    put(box, {}, sources)
    box.commit(SETTINGS[tool])
    run_tool = getattr(oracle, tool)
    before = run_tool(box)
    assert len(before) >= 30, f"{tool} has too few old findings"
    print(f"{tool}: {len(before)} old findings in {len(sources)} files", file=sys.stderr)
    for number in options.only or range(options.edits):
        kind = KINDS[number % len(KINDS)]
        draft = edited(sources, kind, random.Random(f"{options.seed} {tool} {number}"), box)
        texts = {path: draft.text(path) for path in draft.files}
        put(box, sources, texts)
        expected = oracle.added(before, run_tool(box), draft)
        result = ask_gate(box, tool)
        fault = judge(expected, result)
        if fault:
            explain(f"{tool} edit {number}, {kind.__name__}: {fault}", expected, result)
        if options.only:
            print(box.git("diff"), box.git("status", "--short"), sep="\n", file=sys.stderr)
        yield kind.__name__, {"edits": 1, "broke": int(bool(expected)), fault: 1}
        put(box, texts, sources)


def table(title, rows):
    print("", f"| {title} | {' | '.join(COLUMNS)} |", "|---" * (len(COLUMNS) + 1) + "|", sep="\n")
    for name, counts in rows.items():
        cells = " | ".join(str(counts[column]) for column in COLUMNS)
        print(f"| {name.replace('_', ' ')} | {cells} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--node-modules", type=Path, required=True)
    parser.add_argument("--node", required=True, help="the directory that holds node")
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=TOOLS)
    parser.add_argument("--edits", type=int, default=6 * len(KINDS), help="for each tool")
    parser.add_argument("--short", dest="edits", action="store_const", const=len(KINDS))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", type=int, nargs="+", help="make these edits, and show them")
    options = parser.parse_args()
    by_tool = {tool: Counter() for tool in options.tools}
    by_kind = {kind.__name__: Counter() for kind in KINDS}
    for tool in options.tools:
        with tempfile.TemporaryDirectory() as root, closing(Sandbox(root)) as box:
            for kind, counts in trial(box, tool, options):
                by_tool[tool].update(counts)
                by_kind[kind].update(counts)
    table("Tool", by_tool)
    table("Edit", by_kind)
    return any(counts["missed"] or counts["falsely blocked"] for counts in by_tool.values())


if __name__ == "__main__":
    sys.exit(main())
