"""What the source shows: `project` knows Python, and `model` knows PyTorch."""
