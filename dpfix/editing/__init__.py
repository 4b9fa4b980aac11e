"""Changing source: typed operations, where they apply, and the helpers that fixes add."""
