"""The rule about STATEPOINT."""

from collections.abc import Iterator

from mirtool.rulekit.finding import Finding
from mirtool.rulekit.instruction import InstructionContext
from mirtool.rulekit.rule import instruction_rule

_CONSTANT = 2
_RECORD_LENGTHS = {0: 3, 1: 4, _CONSTANT: 2}
"""The number of operands in a record, by the number that starts it: direct, indirect, constant."""

_FIRST_IMPLIED_TIE = 14
"""From this operand on, LLVM stores no tie, but pairs results and GC registers in order."""


class _Malformed(Exception):
    def __init__(self, message: str, index: int) -> None:
        self.message, self.index = message, index


class _OperandCursor:
    """A cursor over the operands of a STATEPOINT."""

    def __init__(self, context: InstructionContext, index: int) -> None:
        self.context = context
        self.index = index

    def expected(self, what: str) -> _Malformed:
        is_there = self.index < len(self.context.operands)
        found = f"not {self.context.name(self.index)}" if is_there else "but its operands end"
        return _Malformed(f"STATEPOINT needs {what}, {found}", self.index)

    def number(self, what: str) -> int:
        value = self.context.immediate(self.index)
        if value is None:
            raise self.expected(f"a number for {what}")
        self.index += 1
        return value

    def constant(self, what: str) -> int:
        if self.context.immediate(self.index) != _CONSTANT:
            raise self.expected(f"'{_CONSTANT}, N' for {what}")
        self.index += 1
        return self.number(what)

    def records(self, what: str) -> list[int]:
        """Read a count and that many records, and return the index at which each starts."""
        starts = []
        for _ in range(self.constant(f"its count of {what}") % 2**32):
            kind = self.context.immediate(self.index)
            if self.index >= len(self.context.operands) or kind not in (None, *_RECORD_LENGTHS):
                raise self.expected(f"more {what} (a register, or a record that starts 0, 1 or 2)")
            starts.append(self.index)
            self.index += 1 if kind is None else _RECORD_LENGTHS[kind]
        return starts


def _gc_pointers(context: InstructionContext, results: int) -> list[int]:
    """The index at which each GC pointer's record starts. Raises `_Malformed`."""
    cursor = _OperandCursor(context, results)
    cursor.number("its id")
    cursor.number("its count of patch bytes")
    arguments = cursor.number("its count of call arguments")
    cursor.index += 1 + max(arguments, -1)
    cursor.constant("its calling convention")
    cursor.constant("its flags")
    cursor.records("deoptimization values")
    pointers = cursor.records("GC pointers")
    cursor.records("allocas")
    cursor.constant("its count of GC map entries")
    return pointers


@instruction_rule("STATEPOINT")
def malformed_statepoint(context: InstructionContext) -> Iterator[Finding]:
    """STATEPOINT has an id, patch bytes, a count of arguments, the callee and those arguments.
    Then come, each as `2, N`: the calling convention, flags, and counts that lead the lists of
    deoptimization values, GC pointers, allocas and GC map entries. Its results are tied to the GC
    pointers that are registers, in order.

    Bad:
        STATEPOINT 0, 0, 0, &g, 2, 0, 2, 0, 2, 0, 2, 0, 2, 0
    Good:
        STATEPOINT 0, 0, 0, &g, 2, 0, 2, 0, 2, 0, 2, 0, 2, 0, 2, 0
    """
    results = context.result_count
    try:
        pointers = [index for index in _gc_pointers(context, results) if context.register(index)]
    except _Malformed as fault:
        yield context.finding(fault.message, fault.index)
        return
    uses = map(context.register, range(len(context.operands)))
    ties = {use.tied_def: index for index, use in enumerate(uses) if use}
    for result in range(results):
        name, tied = context.name(result), ties.get(result)
        if tied is None:
            message = f"{name} relocates a GC pointer, so mark that with '(tied-def {result})'"
        elif tied not in pointers:
            message = f"{name} is tied to {context.name(tied)}, which is not a GC pointer"
        elif tied >= _FIRST_IMPLIED_TIE and pointers.index(tied) != result:
            message = f"{name} must be tied to the GC register in its own place in the order"
        else:
            continue
        yield context.finding(message, result)
        return
