"""A preset agrees with the tool as the project itself runs it."""

import json
import os
import subprocess
import time

import pytest
from real_tools import CASES, TOOLS, Project, cases, project, tsc

__all__ = ["project"]

TYPE_ERROR = 'export const n: number = "";\n'


def tsconfig(options, **more):
    return json.dumps({"compilerOptions": {"lib": ["es5"], "types": [], **options}, **more})


@cases("tsc", "tsc5")
def test_tsc_does_not_cover_declarations_that_it_skips(project):
    project.start({"tsconfig.json": tsconfig({"skipLibCheck": True})})
    project.does_not_cover({"own.d.ts": "declare const a: Missing;\n"})


@pytest.mark.presets
@pytest.mark.parametrize("case", [tsc("typescript54"), tsc("typescript5")])
def test_tsc_finds_an_error_of_declarations(project):
    project.start({"tsconfig.json": tsconfig({"declaration": True})})
    hidden = "export const make = () => class { private secret = 1; };\n"
    assert project.blocks_in({"app.ts": hidden}) == ["app.ts"]


@cases("tsc", "tsc5")
def test_tsc_leaves_a_package_to_its_own_settings(project):
    own = tsconfig({"paths": {"@/*": ["./*"]}}, extends="../tsconfig.json")
    project.start({"web/tsconfig.json": own, "web/b.ts": "export const b = 1;\n"})
    project.passes({"web/a.ts": 'import { b } from "@/b";\nexport const a = b;\n'})
    assert project.blocks_in({"web/a.ts": TYPE_ERROR}) == ["web/a.ts"]


@cases("tsc", "tsc5")
def test_tsc_writes_no_state_into_node_modules(project):
    options = {"composite": True, "tsBuildInfoFile": "../node_modules/.tsbuild/web.state"}
    top = json.dumps({"files": [], "references": [{"path": "web"}]})
    project.start({"tsconfig.json": top, "web/tsconfig.json": tsconfig(options), "web/a.ts": ""})
    project.box.write("node_modules/.tsbuild/kept", "")
    assert project.blocks_in({"web/a.ts": TYPE_ERROR}) == ["web/a.ts"]
    assert os.listdir(project.box.repo / "node_modules/.tsbuild") == ["kept"]


@cases("ruff")
def test_ruff_does_not_cover_what_it_does_not_lint(project):
    project.start({"ruff.toml": 'lint.exclude = ["gen/*.py", "made.py"]\n'})
    project.does_not_cover({"gen/deep/a.py": "import os\n", "any/made.py": "import os\n"})


@cases("ruff")
def test_ruff_leaves_out_a_nested_project_that_the_top_excludes(project):
    project.start({"ruff.toml": 'extend-exclude = ["other"]\n', "other/ruff.toml": ""})
    project.does_not_cover({"other/a.py": "import os\n"})


@cases("pyright")
def test_pyright_does_not_cover_a_dot_directory(project, case):
    project.start({"pyrightconfig.json": '{"exclude": ["gen"]}'})
    project.does_not_cover({".scripts/a.py": case.text(case.bad)})


@cases("bandit")
@pytest.mark.parametrize(
    "settings", ["[bandit]\nexclude = /tests\n", "exclude_dirs:\n  - tests\n", "[bandit]\n"]
)
def test_bandit_blocks_only_what_its_own_run_does(project, case, settings):
    project.start({".bandit": settings, "pyproject.toml": None})
    result = project.check({"tests/a.py": case.text(case.bad)})
    command = [TOOLS / case.program, "-r", "."]
    by_hand = subprocess.run(command, cwd=project.box.repo, capture_output=True)
    assert (result["reason"] == "findings") == (by_hand.returncode == 1)


@cases("eslint", "eslint10")
def test_eslint_settings_may_print(project, case):
    noisy = 'console.log("In an editor");\n' + case.settings["eslint.config.mjs"]
    project.start({"eslint.config.mjs": noisy})
    assert project.blocks_in({case.file: case.text(case.bad)}) == [case.file]


@cases("eslint", "eslint10")
def test_eslint_does_not_cover_a_file_without_rules(project, case):
    settings = 'export default [{files: ["src/*.js"], rules: {"no-debugger": "error"}}];\n'
    project.start({"eslint.config.mjs": settings})
    project.does_not_cover({case.file: case.text(case.bad)})
    project.passes({"src/a.js": case.clean}, uncovered=[case.file])


@cases("eslint", "eslint10")
def test_eslint_reports_one_new_finding_beside_suppressed_ones(project, case):
    listed = json.dumps({case.file: {"no-debugger": {"count": 3}}})
    project.start({case.file: case.text(*[case.bad] * 3), "eslint-suppressions.json": listed})
    assert len(project.blocks({case.file: case.text(*[case.bad] * 4)})) == 1


