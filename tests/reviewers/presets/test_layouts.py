"""The ways in which real projects are laid out and set up."""

import json

import pytest
from real_tools import CASES, GOLANGCI, cases, crate, gave_up, project

__all__ = ["project"]

TS_LIBRARY = "export const one = 1;\n"
TS_RENAMED = "export const uno = 1;\n"
TS_USER = 'import { one } from "./lib";\nexport const two = one;\n'
TS_BAD = 'export const bad: number = "";\n'


def tsconfig(options, **rest):
    return json.dumps({"compilerOptions": {"lib": ["es5"], "types": [], **options}, **rest})


def solution(*paths):
    return json.dumps({"files": [], "references": [{"path": path} for path in paths]})


VITE = {
    "tsconfig.json": "// The template's.\n"
    + solution("./tsconfig.app.json", "./tsconfig.node.json"),
    "tsconfig.app.json": tsconfig(
        {"noEmit": True, "tsBuildInfoFile": "./node_modules/.tmp/app.tsbuildinfo"}, include=["src"]
    ),
    "tsconfig.node.json": tsconfig(
        {"noEmit": True, "tsBuildInfoFile": "./node_modules/.tmp/node.tsbuildinfo"},
        include=["app.ts"],
    ),
}
TS_LAYOUTS = {
    "vite": VITE,
    "composite": {"tsconfig.json": tsconfig({"composite": True, "outDir": "dist"})},
    "declarations": {"tsconfig.json": tsconfig({"declaration": True, "emitDeclarationOnly": True})},
    "unknown-option": {"tsconfig.json": tsconfig({"noSuchOption": True})},
}


@cases("tsc", "tsc5")
@pytest.mark.parametrize("layout", TS_LAYOUTS)
def test_tsc_blocks_a_renamed_export(project, layout):
    project.start({**TS_LAYOUTS[layout], "src/lib.ts": TS_LIBRARY, "src/user.ts": TS_USER})
    if layout != "unknown-option":
        project.box.commit({"src/old.ts": TS_BAD})
    project.passes({"src/lib.ts": TS_LIBRARY + TS_RENAMED})
    assert project.blocks({"src/lib.ts": TS_RENAMED}) == [("src/user.ts", 1)]


@cases("tsc", "tsc5")
def test_tsc_follows_references(project):
    options = {"composite": True, "outDir": "dist"}
    files = {
        "tsconfig.json": solution("a", "b"),
        "a/tsconfig.json": tsconfig(options),
        "a/lib.ts": TS_LIBRARY,
        "a/old.ts": TS_BAD,
        "b/tsconfig.json": tsconfig(options, references=[{"path": "../a"}]),
        "b/user.ts": TS_USER.replace("./lib", "../a/lib"),
    }
    project.start(files)
    project.passes({"a/lib.ts": TS_LIBRARY + TS_RENAMED})
    assert project.blocks({"a/lib.ts": TS_RENAMED}) == [("b/user.ts", 1)]


TS_STOPPERS = {
    "octal": {"old.ts": "export const n = 010;\n"},
    "merge": {"old.ts": "export const n = 1_;\n"},
    "types-in-js": {"tsconfig.json": tsconfig({"allowJs": True}), "old.js": "let n: number;\n"},
    "missing-types": {"tsconfig.json": tsconfig({"types": ["missing"]})},
    "no-lib": {"tsconfig.json": '{"compilerOptions": {"noLib": true}}'},
    "not-json": {"tsconfig.json": "{ [ broken\n"},
    "no-check": {"tsconfig.json": tsconfig({"noCheck": True})},
    "one-of-two": {**VITE, "src/old.ts": TS_BAD, "tsconfig.node.json": tsconfig({"types": ["no"]})},
}


@cases("tsc", "tsc5")
@pytest.mark.parametrize("stopper", TS_STOPPERS)
def test_tsc_passes_nothing_while_it_checks_no_types(project, stopper):
    project.start(TS_STOPPERS[stopper])
    result = project.check({"app.ts": TS_BAD})
    assert result["reason"] in ("findings", "not-covered") or gave_up(result), result


