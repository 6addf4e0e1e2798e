"""A repository for each kind of record. None of them commits."""
