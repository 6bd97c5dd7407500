"""A target's TableGen predicates, and the instructions that require them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from mirtool.diagnostics import MirtoolError, did_you_mean
from mirtool.target.conditions import Condition
from mirtool.target.sections import decode_section
from mirtool.target.target import Target

SECTION = "predicates"


@dataclass(frozen=True, slots=True)
class Predicate:
    """An entry of `Requires<>` or `let Predicates`."""

    code: str
    """Its C++ condition."""
    allows: Condition
    """When an instruction that requires it exists: the assembler's condition, if it has one."""
    selects: Condition
    """When a pattern that requires it applies: the C++ condition, if features decide that."""


@dataclass(frozen=True, slots=True)
class Predicates:
    """What `mirtool target import --tablegen` adds to a target for the verifier."""

    by_name: Mapping[str, Predicate] = field(default_factory=dict)
    required: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By opcode: the instruction's own predicates, not those of the patterns that select it."""

    def check_names(self, names: Iterable[str]) -> None:
        """Refuse a name that the user gave, if no predicate has it."""
        for name in names:
            if name not in self.by_name:
                hint = did_you_mean(name, self.by_name)
                raise MirtoolError(f"the target has no predicate '{name}'{hint}")


@lru_cache(maxsize=8)
def predicates_of(target: Target) -> Predicates | None:
    """The target's predicates. Only tables that were imported from TableGen have them."""
    return decode_section(target, SECTION, Predicates)