PY_USER = "from shop.lib import one\n"
MYPY_LAYOUTS = {
    "files": ("", {"mypy.ini": "[mypy]\nfiles = shop/**/*.py\n"}),
    "packages": ("src/", {"mypy.ini": "[mypy]\nmypy_path = src\npackages = shop\n"}),
    "src": ("src/", {"tests/test_it.py": PY_USER}),
    "duplicates": ("src/", {"a/conftest.py": "", "b/conftest.py": ""}),
    "reports": ("", {"mypy.ini": "[mypy]\njunit_xml = out.xml\nlinecount_report = out\n"}),
}


@cases("mypy")
@pytest.mark.parametrize("layout", MYPY_LAYOUTS)
def test_mypy_blocks_a_renamed_name(project, layout):
    top, files = MYPY_LAYOUTS[layout]
    library, user = f"{top}shop/lib.py", f"{top}shop/user.py"
    project.start({**files, f"{top}shop/__init__.py": "", library: "one = 1\n", user: PY_USER})
    project.passes({library: "one = 1\nuno = 1\n"})
    assert (user, 1) in project.blocks({library: "uno = 1\n"})


@cases("mypy")
def test_mypy_checks_scripts_of_one_name(project, case):
    project.start({"a/run.py": "", "b/run.py": ""})
    assert project.blocks_in({"b/run.py": case.text(case.bad)}) == ["b/run.py"]


@cases("mypy", "pyright")
def test_a_hidden_directory_is_uncovered(project, case):
    project.start({"pyrightconfig.json": "{}"})
    project.does_not_cover({".github/run.py": case.text(case.bad)})


@cases("biome")
def test_biome_with_nested_settings(project, case):
    off = {"root": False, "linter": {"rules": {"suspicious": {"noDebugger": "off"}}}}
    project.start({"a/biome.json": json.dumps(off), "b/biome.json": '{"extends": "//"}'})
    bad = case.text(case.bad)
    assert project.blocks_in({"a/x.js": bad, "b/x.js": bad}) == ["b/x.js"]


@cases("eslint", "eslint10")
def test_eslint_lets_a_suppressed_finding_be_fixed(project, case):
    suppressions = json.dumps({case.file: {"no-debugger": {"count": 1}}})
    project.start({"eslint-suppressions.json": suppressions, case.file: case.text(case.bad)})
    project.passes({case.file: case.clean})


GO_LIBRARY = "package lib\n\nfunc One() int { return 1 }\n"
GO_USER = 'package user\n\nimport "shop/lib"\n\nvar Two = lib.One()\n'
GO_PACKAGES = {"lib/lib.go": GO_LIBRARY, "user/a.go": "package user\n", "user/user.go": GO_USER}


@cases("go-vet", "golangci-lint")
def test_go_code_that_no_longer_compiles_blocks(project):
    project.start(GO_PACKAGES)
    assert project.blocks({"lib/lib.go": GO_LIBRARY.replace("One", "Uno")}) == [("user/user.go", 5)]
    assert project.blocks({"lib/lib.go": GO_LIBRARY.replace("return 1", "")}) == [("lib/lib.go", 3)]
    assert project.blocks({"lib/lib.go": GO_LIBRARY.replace("\n\n", '\nimport _ "shop/user"\n')})


@cases("go-vet", "golangci-lint")
def test_go_passes_nothing_behind_an_old_compile_error(project, case):
    project.start({**GO_PACKAGES, "lib/old.go": "package lib\n\nfunc Old() int {}\n"})
    result = project.check({"user/a.go": "package user\n" + case.bad})
    assert result["reason"] == "findings" or gave_up(result), result


@cases("go-vet", "golangci-lint")
def test_a_go_module_inside_another(project, case):
    project.start({"inner/go.mod": "module inner\n\ngo 1.21\n", "inner/a.go": case.clean})
    project.passes({"inner/a.go": case.text(case.harmless)})
    assert project.blocks_in({"inner/a.go": case.text(case.bad)}) == ["inner/a.go"]


