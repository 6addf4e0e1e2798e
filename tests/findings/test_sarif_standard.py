"""The SARIF reader follows the standard, and loses no result."""

import pytest

from reviewstate.findings.finding import locate
from reviewstate.findings.sarif import read_sarif
from reviewstate.util.errors import InputError


def at(uri, **more):
    return {"physicalLocation": {"artifactLocation": {"uri": uri, **more}}}


def read(result, **run):
    return read_sarif({"runs": [{"results": [result], **run}]})


def notified(**note):
    return [{"toolExecutionNotifications": [{"level": "error", "message": {"text": "no"}, **note}]}]


@pytest.mark.parametrize("run", [{}, {"results": None}, {"results": [], "invocations": notified()}])
def test_a_failed_run_is_no_clean_one(run):
    with pytest.raises(InputError, match="failed"):
        read_sarif({"runs": [run]})


def test_an_error_in_a_file_is_a_finding():
    run = {"results": [], "invocations": notified(locations=[at("a.js")])}
    assert [(f.file, f.blocks) for f in read_sarif({"runs": [run]})] == [("a.js", True)]


@pytest.mark.parametrize(("uris", "files"), [([], [""]), (["a", "b"], ["a", "b"])])
def test_every_location_counts_and_so_does_none(uris, files):
    assert [f.file for f in read({"locations": [*map(at, uris)]})] == files


@pytest.mark.parametrize("name", ["a%5Fb.js", "a_b.js"])
def test_a_path_is_decoded_unless_it_exists_as_it_is(tmp_path, name):
    (tmp_path / name).touch()
    assert locate(read({"locations": [at("a%5Fb.js")]}), tmp_path)[0].file == name


def test_bases_chain():
    bases = {"SRC": {"uri": "src/", "uriBaseId": "TOP"}, "TOP": {"uri": "file:///repo/"}}
    (found,) = read({"locations": [at("a.c", uriBaseId="SRC")]}, originalUriBaseIds=bases)
    assert found.file == "file:///repo/src/a.c"


def test_a_rule_in_an_extension_gives_its_level_and_its_message():
    rule = {
        "id": "R",
        "defaultConfiguration": {"level": "note"},
        "messageStrings": {"m": {"text": "{0} is {{odd}}"}},
    }
    result = {
        "rule": {"index": 0, "toolComponent": {"index": 0}},
        "message": {"id": "m", "arguments": ["x"]},
    }
    (found,) = read(result, tool={"extensions": [{"rules": [rule]}]})
    assert (found.rule, found.severity, found.message) == ("R", "minor", "x is {odd}")


@pytest.mark.parametrize(("result", "blocks"), [({}, False), ({"level": "error"}, True)])
def test_a_result_for_review_has_no_level_unless_it_gives_one(result, blocks):
    assert read({"kind": "review", **result})[0].blocks == blocks
