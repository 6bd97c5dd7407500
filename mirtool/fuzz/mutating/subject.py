"""A function that is about to be mutated, and the choice of a place in it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from mirtool.fuzz.dice import Dice
from mirtool.model import Block, Function, Instruction, Operand, Register
from mirtool.target import Subtarget

T = TypeVar("T")


class NoPlace(Exception):
    """The function has nothing that the edit could change."""


class OperandRef(NamedTuple):
    """An instruction, and the index of one of its operands."""

    instruction: Instruction
    at: int

    @property
    def operand(self) -> Operand:
        return self.instruction.operands[self.at]

    def put(self, operand: Operand) -> None:
        self.instruction.operands[self.at] = operand


class Subject:
    """The function to mutate. Each choice raises `NoPlace` if there is nothing to choose from."""

    def __init__(self, function: Function, subtarget: Subtarget, dice: Dice) -> None:
        self.function = function
        self.subtarget = subtarget
        self.dice = dice

    def pick(self, options: Sequence[T]) -> T:
        if not options:
            raise NoPlace
        return self.dice.pick(options)

    def flags(self, instruction: Instruction) -> int:
        description = self.subtarget.opcodes.get(instruction.opcode)
        return description.flags if description else 0

    def instruction(self, fits: Callable[[Instruction], object] = bool) -> Instruction:
        return self.pick([each for each in self.function.instructions() if fits(each)])

    def block(self, fits: Callable[[Block], object]) -> Block:
        return self.pick([each for each in self.function.blocks if fits(each)])

    def operand(self, fits: Callable[[Operand], object] = bool) -> OperandRef:
        return self.pick(
            [
                OperandRef(instruction, at)
                for instruction in self.function.instructions()
                for at, operand in enumerate(instruction.operands)
                if fits(operand)
            ]
        )

    def register(self, fits: Callable[[Register], object] = bool) -> tuple[OperandRef, Register]:
        place = self.operand(lambda operand: isinstance(operand, Register) and fits(operand))
        assert isinstance(place.operand, Register)
        return place, place.operand
