"""Files, scopes, names and classes: what any analysis of Python knows."""
