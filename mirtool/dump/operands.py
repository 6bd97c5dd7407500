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
from mirtool.target import Subtarget, Target

_ASM_FLAGS = "sideeffect alignstack inteldialect mayload maystore isconvergent unwind"
_ASM_KINDS = ("", "reguse", "regdef", "regdef-ec", "clobber", "imm", "mem", "func")
_MEMORY_CONSTRAINTS = "? es i k m o v A Q R S T Um Un Uq Us Ut Uv Uy X Z ZB ZC Zy p ZQ ZR ZS ZT"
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
    """A dump shows the first registers of a mask, and counts the others."""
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
            words = operand.comment.split()
            value = sum(1 << bit for bit, word in enumerate(_ASM_FLAGS.split()) if word in words)
        else:
            group = operands[index + 1 : end]
            if end == len(operands):  # The instruction's own implicit operands follow the last.
                group[1:] = (x for x in group[1:] if not (isinstance(x, Register) and x.implicit))
            try:
                value = _group_flags(operand.comment, subtarget, losses) | len(group) << 3
            except (KeyError, ValueError):
                raise MirtoolError(
                    f"line {instruction.line}: '{operand.comment}' is not an operand of inline "
                    "assembly in this LLVM and target"
                ) from None
        operands[index], end = replace(operand, value=value), index


def _group_flags(text: str, subtarget: Subtarget | None, losses: set[Loss]) -> int:
    if not (found := _ASM_GROUP.fullmatch(text)):
        raise ValueError
    kind, constraint, tied_to, foldable = found.groups()
    data = 0
    if tied_to:
        data = 1 << 15 | int(tied_to)
    elif constraint and kind in ("mem", "func"):
        data = _MEMORY_CONSTRAINTS.split().index(constraint)
    elif constraint and subtarget:
        data = subtarget.classes[constraint.lower()].number + 1
    elif constraint:
        losses.add(Loss.ASM_CLASSES)
    return _ASM_KINDS.index(kind) | data << 16 | bool(foldable) << 30
