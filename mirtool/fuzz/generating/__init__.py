"""Writing functions that are valid by construction."""
