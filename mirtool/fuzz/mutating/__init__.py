"""Edits to any function, which keep it valid, break a rule, or change what it computes."""
