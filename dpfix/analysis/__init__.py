"""Facts about a project, worked out on demand from its text without importing it."""
