"""Describing edits, and making them with libcst."""
