"""Storing what hosts write down of each session, from hooks and by import."""
