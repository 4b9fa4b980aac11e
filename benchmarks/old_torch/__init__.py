"""The rewritten golden models on torch 1.7.1 and Python 3.7."""
