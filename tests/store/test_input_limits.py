"""Input that is too large to store."""

import json

import pytest


@pytest.mark.parametrize(
    ("command", "stdin", "limit"),
    [
        ("chat append --session s -", "x" * (4 * 2**20 + 1), "4 MiB"),
        ("mail send --from s --to user -", "é" * (2**19 + 1), "1 MiB"),
        ("session set s k -", "[" * 101 + "]" * 101, "100 levels"),
        ("ledger record --session s", json.dumps([{"rule": "r", "file": "f"}] * 10_001), "10,000"),
    ],
    ids=range(4),
)
def test_input_over_a_limit_is_refused(box, command, stdin, limit):
    assert limit in box.run(*command.split(), stdin=stdin, code=64).stderr
    assert box.sql("SELECT * FROM v_sessions") == []


def test_endless_input_is_refused(box):
    assert (
        "over the limit"
        in box.run("ledger", "record", "--session", "s", "/dev/zero", code=64).stderr
    )
