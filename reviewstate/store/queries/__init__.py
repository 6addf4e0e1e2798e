"""Every statement, in SQLAlchemy Core. `scripts/generate` turns them into `store/sql.py`."""
