"""`reviewstate sql`."""

import csv
import io

import pytest

AWKWARD = "SELECT '=1+1' AS a, -2 AS a, x'00ff' AS b, NULL AS c, 'two\nlines' AS d"


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM sessions",
        "ATTACH 'made.db' AS other",
        "VACUUM INTO 'made.db'",
        "PRAGMA query_only = OFF",
        "PRAGMA user_version = 7",
        "PRAGMA wal_checkpoint",
        "CREATE TEMP TABLE t (x)",
        "SELECT 1; DROP TABLE chat",
        "WITH x AS (SELECT 1) UPDATE sessions SET title = 'x'",
        "SELEKT",
    ],
)
def test_sql_changes_nothing(box, query):
    before = box.db.read_bytes()
    box.run("sql", query, code=64)
    assert box.db.read_bytes() == before
    assert not list(box.repo.iterdir())


def test_json_keeps_columns_of_the_same_name_apart(box):
    expected = {"a": "=1+1", "a:2": -2, "b": "00ff", "c": None, "d": "two\nlines"}
    assert box.json("sql", AWKWARD) == [expected]


def test_csv_lets_no_text_pass_for_a_formula(box):
    _, row = csv.reader(io.StringIO(box.run("sql", AWKWARD, "--csv").stdout))
    assert row == ["'=1+1", "-2", "00ff", "", "two\nlines"]


def test_a_pragma_that_only_reads_is_allowed(box):
    assert box.json("sql", "PRAGMA table_info(v_cache)")[0]["name"] == "key"


def test_views_give_the_times_that_commands_do(box):
    entry = box.json("chat", "append", "--session", "s", "hi")
    assert box.sql("SELECT at FROM v_chat") == [(entry["at"],)]
