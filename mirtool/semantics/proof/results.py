"""Verdicts and counterexamples."""

from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any

from mirtool.semantics.showing import show_inputs

_INPUTS_SHOWN = 12


class Verdict(StrEnum):
    """How the function after compares with the one before."""

    PROVED = "proved"
    """For every input, it does something that the one before may do."""
    WRONG_VALUE = "wrong-value"
    """Some input gives a result, a store or a call that the one before cannot give."""
    MORE_POISON = "more-poison"
    """Some input gives poison or undefined behaviour where the one before is defined."""
    UNDECIDED = "undecided"
    """Testing found no fault, and there is no proof."""
    UNSUPPORTED = "unsupported"
    """One of the two holds something that has no meaning yet."""


@dataclass(frozen=True, slots=True)
class FirstDifference:
    """A register whose value in the function after is one that it cannot have before."""

    register: str
    opcode: str
    flags: tuple[str, ...]
    instruction: str
    line: int
    before: str | None
    """None if the register is new, and poison."""
    after: str


@dataclass(frozen=True, slots=True)
class Counterexample:
    """An input on which two functions differ. A line is 0 where it is not known."""

    inputs: dict[str, int]
    output: str
    """What differs, such as `$x0`."""
    before: str
    after: str
    before_line: int = 0
    after_line: int = 0
    first_difference: FirstDifference | None = None

    def lines(self) -> list[str]:
        """The counterexample as text."""
        inputs = list(show_inputs(self.inputs))
        if len(inputs) > _INPUTS_SHOWN:
            inputs[_INPUTS_SHOWN:] = [f"and {len(inputs) - _INPUTS_SHOWN} more, which JSON lists"]
        lines = [
            f"input:  {', '.join(inputs) or 'any'}",
            f"before: {self.output} is {self.before}{_at(self.before_line)}",
            f"after:  {self.output} is {self.after}{_at(self.after_line)}",
        ]
        if first := self.first_difference:
            earlier = f", and was {first.before}" if first.before else ""
            lines.append(f"first:  {first.register} is {first.after}{earlier}")
            lines.append(f"        {first.instruction}{_at(first.line)}")
        return lines

    def to_json(self) -> dict[str, Any]:
        """Inputs are strings, since many readers of JSON round large numbers."""
        return {**asdict(self), "inputs": {name: hex(v) for name, v in self.inputs.items()}}


def _at(line: int) -> str:
    return f" (line {line})" if line else ""


@dataclass(frozen=True, slots=True)
class Proof:
    """The outcome for one function."""

    name: str
    verdict: Verdict
    reason: str
    counterexample: Counterexample | None = None
    is_empty: bool = False
    """Whether the function before showed no defined output, so that any other would pass."""

    @property
    def is_fault(self) -> bool:
        return self.verdict in (Verdict.WRONG_VALUE, Verdict.MORE_POISON)

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "verdict": self.verdict.value,
            "reason": self.reason,
            "empty": self.is_empty,
            "counterexample": self.counterexample and self.counterexample.to_json(),
        }
