"""Measurements, each started by the script of its name in `scripts/`."""
