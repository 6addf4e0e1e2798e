"""Connections, transactions, the schema and its upgrades."""
