"""The edits that change what a generic function computes, and leave it valid."""

from collections.abc import Callable
from dataclasses import replace

from mirtool import model
from mirtool.fuzz.generating.arithmetic import FAMILIES, constant, poison_flags
from mirtool.fuzz.mutating.subject import Subject
from mirtool.generic import SIGNATURES
from mirtool.model.body import INSTRUCTION_FLAGS
from mirtool.syntax.keywords import INTEGER_PREDICATES


def _change_constant(subject: Subject) -> None:
    instruction = subject.instruction(lambda each: each.opcode == "G_CONSTANT")
    old = subject.pick([op for op in instruction.operands if isinstance(op, model.TypedImmediate)])
    instruction.operands[1] = replace(old, value=constant(subject.dice, old.bits))


def _flip_poison_flag(subject: Subject) -> None:
    instruction = subject.instruction(lambda each: poison_flags(each.opcode))
    flags = {*instruction.flags} ^ {subject.pick(poison_flags(instruction.opcode))}
    instruction.flags = tuple(flag for flag in INSTRUCTION_FLAGS if flag in flags)


def _change_operation(subject: Subject) -> None:
    """Take another opcode of the same family and signature."""
    family = [name for name in subject.pick(FAMILIES) if name in subject.subtarget.opcodes]
    instruction = subject.instruction(lambda each: each.opcode in family)
    old = instruction.opcode
    alike = [name for name in family if name != old and SIGNATURES[name] is SIGNATURES[old]]
    instruction.opcode, instruction.flags = subject.pick(alike), ()


def _change_predicate(subject: Subject) -> None:
    instruction = subject.instruction(lambda each: each.opcode == "G_ICMP")
    old = subject.pick([op for op in instruction.operands if isinstance(op, model.Predicate)])
    instruction.operands[1] = replace(old, name=subject.pick(INTEGER_PREDICATES))


def _commute(subject: Subject) -> None:
    """Swap the last two operands, where the opcode gives them one type."""

    def commutes(instruction: model.Instruction) -> bool:
        opcode = subject.subtarget.opcodes.get(instruction.opcode)
        types = [each.type_index for each in opcode.operands[opcode.num_defs :]] if opcode else []
        return len(types) > 1 and types[-1] is not None and types[-1] == types[-2]

    operands = subject.instruction(commutes).operands
    operands[-2:] = operands[-1], operands[-2]


RECOMPUTING: tuple[Callable[[Subject], None], ...] = (
    *(_change_constant, _change_constant, _flip_poison_flag, _change_operation),
    *(_change_predicate, _commute),
)
