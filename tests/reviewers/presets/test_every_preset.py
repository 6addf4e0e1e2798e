"""What holds for every preset, tried with the real tool. No check may change a file."""

from real_tools import CASES, cases, gave_up, project

__all__ = ["project"]

ODD_NAMES = ["two words", "app/[id]/page", "half%20done", "-dash", "né"]
# Go and Rust allow no such names, or reach a file only by its module's.
TAKE_ANY_NAME = [name for name, case in CASES.items() if not case.file.endswith((".go", ".rs"))]


@cases(quick=("ruff", "mypy"))
def test_a_new_finding_blocks_and_an_old_one_does_not(project, case):
    project.start({case.file: case.text(case.bad)})
    old_lines = case.text(case.bad).count("\n")
    [(file, line)] = project.blocks({case.file: case.text(case.bad, case.bad)})
    assert (file, line > old_lines) == (case.file, True)
    # The tool's own cache is warm now.
    assert project.blocks({}) == [(file, line)]
    project.passes({case.file: case.text(case.bad, case.harmless)}, "--no-cache")


@cases()
def test_a_clean_file_passes_a_broken_one_blocks_and_others_are_not_covered(project, case):
    project.start({})
    project.does_not_cover({"other.lua": "print(1)\n"})
    project.passes({case.file: case.text(case.harmless)}, uncovered=["other.lua"])
    assert project.blocks_in({case.file: case.text(case.unparsable)}) == [case.file]


@cases(*(name for name, case in CASES.items() if case.skipped))
def test_a_file_that_the_tool_leaves_out_is_uncovered(project, case):
    project.start(case.excluding)
    project.does_not_cover({case.skipped: case.text(case.bad)})
    project.passes({case.file: case.text(case.harmless)}, uncovered=[case.skipped])


@cases()
def test_the_index_is_checked_in_a_sub_project(project, case):
    file = f"apps/web/{case.file}"
    good, bad = case.text(case.bad, case.harmless), case.text(case.bad, case.bad)
    project.start({case.file: case.text(case.bad)}, "apps/web")
    project.box.write(file, good)
    project.box.git("add", file)
    project.passes({file: bad}, "--staged")
    # The file is now older than whatever the tool has cached.
    project.box.git("add", file)
    assert len(project.blocks({}, "--staged")) == 1
    assert project.blocks_in({file: good}, "--staged", "--no-cache") == [file]


@cases(*TAKE_ANY_NAME)
def test_odd_file_names(project, case):
    names = sorted(f"{name}.{case.file.split('.')[1]}" for name in ODD_NAMES)
    project.start(dict.fromkeys(names, case.text(case.bad)))
    project.passes(dict.fromkeys(names, case.text(case.bad, case.harmless)))
    assert project.blocks_in(dict.fromkeys(names, case.text(case.bad, case.bad))) == names


@cases()
def test_a_file_that_did_not_parse_before_either_never_passes(project, case):
    project.start({case.file: case.text(case.harmless, case.unparsable)})
    result = project.check({case.file: case.text(case.bad, case.unparsable)})
    assert result["reason"] in ("findings", "reviewer-error"), result


@cases(*(name for name in CASES if name != "clippy"))
def test_an_old_syntax_error_elsewhere_neither_blocks_nor_hides_a_finding(project, case):
    broken = f"old/broken.{case.file.split('.')[1]}"
    project.start({broken: case.text(case.unparsable)})
    result = project.check({case.file: case.text(case.harmless)})
    assert result["reason"] == "passed" or gave_up(result), result
    result = project.check({case.file: case.text(case.bad)})
    assert result["reason"] == "findings" or gave_up(result), result
    assert broken not in [finding["file"] for finding in result["findings"]]


@cases("pyright", "tsc", "tsc5", "go-vet", "clippy")
def test_a_change_that_breaks_the_settings_blocks(project, case):
    project.start({})
    result = project.check({next(iter(case.settings)): "{ [ broken\n"})
    assert result["reason"] in ("findings", "reviewer-error"), result
