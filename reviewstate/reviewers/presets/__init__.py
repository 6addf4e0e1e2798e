"""The tools that need only be named. `docs/reviewers.md` describes each."""

from collections.abc import Callable
from typing import NamedTuple

from reviewstate.config.settings import Scope
from reviewstate.reviewers.presets import compiled, javascript, plans, python
from reviewstate.reviewers.presets.plans import Plan, SubProject

# What may be the settings of some tool.
ANY_SETTINGS = (
    "*.toml",
    "*.cfg",
    "*.ini",
    "*.y*ml",
    "*.json",
    "*.jsonc",
    "*.config.*",
    ".*rc",
    ".*rc.*",
    ".*ignore",
    ".flake8",
    ".bandit",
    ".editorconfig",
    "conftest.py",
)


class Preset(NamedTuple):
    """How to run one tool."""

    # With `{files}` it is given the changed files; without, it checks each sub-project whole.
    # `{cache}` is a directory of its own, outside the project. `{scratch}/report` is read in
    # place of what it prints.
    command: str
    # The module of `formats/` that reads its output.
    format: str
    # The globs of the files that it takes, with spaces between.
    files: str
    # "file" if a file's findings depend on that file and the settings alone, which caches better.
    scope: Scope = "project"
    # The files that are its settings, and those that are if they have a certain text.
    settings: str = ""
    sections: tuple[tuple[str, str], ...] = ()
    # The files that mark a sub-project which has no settings.
    manifests: str = ""
    needs_settings: bool = False
    # It does not look into a directory that has a manifest of its own.
    stops_at_manifests: bool = False
    # It loads plugins or settings that are code, or builds the project.
    runs_project_code: bool = True
    # `gate on` takes it from PATH even if the project shows no sign of using it.
    standard: bool = False
    # The rules by which it says that it could not parse a file.
    syntax_rules: str = "tool-error"
    # The interpreters of the scripts with no ending that it also takes.
    shebang: str = ""
    # Another program to use if the project has a copy of it.
    preferred: str = ""
    # A command that prints the files which the tool does not leave out, one on a line.
    lister: str = ""
    environment: tuple[tuple[str, str], ...] = ()
    # It keeps a cache that goes by times in whole seconds.
    coarse_times: bool = False
    # Its cache replays findings with the paths that they had, so no two copies can share one.
    caches_paths: bool = False
    # For a formatter: the command that mends a file.
    fixer: str = ""
    # A regular expression for what a project that uses it has in its scripts or its settings.
    # Its other settings are then no sign, since they serve a linter too.
    sign: str = ""
    # The oldest version that has the options of `command`.
    needs: str = ""
    # Put before each file's name, for a tool whose patterns expect that.
    path_prefix: str = ""
    # Fits the command to one sub-project. If a plan halts, the next is tried.
    plan: Callable[[SubProject, list[str]], list[Plan]] = plans.as_given


_PYTHON = "*.py *.pyi"
_PYTHON_MANIFESTS = "pyproject.toml setup.py setup.cfg"
_SCRIPTS = "*.js *.jsx *.mjs *.cjs *.ts *.tsx *.mts *.cts"
_COMPONENTS = "*.vue *.svelte *.astro"
_GOLANGCI_OUTPUTS = "text json tab html checkstyle code-climate junit-xml teamcity"
# Build constraints leave files out, and so do directories such as `testdata`.
_GO_FILES = (
    "go list -e -f '{{$in := .Dir}}"
    + "".join(
        "{{range ." + kind + '}}{{$in}}/{{.}}{{"\\n"}}{{end}}'
        for kind in ("GoFiles", "CgoFiles", "TestGoFiles", "XTestGoFiles")
    )
    + "' ./..."
)