@cases("eslint8")
def test_eslint_8_runs_from_the_top(project, case):
    project.start({"tests/.eslintrc": "{}", ".eslintignore": "tests/made.js\n"})
    project.does_not_cover({"tests/made.js": case.bad, "own.d.ts": "declare const a: 1;\n"})
    assert project.blocks_in({"tests/a.js": case.bad}) == ["tests/a.js"]


@pytest.mark.presets
@pytest.mark.parametrize("name", ["biome", "oxlint"])
def test_gate_on_leaves_out_a_version_that_is_too_old(box, name):
    box.env["PATH"] += f":{os.environ['PATH']}"
    Project(box, CASES[name]._replace(program=f"old/node_modules/.bin/{name}")).start({})
    done = box.run("gate", "on", "--json", "--run", "true")
    assert name not in json.loads(done.stdout)["reviewers"]
    assert f"{name} is left out: it needs version" in done.stderr


@cases("shellcheck")
def test_shellcheck_follows_sourced_files_and_leaves_out_zsh(project):
    project.start({"lib.sh": "greeting=hello\nexport greeting\n"})
    project.does_not_cover({"other.sh": "#!/bin/zsh\nprint -l *(.)\n"})
    project.passes({"app.sh": '. ./lib.sh\necho "$greeting"\n'}, uncovered=["other.sh"])


@cases("golangci-lint")
@pytest.mark.parametrize(
    ("setting", "name", "heading"),
    [("tests: false", "a_test.go", ""), ("build-tags: [cloud]", "a.go", "//go:build !cloud\n\n")],
)
def test_golangci_does_not_cover_what_its_settings_leave_out(project, case, setting, name, heading):
    project.start({".golangci.yml": f"{case.settings['.golangci.yml']}run:\n  {setting}\n"})
    project.does_not_cover({name: f"{heading}package shop\n\nvar n int = missing\n"})


@cases("go-vet")
@pytest.mark.parametrize("directory", ["_examples", "tools"])
def test_go_vet_checks_the_rest_beside_a_module_that_cannot_load(project, case, directory):
    manifest = "module other\n\ngo 1.21\n\nrequire example.com/missing v1.0.0\n"
    main = 'package main\n\nimport _ "example.com/missing"\n'
    project.start({f"{directory}/go.mod": manifest, f"{directory}/main.go": main})
    assert project.check({case.file: case.text(case.harmless)})["reason"] == "passed"
    assert project.blocks_in({case.file: case.text(case.bad)}) == [case.file]


@cases("clippy")
def test_clippy_sees_a_file_with_an_older_time(project, case):
    project.start({})
    project.passes({case.file: case.text(case.harmless)})
    an_hour_ago = time.time() - 3600
    os.utime(project.box.write(case.file, case.text(case.bad)), (an_hour_ago, an_hour_ago))
    assert project.blocks_in({}) == [case.file]


@cases("clippy")
@pytest.mark.parametrize("is_inner", [False, True])
def test_clippy_does_not_cover_a_feature_that_is_off(project, case, is_inner):
    condition = '[cfg(feature = "extra")]\n'
    heading = f"#!{condition}" if is_inner else ""
    module = "pub mod extra;\n" if is_inner else f"#{condition}pub mod extra;\n"
    manifest = case.settings["Cargo.toml"] + "[features]\nextra = []\n"
    project.start({"Cargo.toml": manifest, case.file: module, "src/extra.rs": heading})
    project.does_not_cover({"src/extra.rs": heading + case.text(case.bad)})


@cases("clippy")
def test_clippy_keeps_old_findings_old_when_an_ignored_lock_file_is_behind(project, case):
    project.start({case.file: case.text(case.bad), "Cargo.lock": None})
    project.box.commit({".gitignore": ".venv\nCargo.lock\n"})
    project.box.write("Cargo.lock", case.settings["Cargo.lock"])
    newer = case.settings["Cargo.toml"].replace("0.1.0", "0.2.0")
    project.passes({"Cargo.toml": newer, case.file: case.text(case.bad, case.harmless)})


def test_a_check_that_calls_git_works_on_the_earlier_side_of_a_split_index(box):
    script = "set -e; git ls-files >/dev/null; git grep -n BUG"
    command = json.dumps(["sh", "-c", script])
    box.config.write_text(f'[reviewers.it]\ncommand = {command}\nformat = "lines"\n')
    box.commit({"app.py": "BUG\n"})
    box.git("update-index", "--split-index")
    box.write("app.py", "BUG\nmore\n")
    assert box.json("check", "--reviewer", "it")["reason"] == "passed"
