"""Reviewers: who they are, how they are run, and the cache in front of them."""
