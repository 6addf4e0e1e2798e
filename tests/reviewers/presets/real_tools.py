"""A small project for each preset, in which the real tool is the project's own copy."""

import json
import os
import posixpath
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from support import tree

TOOLS = Path(os.environ.get("PRESET_TOOLS", "/nowhere"))
NPM = "npm/node_modules/.bin"
BESIDE_PYTHON = Path(sys.executable).parent


class Case(NamedTuple):
    preset: str
    # From the directory that `scripts/test-presets` fills.
    program: str | Path
    settings: dict[str, str]
    file: str
    clean: str
    # To be appended. `NAME` stands for a new name.
    harmless: str
    bad: str
    unparsable: str
    # Files by which the tool leaves `skipped` out.
    excluding: dict[str, str]
    skipped: str

    def text(self, *parts):
        return self.clean + "".join(part.replace("NAME", f"n{n}") for n, part in enumerate(parts))


def python(preset, program, settings, bad, excluding):
    code = ("app.py", "one = 1\n", "NAME = 2\n", bad, "def (:\n")
    return Case(preset, program, settings, *code, excluding, "gen/made.py")


def script(preset, program, settings, excluding, ending="js", bad="debugger;\n"):
    code = ("export const one = 1;\n", "export const NAME = 2;\n", bad, "const = ;\n")
    return Case(preset, program, settings, f"app.{ending}", *code, excluding, f"gen/made.{ending}")


def eslint(home):
    rules = '{rules: {"no-debugger": "error"}}'
    settings = {"eslint.config.mjs": f"export default [{rules}];\n"}
    excluding = {"eslint.config.mjs": f'export default [{{ignores: ["gen/"]}}, {rules}];\n'}
    return script("eslint", f"{home}/node_modules/.bin/eslint", settings, excluding)


def tsc(home):
    settings = {"tsconfig.json": '{"compilerOptions": {"lib": ["es5"], "types": []}}'}
    excluding = {"tsconfig.json": '{"exclude": ["gen"]}'}
    bad = 'export const NAME: number = "";\n'
    return script("tsc", f"{home}/node_modules/.bin/tsc", settings, excluding, "ts", bad)


def go(preset, program, settings, excluding, skipped):
    settings = {"go.mod": "module shop\n\ngo 1.21\n", **settings}
    bad = "\nfunc FNAME(x int) int {\n\tx = x\n\treturn x\n}\n"
    code = ("app.go", "package shop\n", "\nfunc FNAME() {}\n", bad, "\nfunc (\n")
    return Case(preset, program, settings, *code, excluding, skipped)


def crate(name, more=""):
    return f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n{more}'


GOLANGCI = 'version: "2"\nlinters:\n  default: none\n  enable: [govet]\n'
ESLINTRC = '{"root": true, "env": {"es2022": true}, "parserOptions": {"sourceType": "module"}, '
CASES = {
    "ruff": python(
        "ruff",
        BESIDE_PYTHON / "ruff",
        {"ruff.toml": 'fix = true\nlint.select = ["F"]\n'},
        "import NAME\n",
        {"ruff.toml": 'exclude = ["gen"]\n'},
    ),
    "mypy": python(
        "mypy",
        BESIDE_PYTHON / "mypy",
        {"mypy.ini": "[mypy]\n"},
        'NAME: int = ""\n',
        {"mypy.ini": "[mypy]\nexclude = ^gen/\n"},
    ),
    "pyright": python(
        "pyright",
        f"{NPM}/pyright",
        {"pyrightconfig.json": '{"exclude": ["**/.*"]}'},
        'NAME: int = ""\n',
        {"pyrightconfig.json": '{"exclude": ["**/gen"]}'},
    ),
    "bandit": python(
        "bandit",
        "py/bin/bandit",
        {"pyproject.toml": '[tool.bandit]\nskips = ["B101"]\n'},
        'NAME = eval("1")\n',
        {"pyproject.toml": '[tool.bandit]\nexclude_dirs = ["gen"]\n'},
    ),
    "eslint": eslint("npm"),
    "eslint8": script(
        "eslint",
        "eslint8/node_modules/.bin/eslint",
        {".eslintrc": ESLINTRC + '"rules": {"no-debugger": "error"}}'},
        {".eslintignore": "gen/\n"},
    ),
    "eslint10": eslint("eslint10"),
    "biome": script(
        "biome",
        f"{NPM}/biome",
        {"biome.json": "{}"},
        {"biome.json": '{"files": {"includes": ["**", "!gen"]}}'},
    ),
    "oxlint": script(
        "oxlint",
        f"{NPM}/oxlint",
        {".oxlintrc.json": "{}"},
        {".oxlintrc.json": '{"ignorePatterns": ["gen"]}'},
    ),
    "tsc": tsc("npm"),
    "tsc5": tsc("typescript5"),
    "shellcheck": Case(
        "shellcheck",
        "conda/bin/shellcheck",
        {".shellcheckrc": "shell=sh\n"},
        *("app.sh", "echo one\n", "echo NAME\n", "cd NAME\n", "if then\n"),
        excluding={},
        skipped="",
    ),
    "go-vet": go("go-vet", "conda/bin/go", {}, {}, "app_plan9.go"),
    "golangci-lint": go(
        "golangci-lint",
        "conda/bin/golangci-lint",
        {".golangci.yml": GOLANGCI},
        {".golangci.yml": GOLANGCI + "  exclusions:\n    paths: [^gen/]\n"},
        "gen/made.go",
    ),
    "clippy": Case(
        "clippy",
        "conda/bin/cargo",
        {
            "Cargo.toml": crate("shop"),
            "Cargo.lock": 'version = 3\n\n[[package]]\nname = "shop"\nversion = "0.1.0"\n',
        },
        *("src/lib.rs", "pub fn one() {}\n", "pub fn NAME() {}\n"),
        *("pub fn NAME() -> u8 { return 1; }\n", "fn (\n"),
        excluding={},
        skipped="src/in_no_module.rs",
    ),
}