@cases("go-vet")
def test_go_blocks_a_break_beside_an_old_compile_error(project):
    project.start({**GO_PACKAGES, "old/old.go": "package old\n\nfunc Old() int {}\n"})
    assert project.blocks({"lib/lib.go": GO_LIBRARY.replace("One", "Uno")}) == [("user/user.go", 5)]


@cases("golangci-lint")
def test_golangci_does_not_cover_what_go_does_not_build(project, case):
    project.start({})
    project.does_not_cover({"app_plan9.go": case.text(case.bad)})


@cases("golangci-lint")
@pytest.mark.parametrize(
    "more",
    [
        "issues:\n  new-from-rev: HEAD\n",
        "issues:\n  new-from-merge-base: main\n  fix: true\n",
        "output:\n  formats:\n    json:\n      path: out.json\n    text:\n      path: stdout\n",
        "output:\n  path-prefix: elsewhere\n",
    ],
    ids=["rev", "merge-base", "files", "prefix"],
)
def test_golangci_settings_neither_hide_findings_nor_write(project, more):
    used = "package shop\n\nfunc one() {}\n\nfunc Two() {\n\tone()\n}\n"
    project.start({".golangci.yml": GOLANGCI.replace("govet", "unused") + more, "app.go": used})
    assert project.blocks({"app.go": used.replace("\tone()\n", "")}) == [("app.go", 3)]


@cases("clippy")
@pytest.mark.parametrize("locked", [True, False])
def test_a_cargo_workspace(project, case, locked):
    lock = 'version = 3\n\n[[package]]\nname = "a"\nversion = "0.1.0"\n\n'
    lock += '[[package]]\nname = "b"\nversion = "0.1.0"\ndependencies = [\n "a",\n]\n'
    files = {
        "Cargo.toml": '[workspace]\nmembers = ["a", "b"]\nresolver = "2"\n',
        "Cargo.lock": lock,
        "a/Cargo.toml": crate("a"),
        "a/src/lib.rs": "#![deny(warnings)]\n" + case.text(case.bad),
        "b/Cargo.toml": crate("b", '[dependencies]\na = { path = "../a" }\n'),
        "b/src/main.rs": "mod more;\nfn main() { a::one() }\n",
        "b/src/more.rs": "",
    }
    project.start(files)
    if not locked:
        project.box.git("rm", "-q", "Cargo.lock")
        project.box.commit()
    project.passes({"b/src/more.rs": "// More.\n", "a/Cargo.toml": crate("a", "publish = false\n")})
    renamed = files["a/src/lib.rs"].replace("one", "uno")
    assert project.blocks({"a/src/lib.rs": renamed}) == [("b/src/main.rs", 2)]


@cases("tsc", "tsc5")
def test_tsc_does_not_cover_what_it_only_parses(project):
    project.start({"tsconfig.json": tsconfig({"allowJs": True}), "b.ts": "// @ts-nocheck\n"})
    project.does_not_cover({"a.js": "nope();\n", "b.ts": "// @ts-nocheck\nnope();\n"})
    assert project.blocks_in({"tsconfig.json": tsconfig({"checkJs": True})}) == ["a.js"]
    project.passes({"a.js": "1;\n"}, uncovered=["b.ts"])


EMPTY_PROJECTS = {
    "mypy": {"meta/pyproject.toml": "[tool.mypy]\n"},
    "pyright": {"meta/pyrightconfig.json": "{}"},
    "tsc": {"meta/tsconfig.json": "{}", "other/tsconfig.json": '{"files": []}'},
    "go-vet": {"meta/go.mod": "module meta\n", "meta/tools.go": "//go:build tools\n\npackage t\n"},
    "golangci-lint": {"meta/go.mod": "module meta\n"},
}


@cases(*EMPTY_PROJECTS, "tsc5")
def test_a_sub_project_with_no_code_is_not_in_the_way(project, case):
    project.start(EMPTY_PROJECTS[case.preset])
    project.passes({case.file: case.text(case.harmless)})


