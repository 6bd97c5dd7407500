"""RISC-V's own rules."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from mirtool.backends.base import family_of, subtarget_of
from mirtool.backends.ranges import check_range, unsigned
from mirtool.model import NO_REGISTER, Register
from mirtool.rulekit import repairs
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.instruction import InstructionContext
from mirtool.rulekit.rule import instruction_rule
from mirtool.target import Opcode, OperandKind, Target

_RELOCATABLE = ("ADDI", "LUI", "AUIPC", "QC_E_LI")
"""The last operand of each has a type that may also be a symbol."""
_TILE_PSEUDOS = re.compile("PseudoSF_(VSETT|MM_|VTZERO|V[LS]TE|VTMV)")
_DYNAMIC_ROUNDING = 7


class _VectorOperands(NamedTuple):
    """Where a vector pseudo has the operands that follow its sources."""

    rounding: int | None
    length: int | None
    width: int | None
    policy: int | None
    rounds_fixed_point: bool


@lru_cache(maxsize=8)
def _first_vector_bit(target: Target) -> int:
    """Where `ts_flags` says that a pseudo has a width, a length and a policy. That moves
    between versions, so it is found from pseudos that have all, one and two of them."""
    names = ("PseudoVADD_VV_M1", "PseudoVMV_X_S", "PseudoVMV_S_X")
    if not all(name in target.opcodes for name in names):
        return 12
    flags = [target.opcodes[name].ts_flags for name in names]
    return next((n for n in range(8, 20) if [each >> n & 7 for each in flags] == [7, 1, 3]), 12)


def _vector_operands(context: InstructionContext) -> _VectorOperands:
    bits = context.description.ts_flags >> _first_vector_bit(family_of(context).target)
    has_width, has_length, has_policy = bits & 1, bits & 2, bits & 4
    last = len(context.description.operands) - 1
    width = last - bool(has_policy)
    return _VectorOperands(
        width - 2 if bits & 1 << 6 else None,
        width - 1 if has_length else None,
        width if has_width else None,
        last if has_policy else None,
        bool(bits & 1 << 7),
    )


def _has_own_operands(opcode: Opcode) -> bool:
    return any(operand.kind is OperandKind.TARGET for operand in opcode.operands)


def _is_vector_pseudo(opcode: Opcode) -> bool:
    """Those for matrix tiles have further operands after the usual ones, and are left out."""
    name = opcode.name
    return name.startswith("Pseudo") and "V" in name and not _TILE_PSEUDOS.match(name)


@instruction_rule(when=_has_own_operands, target="RISCV")
def riscv_immediate(context: InstructionContext) -> Iterator[Finding]:
    """An immediate is no register, and fits its encoding.

    Bad (-mtriple=riscv64):
        $x10 = ADDI $x11, 2048
    Good:
        $x10 = ADDI $x11, 2047
    """
    subtarget, vector = subtarget_of(context), _vector_operands(context)
    for index, declared in enumerate(context.description.operands):
        if declared.kind is not OperandKind.TARGET or declared.register_class:
            continue
        if _is_wrong_kind(context, index):
            message = f"operand {index} of {context.opcode} is a number"
            yield context.finding(f"{message}, not {context.name(index)}", index)
        elif index == vector.rounding and vector.rounds_fixed_point:
            if context.dialect.has("RISC-V checks fixed-point rounding modes"):
                yield from check_range(context, index, "the rounding mode", unsigned(2))
        elif ranges := subtarget.immediate_ranges(declared):
            yield from check_range(context, index, f"operand {index}", *ranges)


def _is_wrong_kind(context: InstructionContext, index: int) -> bool:
    """Whether it is a register, or a symbol where no relocation fits."""
    opcodes = family_of(context).target.opcodes
    if context.register(index):
        return context.dialect.has("RISC-V refuses a register as an immediate")
    if context.immediate(index) is not None or not context.dialect.has("RISC-V checks symbols"):
        return False
    relocatable = (opcodes[name].operands[-1].raw_type for name in _RELOCATABLE if name in opcodes)
    declared = context.description.operands[index]
    is_checked = subtarget_of(context).immediate_ranges(declared) is not None
    return is_checked and declared.raw_type not in relocatable


@instruction_rule(when=_is_vector_pseudo, target="RISCV")
def riscv_vector_operand(context: InstructionContext) -> Iterator[Finding]:
    """A vector pseudo ends with its length, the logarithm of its element width, and often a
    policy. The length is a virtual register, or a number: from LLVM 22, one up to 31, or -1 for
    the most. After register allocation it is `$noreg`; llc crashes on a physical register.

    Bad (-mtriple=riscv64 -mattr=+v):
        %1:vr = PseudoVMV_V_I_M1 $noreg, 0, $x10, 5, 0
    Good:
        %0:gprnox0 = COPY $x10
        %1:vr = PseudoVMV_V_I_M1 $noreg, 0, %0, 5, 0
    """
    vector = _vector_operands(context)
    if vector.length is not None and not _is_length(context, vector.length):
        message = f"the length of {context.opcode} is a number, a virtual GPR or $noreg"
        yield context.finding(f"{message}, not {context.name(vector.length)}", vector.length)
    elif vector.length is not None and context.dialect.has("RISC-V checks vector lengths"):
        yield from check_range(context, vector.length, "the length", range(-1, 32))
    widest = 10 if context.dialect.has("RISC-V allows elements of 1024 bits") else 6
    numbers = {
        "the width": (vector.width, [range(1), range(3, widest + 1)]),
        "the policy": (vector.policy, [range(4)]),
    }
    for what, (index, ranges) in numbers.items():
        if index is None:
            continue
        if context.immediate(index) is None:
            message = f"{what} of {context.opcode} is a number, not {context.name(index)}"
            yield context.finding(message, index)
        yield from check_range(context, index, what, *ranges)


def _is_length(context: InstructionContext, index: int) -> bool:
    if not isinstance(context.operands[index], Register):
        return context.immediate(index) is not None
    if context.name(index)[0] == "$":
        return context.name(index) == NO_REGISTER
    register_class = context.register_class(index)
    general = family_of(context).classes["gpr"]
    return register_class is None or general.has_subclass(register_class)


@instruction_rule(when=_is_vector_pseudo, target="RISCV", needs="RISC-V checks that $frm is read")
def riscv_unread_frm(context: InstructionContext) -> Iterator[Finding]:
    """A vector pseudo whose rounding mode is 7, the dynamic one, reads `$frm`.

    Bad (-mtriple=riscv64 -mattr=+v):
        $v8 = PseudoVFADD_VV_M1_E32 $v8, $v9, $v10, 7, 4, 5, 0
    Good:
        $v8 = PseudoVFADD_VV_M1_E32 $v8, $v9, $v10, 7, 4, 5, 0, implicit $frm
    """
    vector = _vector_operands(context)
    if vector.rounding is None or vector.rounds_fixed_point:
        return
    if context.immediate(vector.rounding) == _DYNAMIC_ROUNDING:
        if all(use.name != "$frm" for use in context.instruction.uses):
            message = f"with the dynamic rounding mode, {context.opcode} needs 'implicit $frm'"
            repair = repairs.add_operands(context.instruction, "implicit $frm")
            yield context.finding(message, vector.rounding)._replace(repair=repair)
