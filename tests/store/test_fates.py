"""Each table declares what export, session delete and prune do with it, and they do that."""

import json

import pytest
from sqlalchemy import LargeBinary

from reviewstate.config.settings import RetentionSection
from reviewstate.store import tables
from reviewstate.store.queries.fates import FATES, Expiry, OnDelete, OnPrune

EXPORTS = {table: fate.export for table, fate in FATES.items() if fate.export}


def owners(table):
    """The tables whose rows take this table's rows with them, directly or not."""
    direct = {key.column.table for key in table.foreign_keys if key.ondelete == "CASCADE"}
    return direct.union(*map(owners, direct))


def filled(box):
    """The names of the tables that hold rows."""
    return {table.name for table in FATES if box.sql(f"SELECT 1 FROM {table.name} LIMIT 1")}


@pytest.fixture
def used(box, store):
    """A sandbox whose only session, `s`, has a row in every exported table but `reviews`."""
    box.write("orders/prices.py", "DISCOUNT = 0\n")
    box.run("session", "create", "--id", "s", "--module", "m=orders")
    box.run("checkpoint", "create", "--session", "s")
    box.run("attachment", "add", box.write("note.txt", "a note"), "--session", "s")
    with store.transaction() as tx:
        tx.sessions.set("s", "k", 1)
        tx.chat.append("s", "hi")
        tx.ledger.record("s", [{"rule": "r", "file": "f"}])
        tx.mail.send("s", "hi")
        tx.cache.put("k")
    return box


def test_every_table_declares_its_fate():
    missing = [table.name for table in tables.metadata.sorted_tables if table not in FATES]
    assert missing == [], "add each to FATES in store/queries/fates.py"


@pytest.mark.parametrize("table", EXPORTS, ids=str)
def test_every_column_is_declared_exported_or_local(table):
    export = EXPORTS[table]
    assert sorted([*export.columns.split(), *export.local.split()]) == sorted(table.c.keys())


def test_an_exported_table_comes_after_those_that_it_refers_to():
    earlier = set()
    for table in EXPORTS:
        assert {key.column.table for key in table.foreign_keys} <= earlier, table.name
        earlier.add(table)


def test_every_exported_binary_column_has_a_text_form():
    binary = {
        f"{table.name}.{name}"
        for table, export in EXPORTS.items()
        for name in export.columns.split()
        if isinstance(table.c[name].type, LargeBinary)
    }
    known = {
        "blobs.data",
        "edits.root",
        "edits.path",
        "snapshot_files.path",
        "checkpoint_trees.root",
    }
    assert binary == known, "convert it in store/repositories/transfer.py, then list it here"


def test_a_purge_cascades_to_exactly_the_tables_that_delete_does_not_keep():
    going = (OnDelete.REMOVED, OnDelete.KEPT_UNTIL_PURGE)
    declared = {table.name for table, fate in FATES.items() if fate.delete in going}
    cascading = {table.name for table in FATES if tables.sessions in owners(table)}
    assert declared == cascading | {"sessions"}


def test_a_table_that_is_pruned_with_its_owner_has_one():
    declared = [table for table, fate in FATES.items() if fate.prune is OnPrune.WITH_OWNER]
    assert [table.name for table in declared if not owners(table)] == []


def test_a_table_that_is_never_pruned_has_no_owner():
    declared = [table for table, fate in FATES.items() if fate.prune is OnPrune.NEVER]
    assert [table.name for table in declared if owners(table)] == []


def test_only_the_tables_with_code_of_their_own_claim_it():
    idle = {table.name for table, fate in FATES.items() if fate.prune is OnPrune.WHEN_IDLE}
    written_off = {t.name for t, fate in FATES.items() if fate.delete is OnDelete.WRITTEN_OFF}
    assert idle == {"sessions", "ledgers", "finding_turns"}
    assert written_off == {"mail"}


def test_every_expiry_names_a_retention():
    named = {fate.prune.retention for fate in FATES.values() if isinstance(fate.prune, Expiry)}
    assert named <= {*RetentionSection.__annotations__, "now", "older_than", "unused"}


def test_an_export_carries_the_declared_columns(used):
    records = json.loads(used.run("export", "--json").stdout)
    exported = {record["type"]: list(record)[1:] for record in records}
    for table, export in EXPORTS.items():
        if table.name in filled(used):
            assert exported[table.name] == export.columns.split()


def test_delete_leaves_the_declared_tables(used, store):
    before = filled(used)
    with store.transaction() as tx:
        tx.sessions.delete("s")
    kept = (OnDelete.KEPT, OnDelete.KEPT_UNTIL_PURGE)
    assert filled(used) == before & {t.name for t, fate in FATES.items() if fate.delete in kept}


def test_prune_empties_every_table_but_the_permanent_ones(used):
    used.run("prune", "--older-than", "0s", "--include-unread")
    assert filled(used) <= {t.name for t, fate in FATES.items() if fate.prune is OnPrune.NEVER}
