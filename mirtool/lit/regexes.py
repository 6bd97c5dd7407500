"""Regular expressions that match MIR both in code and in a CHECK line."""

PATTERN = r"\[\[.*?\]\](?!\])|\{\{.*?\}\}"
"""A FileCheck variable or regular expression."""
OPERAND = rf"(?>{PATTERN}|[^,;\s:])(?>{PATTERN}|[^,;])*?"
"""One operand. It matches as little as it can, so match what follows the operand too."""