def cases(*names, quick=("ruff",)):
    """Run a test for these cases, or for all. Only the `quick` ones are in the default suite."""
    marks = {name: [pytest.mark.presets] for name in CASES if name not in quick}
    chosen = [pytest.param(CASES[n], id=n, marks=marks.get(n, [])) for n in names or CASES]
    return pytest.mark.parametrize("case", chosen)


def gave_up(result):
    """Tell whether `check` failed because an old error kept the tool from a changed file."""
    return result["reason"] == "reviewer-error" and "gave up" in result["said"]


class Project:
    def __init__(self, box, case):
        self.box = box
        self.case = case
        if not (TOOLS / case.program).exists():
            pytest.skip(f"{case.program} is not installed")

    def start(self, files, directory=""):
        """Commit the case's settings and these files, and install the tool beside them."""
        files = {**self.case.settings, self.case.file: self.case.clean, **files}
        files = {name: text for name, text in files.items() if text is not None}
        placed = {posixpath.join(directory, name): text for name, text in files.items()}
        self.box.commit({".gitignore": "node_modules\n.venv\n", **placed})
        real = TOOLS / self.case.program
        place = Path(directory, "node_modules/.bin")
        if "node_modules" not in real.parts:
            place = Path(directory, ".venv/bin")
            self.box.write(place.parent / "pyvenv.cfg", "")
        self.box.write(place / real.name, f'#!/bin/sh\nexec "{real}" "$@"\n').chmod(0o755)
        package = {"tsc": "typescript"}.get(real.name, real.name)
        manifest = real.parent.parent / package / "package.json"
        if manifest.exists():
            self.box.write(place.parent / package / "package.json", manifest.read_text())
        # The copy on PATH must not be the one that runs.
        self.box.write(self.box.bin / real.name, "#!/bin/sh\nexit 99\n").chmod(0o755)

    def check(self, files, *options):
        """Write these files and check the change, which must leave every file as it is."""
        for name, text in files.items():
            self.box.write(name, text)
        before = tree(self.box.repo), self.box.git("ls-files", "--stage")
        done = self.box.run("check", "--json", "--reviewer", self.case.preset, *options, code=None)
        result = {**json.loads(done.stdout), "said": done.stderr}
        assert (tree(self.box.repo), self.box.git("ls-files", "--stage")) == before
        return result

    def blocks(self, files, *options):
        """Return the places of the findings that block this change."""
        result = self.check(files, *options)
        assert result["reason"] == "findings", result
        blocking = [each for each in result["findings"] if each["severity"] != "minor"]
        return sorted({(each["file"], each["line"]) for each in blocking}, key=str)

    def blocks_in(self, files, *options):
        return sorted({file for file, _ in self.blocks(files, *options)})

    def passes(self, files, *options, uncovered=()):
        result = self.check(files, *options)
        assert (result["reason"], result["uncovered"]) == ("passed", list(uncovered)), result
        assert "gave up" not in result["said"], result
        assert "could not" not in result["said"], result

    def does_not_cover(self, files):
        result = self.check(files)
        assert result["reason"] == "not-covered", result


@pytest.fixture
def project(box, case, tmp_path_factory):
    box.env["PATH"] += f":{TOOLS}/conda/bin:{os.environ['PATH']}"
    box.env |= {"GOPROXY": "off", "GOTOOLCHAIN": "local", "CARGO_NET_OFFLINE": "true"}
    box.env["GOCACHE"] = str(tmp_path_factory.getbasetemp() / "go-build")
    return Project(box, case)
