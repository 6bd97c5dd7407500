"""Generic functions that compute results from their arguments, for the oracle `meaning`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from mirtool.fuzz.dice import Dice
from mirtool.fuzz.generating.arithmetic import FAMILIES, VECTOR_FAMILY
from mirtool.fuzz.generating.expressions import CodeWriter, ExpressionWriter
from mirtool.fuzz.generating.instruction_set import InstructionSet
from mirtool.fuzz.text import GeneratedFunction
from mirtool.model import LowLevelType
from mirtool.syntax import parse_instruction

_USUAL_WIDTHS = (32, 64, 8, 16, 32, 64)
_ODD_WIDTHS = (1, 2, 3, 5, 7, 12, 17, 24, 31, 33, 40, 48, 56, 63, 65, 72, 96, 128, 128)
_NEVER_AT_FAULT = ("COPY", "G_CONSTANT")


class Computations:
    """Makes functions whose every value reaches the registers that they return."""

    def __init__(self, instruction_set: InstructionSet) -> None:
        self._instruction_set = instruction_set
        known, seldom = (
            instruction_set.tables.generic_opcodes,
            instruction_set.idioms.seldom_compiled,
        )
        self._families = [[name for name in family if name in known] for family in FAMILIES]
        usual = (
            [name for name in each if not re.fullmatch(seldom, name)] for each in self._families
        )
        self._compiled_families = list(filter(None, usual))
        """The families without the opcodes that the target seldom compiles. Most use these."""

    @cached_property
    def _vectors(self) -> list[LowLevelType]:
        """The short vectors of integers that the target's registers hold."""
        integer, shapes = self._instruction_set.integer, self._instruction_set.idioms.vectors
        return [replace(integer(bits), lanes=lanes) for lanes, bits in shapes]

    def function(self, dice: Dice, number: int) -> GeneratedFunction:
        """A function named `f` and the number."""
        instruction_set, idioms = self._instruction_set, self._instruction_set.idioms
        families = self._families if dice.one_in(8) else self._compiled_families
        opcodes = [name for _ in range(dice.between(1, 2)) for name in dice.pick(families)]
        widths = _ODD_WIDTHS if dice.one_in(3) else _USUAL_WIDTHS
        main = instruction_set.integer(min(dice.pick(widths), 2 * idioms.word))
        if self._vectors and dice.one_in(6):
            main = dice.pick(self._vectors)
            opcodes += (dice.pick(VECTOR_FAMILY) for _ in range(dice.below(3)))
        writer = ExpressionWriter(instruction_set, dice, opcodes, main.number)
        registers = [f"${name}" for name in idioms.arguments[: dice.between(2, 3)]]
        writer.lines += "bb.0:", f"  liveins: {', '.join(registers)}"
        writer.arguments = [writer.define(writer.word, f"COPY {each}") for each in registers]
        if not main.lanes and dice.one_in(16):
            writer.arguments.append(_branch_and_join(writer, main))
        kinds = (main,) * 4 + (instruction_set.integer(1),)
        results = [writer.value(dice.pick(kinds), dice.between(2, 4))]
        if main.number <= idioms.word and dice.one_in(5):
            results.append(writer.value(main, 2))
        writer.emit_return(*(writer.converted(r, writer.types[r].element) for r in results))
        stack = "stack: [{ id: 0, size: 32, alignment: 16 }]\n" * writer.uses_stack
        body = "".join(f"  {line}\n" for line in writer.lines)
        return _named(number, f"tracksRegLiveness: true\n{stack}body: |\n{body}...\n")


def _named(number: int, rest: str) -> GeneratedFunction:
    ir = f"  define void @f{number}() {{ ret void }}\n"
    return GeneratedFunction(number, ir, f"---\nname: f{number}\n{rest}")


def _branch_and_join(writer: ExpressionWriter, kind: LowLevelType) -> str:
    """A PHI that chooses between two values."""
    taken, passed = writer.value(kind, 1), writer.value(kind, 1)
    writer.emit(f"G_BRCOND {writer.value(writer.integer(1), 2)}, %bb.2")
    writer.lines += "  G_BR %bb.1", "bb.1:", "  G_BR %bb.2", "bb.2:"
    return writer.define(kind, f"G_PHI {taken}, %bb.0, {passed}, %bb.1")


def prefixes(
    instruction_set: InstructionSet, function: GeneratedFunction, numbers: Iterator[int]
) -> Iterator[tuple[str, GeneratedFunction]]:
    """For each value of a computation in turn, the function cut off there to return that value.

    Each has the next of `numbers`, and comes with the opcode of its value. The first
    one that a pass gets wrong shows where the fault is.
    """
    lines = function.document.splitlines(keepends=True)[2:]
    unused = max(map(int, re.findall(r"%(\d+)", function.document))) + 1
    for end, line in enumerate(lines, 1):
        if not re.match(r" +%\d", line):
            continue
        instruction = parse_instruction(line.strip())
        for result in () if instruction.opcode in _NEVER_AT_FAULT else instruction.defs:
            assert result.type is not None
            for lane in () if result.type.is_pointer else range(result.type.lanes or 1):
                writer = CodeWriter(instruction_set, first_register=unused)
                writer.types[result.name] = result.type
                writer.emit_return(
                    writer.lane(result.name, lane) if result.type.lanes else result.name
                )
                text = "".join((*lines[:end], *(f"  {each}\n" for each in writer.lines), "...\n"))
                yield instruction.opcode, _named(next(numbers), text)
