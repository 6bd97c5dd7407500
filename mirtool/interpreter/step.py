"""The instruction that a meaning carries out, and the decorators that register meanings."""

from collections import defaultdict
from collections.abc import Callable
from typing import TypeVar

from mirtool.interpreter.domain.terms import FALSE, Term, any_of
from mirtool.interpreter.machine import Machine
from mirtool.interpreter.values import Shape, Unsupported, Value, Word
from mirtool.model import Immediate, Register

T = TypeVar("T")
Meaning = Callable[["Step"], None]
LaneFunction = TypeVar("LaneFunction", bound=Callable[..., Term | tuple[Term, ...]])

MEANINGS: defaultdict[str | None, dict[str, Meaning]] = defaultdict(dict)
"""The meanings by target and opcode. The opcodes that all targets share stand under None."""


class Step:
    """The machine's current instruction. Operands are numbered as LLVM does, results first."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.program = machine.program
        self.instruction = instruction = machine.instruction
        self.opcode = instruction.opcode
        explicit = [op for op in instruction.operands if type(op) is Register and not op.implicit]
        self.results = [register for register in explicit if register.is_def]
        self.sources = [register for register in explicit if not register.is_def]
        self.poison = FALSE
        """Whether the lane that is being computed is poison."""

    def operand(self, index: int, kind: type[T]) -> T:
        operands = self.instruction.operands
        operand = operands[index] if index < len(operands) else None
        if not isinstance(operand, kind):
            raise Unsupported(f"operand {index} of {self.opcode} is not of the usual kind")
        return operand

    def immediate(self, index: int) -> int:
        return self.operand(index, Immediate).value

    def shape(self, index: int = 0) -> Shape:
        return self.machine.shape(self.operand(index, Register))

    @property
    def width(self) -> int:
        """The number of bits in a lane of the first result."""
        return self.shape().width

    def read(self, index: int) -> Value:
        return self.machine.read(self.operand(index, Register))

    def word(self, index: int) -> Word:
        """An operand as one word, with its first lane lowest."""
        return Word.join(self.read(index))

    def defined(self, index: int, role: str) -> Term:
        """Read an operand that must not be poison. `role` names it in the message."""
        word = self.word(index)
        self.machine.undefined_if(word.is_poison, f"its {role} is poison")
        return word.bits

    def write(self, value: Value | Word, index: int = 0) -> None:
        """Give a result its lanes, or one word that is to be split into them."""
        register = self.operand(index, Register)
        shape = self.machine.shape(register)
        lanes = value.split(shape.width) if isinstance(value, Word) else value
        if (len(lanes), lanes[0].width) != shape[:2]:
            raise Unsupported(f"the types of this {self.opcode} do not fit each other")
        self.machine.write(register, lanes)

    def has(self, flag: str) -> bool:
        return flag in self.instruction.flags

    def poison_if(self, condition: Term) -> None:
        self.poison |= condition

    def any_extend(self, word: Word, width: int, likely: Term | None = None) -> Word:
        """Truncate a word, or extend it with undefined bits.

        `likely` is a wider value whose high bits an optimizer would probably put there.
        """
        added = width - word.width
        if added <= 0:
            return word.slice(0, width)
        guess = likely.resize(width).slice(word.width, added) if likely else None
        return Word.join((word, Word.of(self.machine.choose(added, origin=word.bits, guess=guess))))

    def boolean(self, condition: Term, index: int = 0) -> Term:
        """A truth value as the target writes it in a lane of that result."""
        shape = self.shape(index)
        true = self.program.true_value(shape, is_float=self.opcode == "G_FCMP")
        if true is None:
            self.machine.run.why_inexact = f"the tables do not say what true is as {shape.type}"
            return self.any_extend(Word.of(condition), shape.width).bits
        return condition.resize(shape.width, signed=true < 0)

    def truth(self, lane: Word, shape: Shape) -> tuple[Term, Term]:
        """Whether a lane of a condition is true, and whether it is poison."""
        true = self.program.true_value(shape)
        holds = lane.bits.slice(0, 1) if true is None else lane.bits.ne(0)
        if shape.lanes == 1 or true is None:
            return holds, lane.is_poison
        # A target may use a vector of conditions as a mask, so a lane must be false or true.
        return holds, lane.is_poison | holds & lane.bits.ne(true)


def meaning(*opcodes: str, target: str | None = None) -> Callable[[Meaning], Meaning]:
    """Register a function that carries out a `Step` as the meaning of these opcodes."""

    def enter(function: Meaning) -> Meaning:
        MEANINGS[target].update(dict.fromkeys(opcodes, function))
        return function

    return enter


def lanewise(*opcodes: str, target: str | None = None) -> Callable[[LaneFunction], LaneFunction]:
    """Register a meaning that takes one lane of each source, and gives one lane of each result."""

    def enter(function: LaneFunction) -> LaneFunction:
        meaning(*opcodes, target=target)(lambda step: map_lanes(step, function))
        return function

    return enter


def map_lanes(step: Step, function: Callable[..., Term | tuple[Term, ...]]) -> None:
    """Compute each lane by itself. It is poison if one of its operands is."""
    count = step.shape().lanes
    sources = [step.machine.read(register) for register in step.sources]
    rows = []
    for lane in range(count):
        words = [value[lane if len(value) > 1 else 0] for value in sources]
        step.poison = any_of(word.is_poison for word in words)
        computed = function(step, *(word.bits for word in words))
        terms = computed if isinstance(computed, tuple) else (computed,)
        rows.append([Word.of(term, step.poison) for term in terms])
    for index, lanes in enumerate(zip(*rows, strict=True)):
        step.write(list(lanes), index)