TURNED_OFF = [
    ("mypy", {"mypy.ini": "[mypy]\n[mypy-other,gen.*]\nignore_errors = True\n"}, ""),
    ("mypy", {}, "# mypy: ignore-errors\n"),
    ("pyright", {"pyrightconfig.json": '{"include": ["app.py"]}'}, ""),
    (
        "pyright",
        {"pyrightconfig.json": '{"extends": "b.json"}', "b.json": '{"ignore":["gen"]}'},
        "",
    ),
    ("bandit", {".bandit": "[bandit]\nexclude = gen\n"}, ""),
    ("biome", {"biome.json": '{"linter": {"enabled": false}}'}, ""),
    (
        "biome",
        {"biome.json": '{"overrides":[{"includes":["gen/**"],"linter":{"enabled":false}}]}'},
        "",
    ),
    ("oxlint", {".eslintignore": "gen\n"}, ""),
    ("oxlint", {".eslintignore": "# Built.\n/gen/\n"}, ""),
    ("golangci-lint", {}, "// Code generated by us. DO NOT EDIT.\n\n"),
]


@pytest.mark.presets
@pytest.mark.parametrize(
    ("case", "settings", "header"),
    [pytest.param(CASES[name], *rest, id=name) for name, *rest in TURNED_OFF],
)
def test_a_file_for_which_the_tool_is_turned_off_is_uncovered(project, case, settings, header):
    project.start({**settings, "gen/__init__.py": ""})
    project.does_not_cover({case.skipped: header + case.text(case.bad)})


@cases("mypy")
def test_mypy_overrides_in_a_src_layout(project, case):
    override = '[[tool.mypy.overrides]]\nmodule = "shop.old.*"\nignore_errors = true\n'
    settings = {"pyproject.toml": f"[tool.mypy]\n{override}", "mypy.ini": None}
    project.start({**settings, "src/shop/__init__.py": ""})
    changed = {"src/shop/old.py": case.text(case.bad), "src/shop/older.py": case.clean}
    project.passes(changed, uncovered=["src/shop/old.py"])


@cases("biome", "oxlint", "eslint", "ruff", quick=())
def test_a_long_path_is_covered(project, case):
    project.start({})
    project.passes({"a long name/" * 14 + case.file: case.clean})


@cases("oxlint", "biome", "eslint")
@pytest.mark.parametrize("old", ["let a; let a;\n", "let a: number;\n", "break;\n", "const a;\n"])
def test_no_old_error_hides_a_finding_in_its_file(project, case, old):
    project.start({case.file: case.text(old)})
    result = project.check({case.file: case.text(old, case.bad)})
    assert result["reason"] == "findings" or gave_up(result), result


@cases("clippy")
def test_a_benchmark_that_needs_nightly_rust_is_only_uncovered(project, case):
    bench = "#![feature(test)]\nextern crate test;\n"
    project.start({"benches/speed.rs": bench, case.file: case.text(case.bad)})
    change = {case.file: case.text(case.bad, case.harmless), "benches/speed.rs": f"{bench}// x\n"}
    project.passes(change, uncovered=["benches/speed.rs"])
    assert project.blocks({case.file: case.text(case.bad, case.bad)}) == [(case.file, 3)]


@cases("clippy", "mypy", quick=["mypy"])
def test_the_error_that_halts_a_tool_is_named_and_not_an_earlier_finding(project, case):
    first, file, text = {
        "clippy": (case.bad, "src/main.rs", "fn main() { nope() }\n"),
        "mypy": ("import nope\nimport last\n", "last.py", "break\n"),
    }[case.preset]
    project.start({case.file: case.text(first), file: text})
    assert f"it gives up at {file}:1: " in project.box.run("gate", "on", case.preset).stderr
    said = project.check({case.file: case.text(first, case.harmless)})["said"]
    assert f"there before ({file}:1: " in said


@cases("clippy")
def test_clippy_passes_nothing_behind_an_old_compile_error(project, case):
    old = 'pub fn old() -> u8 { "" }\n'
    project.start({case.file: case.text(old)})
    assert gave_up(project.check({case.file: case.text(old, case.bad)}))
    assert project.blocks({case.file: case.text(old, "pub fn new() { nope() }\n")})
