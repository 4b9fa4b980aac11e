"""Fixes for what a run has shown, where the source alone gave none."""
