"""Everything that dpfix prints."""
