"""Finishing the operands that only the target's tables can put as MIR does."""

import re
from dataclasses import replace
from functools import lru_cache

from mirtool.diagnostics import MirtoolError
from mirtool.dump.losses import Loss
from mirtool.model import (
    CustomRegisterMask,
    Function,
    Immediate,
    Instruction,
    MetadataRef,
    Operand,
    Register,
    RegisterMask,
)
from mirtool.syntax.asm_flags import MEMORY_CONSTRAINTS, flags_word, group_word
from mirtool.target import Subtarget, Target

_ASM_GROUP = re.compile(r"([a-z-]+)(?::(\S+))?(?: tiedto:\$(\d+))?( foldable)?")


def finish_operands(function: Function, subtarget: Subtarget | None, losses: set[Loss]) -> None:
    """Name register masks, encode inline assembly, and drop what MIR leaves to be inferred."""
    defined = {each.name for instruction in function.instructions() for each in instruction.defs}
    for instruction in function.instructions():
        if instruction.opcode.startswith("INLINEASM"):
            _encode_inline_asm(instruction, subtarget, losses)
        is_implied = _has_only_declared_ties(instruction, subtarget)
        for index, operand in enumerate(instruction.operands):
            if isinstance(operand, CustomRegisterMask) and operand.comment:
                operand = _name_mask(operand, subtarget.target if subtarget else None, losses)
            elif isinstance(operand, Register) and not operand.is_def:
                if operand.register_class and operand.name in defined:
                    operand = replace(operand, register_class=None)
                if operand.tied_def is not None and is_implied:
                    operand = replace(operand, tied_def=None)
            instruction.operands[index] = operand


def _has_only_declared_ties(instruction: Instruction, subtarget: Subtarget | None) -> bool:
    opcode = subtarget.opcodes.get(instruction.opcode) if subtarget else None
    if opcode is None:
        return False
    declared = [info.tied_to for info in opcode.operands]
    return all(
        [operand.tied_def] == declared[index : index + 1]
        for index, operand in enumerate(instruction.operands)
        if isinstance(operand, Register) and operand.tied_def is not None
    )


def _name_mask(mask: CustomRegisterMask, target: Target | None, losses: set[Loss]) -> Operand:
    """Find the target's mask that fits. A dump shows its first registers, and counts the others."""
    hidden = int(mask.comment or 0)
    names = _fitting_masks(target, mask.registers, hidden) if target else []
    if target is None or not names:
        losses.update([Loss.SHORT_MASK] if hidden else [])
        return replace(mask, comment=None)
    if len({target.register_masks[name].preserved for name in names}) > 1:
        losses.add(Loss.SIMILAR_MASKS)
    return RegisterMask(names[0])


@lru_cache(maxsize=64)
def _fitting_masks(target: Target, shown: tuple[str, ...], hidden: int) -> list[str]:
    first = [name[1:] for name in shown]
    return [
        name
        for name, mask in target.register_masks.items()
        if len(mask.preserved) == len(first) + hidden
        and mask.preserved.issuperset(first)
        and [each for each in target.registers if each in mask.preserved][: len(first)] == first
    ]


def _encode_inline_asm(
    instruction: Instruction, subtarget: Subtarget | None, losses: set[Loss]
) -> None:
    """Give each immediate the value that its comment describes. All versions read numbers."""
    operands = instruction.operands
    operands[:] = (each for each in list(operands) if not isinstance(each, MetadataRef))
    end = len(operands)
    for index, operand in reversed(list(enumerate(operands))):
        if not (isinstance(operand, Immediate) and operand.comment):
            continue
        if index == 1:
            value = flags_word(operand.comment.split())
        else:
            group = operands[index + 1 : end]
            if end == len(operands):  # The instruction's own implicit operands follow the last.
                group[1:] = (x for x in group[1:] if not (isinstance(x, Register) and x.implicit))
            try:
                value = _group_word(operand.comment, len(group), subtarget, losses)
            except (KeyError, ValueError):
                raise MirtoolError(
                    f"line {instruction.line}: '{operand.comment}' is not an operand of inline "
                    "assembly in this LLVM and target"
                ) from None
        operands[index], end = replace(operand, value=value), index


def _group_word(text: str, size: int, subtarget: Subtarget | None, losses: set[Loss]) -> int:
    if not (found := _ASM_GROUP.fullmatch(text)):
        raise ValueError
    role, constraint, tied_to, foldable = found.groups()
    if tied_to:
        return group_word(role, size, tied_to=int(tied_to), foldable=bool(foldable))
    number = None
    if role in ("mem", "func"):
        number = MEMORY_CONSTRAINTS.index(constraint) if constraint not in (None, "?") else None
    elif constraint and subtarget:
        number = subtarget.classes[constraint.lower()].number
    elif constraint:
        losses.add(Loss.ASM_CLASSES)
    return group_word(role, size, constraint=number, foldable=bool(foldable))
