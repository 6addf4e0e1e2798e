"""Findings, review levels, policy, and the gate's records."""
