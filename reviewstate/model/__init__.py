"""The records that the store holds, as named tuples."""
