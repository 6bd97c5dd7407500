"""Writing generic code as a tree of expressions, so that every value reaches a result."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from random import Random

from mirtool.fuzz.dice import Dice
from mirtool.fuzz.generating import arithmetic
from mirtool.fuzz.generating.generic_code import count_results
from mirtool.fuzz.generating.instruction_set import InstructionSet
from mirtool.generic import TypeFacts, draw
from mirtool.model import LowLevelType
from mirtool.syntax import format_operand
from mirtool.target import Opcode


class CodeWriter:
    """Appends instructions to `lines`, and converts values between types."""

    def __init__(self, instruction_set: InstructionSet, first_register: int = 0) -> None:
        self.instruction_set = instruction_set
        self.idioms = instruction_set.idioms
        self.integer = instruction_set.integer
        self.word = self.integer(self.idioms.word)
        self.lines: list[str] = []
        self.types: dict[str, LowLevelType] = {}
        self._first_register = first_register

    def emit(self, text: str, *types: LowLevelType) -> list[str]:
        """Add an instruction with results of these types, and give their registers."""
        names = [f"%{self._first_register + len(self.types) + at}" for at in range(len(types))]
        self.types.update(zip(names, types, strict=True))
        results = ", ".join(f"{name}:_({self.types[name]})" for name in names)
        self.lines.append(f"  {results} = {text}" if names else f"  {text}")
        return names

    def define(self, low_level_type: LowLevelType, text: str) -> str:
        return self.emit(text, low_level_type)[0]

    def number(self, low_level_type: LowLevelType, value: int) -> str:
        """A constant; for a vector, one in every lane."""
        name = self.define(low_level_type.element, f"G_CONSTANT i{low_level_type.number} {value}")
        return self.vector([name] * low_level_type.lanes) if low_level_type.lanes else name

    def vector(self, lanes: Sequence[str]) -> str:
        vector = replace(self.types[lanes[0]], lanes=len(lanes))
        return self.define(vector, f"G_BUILD_VECTOR {', '.join(lanes)}")

    def lane(self, vector: str, index: int) -> str:
        at = self.number(self.integer(self.instruction_set.subtarget.vector_index_size), index)
        return self.define(self.types[vector].element, f"G_EXTRACT_VECTOR_ELT {vector}, {at}")

    def resized(self, name: str, bits: int, extension: str = "G_ZEXT") -> str:
        old = self.types[name]
        if old.number == bits:
            return name
        opcode = extension if old.number < bits else "G_TRUNC"
        return self.define(replace(old, number=bits), f"{opcode} {name}")

    def emit_return(self, *scalars: str) -> None:
        """Return as many words of the values as the calling convention has registers for."""
        words, bits = [], self.word.number
        for name in scalars:
            if self.types[name].number <= bits:
                words.append(self.resized(name, bits))
            else:
                pair = self.resized(name, 2 * bits)
                low, high = self.resized(pair, bits), self.number(self.types[pair], bits)
                high = self.define(self.types[pair], f"G_LSHR {pair}, {high}")
                words += low, self.resized(high, bits)
        registers = self.idioms.results[: len(words)]
        self.lines += (f"  ${r} = COPY {word}" for r, word in zip(registers, words, strict=False))
        self.emit(self.idioms.return_with(registers))


class ExpressionWriter(CodeWriter):
    """Draws expressions over some opcodes and a few variables."""

    def __init__(
        self, instruction_set: InstructionSet, dice: Dice, opcodes: Sequence[str], width: int
    ) -> None:
        super().__init__(instruction_set)
        self.dice = dice
        self.arguments: list[str] = []
        self.uses_stack = False
        self._opcodes = opcodes
        self._width = width
        """The width of a comparison's operands."""
        self._has_flags = dice.one_in(3)
        self._known: dict[LowLevelType, list[str]] = {}
        """The values that a leaf may use again."""
        self._operations: dict[str, tuple[str, str]] = {}
        """The opcode and the operands of each instruction with one result, by that result."""
        self._variables: dict[tuple[str, LowLevelType], str] = {}

    def value(self, wanted: LowLevelType, depth: int) -> str:
        """A register of that type, which holds an expression no deeper than `depth`."""
        dice = self.dice
        if depth <= 0:
            return self._leaf(wanted)
        if not wanted.lanes and wanted.number % 8 == 0 and dice.one_in(25):
            name = self._through_memory(self.value(wanted, depth - 1))
        else:
            name = self._repetition(wanted) or self._operation(wanted, depth)
        self._known.setdefault(self.types[name], []).append(name)
        return self.converted(name, wanted)

    def converted(self, name: str, wanted: LowLevelType) -> str:
        lanes = self.types[name].lanes
        if lanes and lanes != wanted.lanes:
            name, lanes = self.lane(name, self.dice.below(lanes)), None
        name = self.resized(name, wanted.number, self.dice.pick(("G_ZEXT", "G_SEXT")))
        if wanted.lanes and not lanes:
            choices = name, self._leaf(wanted.element), self._leaf(wanted.element)
            return self.vector([name, *(self.dice.pick(choices) for _ in range(wanted.lanes - 1))])
        return name

    def _leaf(self, wanted: LowLevelType) -> str:
        dice, known = self.dice, self._known.get(wanted)
        if known and dice.one_in(5):
            return dice.pick(known)
        if dice.one_in(3):
            name = self.number(wanted, arithmetic.constant(dice, wanted.number))
            self._known.setdefault(wanted, []).append(name)
            return name
        argument = dice.pick(self.arguments)
        if (argument, wanted) not in self._variables:
            self._variables[argument, wanted] = self._variable(argument, wanted)
        return self._variables[argument, wanted]

    def _variable(self, argument: str, wanted: LowLevelType) -> str:
        """A value that depends on an argument in all of its bits."""
        if wanted.lanes or wanted.number <= self.types[argument].number:
            return self.converted(argument, wanted)
        high = self.resized(self.dice.pick(self.arguments), wanted.number)
        amount = self.number(wanted, self.types[argument].number)
        high = self.define(wanted, f"G_SHL {high}, {amount}")
        return self.define(wanted, f"G_OR {high}, {self.resized(argument, wanted.number)}")

    def _repetition(self, wanted: LowLevelType) -> str | None:
        """Now and then, an earlier operation once more, with other flags."""
        earlier = [name for name in self._known.get(wanted, ()) if name in self._operations]
        if not (earlier and self._has_flags and self.dice.one_in(6)):
            return None
        opcode, operands = self._operations[self.dice.pick(earlier)]
        return self.define(wanted, f"{self._flags(opcode)}{opcode} {operands}")

    def _flags(self, opcode: str) -> str:
        flags = arithmetic.poison_flags(opcode, self.instruction_set.facts.dialect)
        return "".join(f"{flag} " for flag in flags if self._has_flags and self.dice.one_in(3))

    def _operation(self, wanted: LowLevelType, depth: int) -> str:
        dice, facts = self.dice, self.instruction_set.facts
        is_condition = wanted.number == 1 and self._width > 1
        name = dice.pick(arithmetic.CONDITIONS if is_condition else self._opcodes)
        opcode = self.instruction_set.tables.generic_opcodes[name]
        width = self._width if name == "G_ICMP" else wanted.number
        widths = _widths_near(width, self.word.number) if _has_two_widths(name) else (width,)
        lanes = (wanted.lanes or dice.pick((2, 4)),) if "VEC" in name else (wanted.lanes,)
        if not _can_draw(opcode, facts, widths, lanes):
            return self._leaf(wanted)
        operands = draw(opcode, facts, dice.pick, widths=widths, lanes=lanes) or []
        operands = [self._as_integer(op) if isinstance(op, LowLevelType) else op for op in operands]
        types = [each for each in operands if isinstance(each, LowLevelType)]
        count, sources = count_results(opcode, len(operands)), []
        for at, operand in enumerate(operands[count:], count + 1):
            if not isinstance(operand, LowLevelType):
                assert not isinstance(operand, type)
                sources.append(format_operand(operand))
            elif at == len(operands) and name in arithmetic.SHIFTS:
                sources.append(self._below(operand, types[0].number, depth))
            elif at == len(operands) and name.endswith("_VECTOR_ELT"):
                sources.append(self._below(operand, lanes[0] or 1, depth))
            else:
                # The first operand tends to be the deeper one, as in canonical code.
                is_deep = not dice.one_in(5) if at == count + 1 else dice.one_in(3)
                is_deep = is_deep or operand.number == 1
                sources.append(self.value(operand, depth - 1 if is_deep else 0))
        if not types:
            return self._leaf(wanted)
        results = self.emit(f"{self._flags(name)}{name} {', '.join(sources)}", *types[:count])
        if count == 1:
            self._operations[results[0]] = name, ", ".join(sources)
        return dice.pick(results)

    def _as_integer(self, low_level_type: LowLevelType) -> LowLevelType:
        return replace(low_level_type, kind=self.word.kind)

    def _below(self, wanted: LowLevelType, limit: int, depth: int) -> str:
        """A shift amount or an index that is in range."""
        if not self.dice.one_in(4):
            return self.number(
                wanted, self.dice.pick((self.dice.below(limit), limit - 1, 1 % limit))
            )
        value = self.value(wanted, self.dice.below(depth))
        mask = self.number(wanted, (1 << limit.bit_length() - 1) - 1)
        return self.define(wanted, f"G_AND {value}, {mask}")

    def _through_memory(self, name: str) -> str:
        """Store a value on the stack, and load some of its bytes."""
        dice, stored = self.dice, self.types[name]
        size = dice.between(1, stored.number // 8)
        offset = dice.between(0, stored.number // 8 - size)
        pointer = LowLevelType("p", self.instruction_set.facts.stack_space)
        address = self.define(pointer, "G_FRAME_INDEX %stack.0")
        self.emit(f"G_STORE {name}, {address} :: (store ({stored}), align 16)")
        if offset:
            step = self.integer(self.instruction_set.facts.offset_size(pointer.number))
            address = self.define(pointer, f"G_PTR_ADD {address}, {self.number(step, offset)}")
        loaded = self.integer(8 * size)
        opcode = "G_LOAD" if loaded == stored else dice.pick(("G_LOAD", "G_ZEXTLOAD", "G_SEXTLOAD"))
        text = f"{opcode} {address} :: (load ({loaded}), align {offset & -offset or 16})"
        self.uses_stack = True
        return self.define(loaded if opcode == "G_LOAD" else stored, text)


def _has_two_widths(opcode: str) -> bool:
    return opcode in ("G_ZEXT", "G_SEXT", "G_TRUNC", "G_SCMP", "G_UCMP")


def _widths_near(width: int, word: int) -> tuple[int, ...]:
    return width, width, max(width // 2, 1), 8, word


@cache
def _can_draw(
    opcode: Opcode, facts: TypeFacts, widths: tuple[int, ...], lanes: tuple[int | None, ...]
) -> bool:
    """Whether any such types fit the opcode. A draw that fails is slow, so it is tried once."""
    return draw(opcode, facts, Random(0).choice, widths=widths, lanes=lanes) is not None
