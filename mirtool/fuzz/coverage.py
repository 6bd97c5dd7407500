"""What a campaign has tried."""

import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from pathlib import Path

from mirtool.fuzz.oracles import CheckedCase
from mirtool.model import Function
from mirtool.model.mapping import keys_of

_REASONS_SHOWN = 10


@dataclass
class Coverage:
    """Counts over cases. Two add up with `update`."""

    verdicts: Counter[str] = field(default_factory=Counter)
    """How many cases mirtool found `valid`, and how many `invalid`."""
    opcodes: Counter[str] = field(default_factory=Counter)
    operand_kinds: Counter[str] = field(default_factory=Counter)
    header_keys: Counter[str] = field(default_factory=Counter)
    rules: Counter[str] = field(default_factory=Counter)
    """The codes of the diagnostics."""
    signatures: Counter[str] = field(default_factory=Counter)
    """The faults, each by its oracle and signature."""
    comparisons: Counter[str] = field(default_factory=Counter)
    """The verdicts of the oracle `meaning`."""
    skipped: Counter[str] = field(default_factory=Counter)
    """Why a case was not made, or an oracle gave no answer."""
    stored: list[Path] = field(default_factory=list)
    """The new findings."""

    @property
    def cases(self) -> int:
        return self.verdicts.total()

    def add(self, checked: CheckedCase) -> None:
        self.verdicts["invalid" if checked.errors else "valid"] += 1
        self.rules.update({each.code for each in checked.diagnostics})
        for function in checked.functions:
            instructions = list(function.instructions())
            self.opcodes.update(each.opcode for each in instructions)
            self.operand_kinds.update({op.kind for each in instructions for op in each.operands})
            keys = keys_of(Function).items()
            self.header_keys.update(
                k.name for name, k in keys if getattr(function, name) is not None
            )

    def update(self, other: "Coverage") -> None:
        for each in fields(self):
            setattr(self, each.name, getattr(self, each.name) + getattr(other, each.name))

    def lines(self) -> Iterator[str]:
        """The report."""
        generic = sum(name.startswith("G_") for name in self.opcodes)
        valid, invalid = self.verdicts["valid"], self.verdicts["invalid"]
        yield f"cases: {self.cases} ({valid} valid, {invalid} invalid)"
        yield f"opcodes: {len(self.opcodes)} ({generic} generic)"
        lists = {
            "operand kinds": self.operand_kinds,
            "header keys": self.header_keys,
            "rules fired": self.rules,
        }
        for title, names in lists.items():
            line = f"{title}: {len(names)}" + (f" ({', '.join(sorted(names))})" if names else "")
            yield textwrap.fill(line, 100, subsequent_indent="  ", break_on_hyphens=False)
        if self.comparisons:
            counts = ", ".join(f"{n} {verdict}" for verdict, n in self.comparisons.most_common())
            yield f"meaning: {self.comparisons.total()} compared ({counts})"
        reasons = self.skipped.most_common()
        for reason, count in reasons[:_REASONS_SHOWN]:
            yield f"skipped {count}: {reason}"
        if others := reasons[_REASONS_SHOWN:]:
            yield f"skipped {sum(count for _, count in others)}: for {len(others)} other reasons"
