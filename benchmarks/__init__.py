"""Measures this checkout's dpfix on pinned model zoos. Run `python -m benchmarks --help`."""
