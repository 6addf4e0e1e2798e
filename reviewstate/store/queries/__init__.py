"""Every statement, in SQLAlchemy Core. `scripts/compile-sql` turns them into `store/sql.py`."""
