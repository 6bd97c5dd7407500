"""The interface for writing rules: their decorators, their contexts and their findings."""
