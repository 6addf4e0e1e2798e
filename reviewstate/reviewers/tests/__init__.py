"""Test commands: a result for each test, compared before and after a change."""