PRESETS = {
    "ruff": Preset(
        # A project's own settings may ask for fixes, and a review must change nothing.
        command="ruff check --output-format=sarif --no-fix --no-fix-only --no-cache "
        "--force-exclude -- {files}",
        format="sarif",
        files=f"{_PYTHON} *.ipynb",
        scope="file",
        settings="ruff.toml .ruff.toml",
        sections=(("pyproject.toml", "[tool.ruff"),),
        manifests=_PYTHON_MANIFESTS,
        runs_project_code=False,
        standard=True,
        syntax_rules="invalid-syntax E902 E999 unnamed",
        lister="ruff check --show-files --no-cache --force-exclude -- {files}",
        plan=python.ruff,
    ),
    "mypy": Preset(
        command="mypy --cache-dir={cache} --no-pretty --no-color-output --no-error-summary "
        "--hide-error-context --show-error-codes --verbose",
        format="mypy",
        files=_PYTHON,
        settings="mypy.ini .mypy.ini",
        sections=(("pyproject.toml", "[tool.mypy"), ("setup.cfg", "[mypy")),
        manifests=_PYTHON_MANIFESTS,
        coarse_times=True,
        plan=python.mypy,
    ),
    "pyright": Preset(
        command="pyright --outputjson",
        format="pyright",
        files=_PYTHON,
        settings="pyrightconfig.json",
        sections=(("pyproject.toml", "[tool.pyright"),),
        manifests=_PYTHON_MANIFESTS,
        plan=python.pyright,
    ),
    "bandit": Preset(
        command="bandit -q -f json -- {files}",
        format="bandit",
        files="*.py",
        scope="file",
        settings=".bandit bandit.yaml bandit.yml",
        sections=(("pyproject.toml", "[tool.bandit"),),
        manifests=_PYTHON_MANIFESTS,
        runs_project_code=False,
        path_prefix="./",
        plan=python.bandit,
    ),
    "eslint": Preset(
        command="eslint --format json --output-file {scratch}/report -- {files}",
        format="eslint",
        files=f"{_SCRIPTS} {_COMPONENTS}",
        settings="eslint.config.js eslint.config.mjs eslint.config.cjs eslint.config.ts "
        "eslint.config.mts eslint.config.cts .eslintrc .eslintrc.js .eslintrc.cjs "
        ".eslintrc.json .eslintrc.yml .eslintrc.yaml .eslintignore",
        sections=(("package.json", '"eslintConfig"'),),
        needs_settings=True,
        plan=javascript.eslint,
    ),
    "biome": Preset(
        command="biome lint --reporter=sarif --max-diagnostics=none --no-errors-on-unmatched "
        "-- {files}",
        format="sarif",
        files=f"{_SCRIPTS} {_COMPONENTS} *.json *.jsonc *.css *.graphql",
        settings="biome.json biome.jsonc .biome.json .biome.jsonc",
        manifests="package.json",
        runs_project_code=False,
        syntax_rules="parse",
        needs="2.4",
        # It names its files only in a run, so it is given one cheap rule.
        lister="biome lint --verbose --only=suspicious/noWith --colors=off -- {files}",
    ),
    "oxlint": Preset(
        command="oxlint --format sarif --no-error-on-unmatched-pattern -- {files}",
        format="oxlint",
        files=f"{_SCRIPTS} {_COMPONENTS}",
        settings=".oxlintrc.json .oxlintrc.jsonc oxlint.config.ts",
        manifests="package.json",
        syntax_rules="OXL0001",
        needs="1.99",
        lister="oxlint --debug=files -- {files}",
        plan=javascript.oxlint,
    ),
    "tsc": Preset(
        command="tsc --pretty false --listFiles",
        format="tsc",
        files=f"{_SCRIPTS} *.vue *.json",
        settings="tsconfig.json",
        needs_settings=True,
        preferred="vue-tsc",
        plan=javascript.tsc,
    ),
    "shellcheck": Preset(
        command="shellcheck --format=json1 --external-sources --source-path=SCRIPTDIR -- {files}",
        format="shellcheck",
        files="*.sh *.bash *.bats",
        settings=".shellcheckrc shellcheckrc",
        runs_project_code=False,
        standard=True,
        syntax_rules="SC1070 SC1071 SC1072 SC1073 SC1088 SC1089",
        shebang="sh bash dash ksh",
        plan=plans.shellcheck,
    ),
    "go-vet": Preset(
        command="go vet -json ./...",
        format="go-vet",
        files="*.go go.sum go.work",
        settings="go.mod",
        needs_settings=True,
        standard=True,
        lister=_GO_FILES,
    ),
    "golangci-lint": Preset(
        # By default it hides the fourth copy of an issue, and all but one on a line. Its
        # own notion of what is new goes by changed lines.
        command="golangci-lint run --output.sarif.path=stdout --show-stats=false --path-mode=abs "
        "--max-same-issues=0 --max-issues-per-linter=0 --uniq-by-line=false --fix=false "
        "--new=false --new-from-rev= --new-from-merge-base= --new-from-patch= --verbose "
        "--issues-exit-code=1 --allow-parallel-runners "
        + "".join(f"--output.{each}.path= " for each in _GOLANGCI_OUTPUTS.split())
        + "./...",
        format="golangci",
        files="*.go go.sum go.work",
        settings=".golangci.yml .golangci.yaml .golangci.toml .golangci.json",
        manifests="go.mod",
        stops_at_manifests=True,
        lister=_GO_FILES,
        environment=(("GOLANGCI_LINT_CACHE", "{cache}"),),
        caches_paths=True,
        needs="2.1",
        plan=compiled.golangci,
    ),
    "clippy": Preset(
        # A denied lint would keep the crates that depend on this one from being checked.
        command="cargo clippy --quiet --workspace --all-targets --keep-going "
        "--message-format=json --target-dir={cache} -- --cap-lints=warn",
        format="cargo",
        files="*.rs Cargo.lock clippy.toml .clippy.toml",
        settings="Cargo.toml",
        needs_settings=True,
        standard=True,
        plan=compiled.clippy,
    ),
    "ruff-format": Preset(
        command="ruff format --diff --no-cache --force-exclude -- {files}",
        format="unformatted",
        files=_PYTHON,
        scope="file",
        settings="ruff.toml .ruff.toml",
        sections=(("pyproject.toml", "[tool.ruff"),),
        manifests=_PYTHON_MANIFESTS,
        runs_project_code=False,
        fixer="ruff format",
        sign=r"ruff[ .-]format",
        plan=python.ruff,
    ),
    "black": Preset(
        command="black --check --diff --quiet -- {files}",
        format="unformatted",
        files=_PYTHON,
        scope="file",
        sections=(("pyproject.toml", "[tool.black"),),
        manifests=_PYTHON_MANIFESTS,
        runs_project_code=False,
        fixer="black",
        sign=r"\[tool\.black|id: black\b|\bblack (--check|\.)",
        plan=python.black,
    ),
    "prettier": Preset(
        command="prettier --list-different --ignore-unknown -- {files}",
        format="unformatted",
        files=f"{_SCRIPTS} {_COMPONENTS} *.css *.scss",
        scope="file",
        settings=".prettierrc .prettierrc.json .prettierrc.yml .prettierrc.yaml .prettierrc.toml "
        ".prettierrc.js .prettierrc.cjs .prettierrc.mjs prettier.config.js prettier.config.cjs "
        "prettier.config.mjs .prettierignore .editorconfig",
        fixer="npx prettier --write",
        sign=r'"prettier"\s*:|\bprettier [-.]',
        plan=javascript.prettier,
    ),
    "gofmt": Preset(
        command="gofmt -l {files}",
        format="unformatted",
        files="*.go",
        scope="file",
        runs_project_code=False,
        standard=True,
        fixer="gofmt -w",
        plan=compiled.gofmt,
    ),
    "rustfmt": Preset(
        command="cargo fmt --all --check -- --files-with-diff",
        format="unformatted",
        files="*.rs rustfmt.toml .rustfmt.toml",
        settings="Cargo.toml",
        needs_settings=True,
        standard=True,
        fixer="cargo fmt --",
        plan=compiled.rustfmt,
    ),
}

# Other spellings that people use.
ALIASES = {"go vet": "go-vet", "govet": "go-vet", "golangci": "golangci-lint"}
