"""What a function can be seen to do: its calls and its return, with registers and stores."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple, Protocol

from mirtool.interpreter.domain.evaluator import Bits
from mirtool.interpreter.opcodes.opaque import preserved_across
from mirtool.model import ExternalSymbol, GlobalRef, Instruction
from mirtool.model.names import unescape
from mirtool.target import OpcodeFlag, Subtarget


class CallRegisters(NamedTuple):
    """The registers that matter at a call or a return. All but `preserved` have their `$`."""

    uses: frozenset[str]
    defs: frozenset[str] = frozenset()
    preserved: frozenset[str] | None = None
    """None if the call does not come back."""
    event: int = 0
    """The number of the call among the run's events, by which its results are known."""

    @classmethod
    def of(cls, instruction: Instruction, subtarget: Subtarget) -> "CallRegisters":
        flags = subtarget.opcodes[instruction.opcode].flags
        is_call, comes_back = flags & OpcodeFlag.CALL, not flags & OpcodeFlag.RETURN
        # The explicit operand of a call is its target.
        uses = (r for r in instruction.uses if not r.undef and (r.implicit or not is_call))
        return cls(
            frozenset(register.name for register in uses if register.is_physical),
            frozenset(register.name for register in instruction.defs),
            preserved_across(instruction, subtarget) if comes_back else None,
        )


class Observation(NamedTuple):
    """One call, or the return."""

    callee: int | None
    """The address that is called; None for the return."""
    site: CallRegisters
    registers: Mapping[str, Bits]
    stores: Mapping[int, Bits]
    """All bytes that have been stored so far, outside the function's own frame."""
    line: int = 0
    keeps_convention: bool = True
    """Whether the callee-saved registers must be as they were at the start."""


class Expectation(Protocol):
    """What code must do in one trial."""

    inputs_read: dict[str, int]

    def observations(self) -> Iterator[Observation]:
        """The calls and the return, for as long as they are certain. It may end with `Stuck`."""


class Stuck(Exception):
    """A trial cannot go on, which need not be the fault of the code. The message says why."""


class Failure(Exception):
    """The code hangs or traps, which is a miscompile if the function is defined on this input."""


def callee_name(instruction: Instruction) -> str | None:
    """The symbol that an instruction calls, if it names one."""
    symbols = (op for op in instruction.operands if isinstance(op, GlobalRef | ExternalSymbol))
    return next((unescape(str(symbol.name)) for symbol in symbols), None)
