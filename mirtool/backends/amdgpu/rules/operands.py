"""AMDGPU's rules about single operands: their kind, register file and alignment."""

import re
from collections.abc import Iterator

from mirtool.backends.amdgpu.isa import Encoding, File, files_of, processor
from mirtool.backends.amdgpu.operands import files, is_inline_constant, operand_types
from mirtool.backends.base import family_of, subtarget_of
from mirtool.diagnostics import Severity
from mirtool.model import (
    FixedStackRef,
    FloatImmediate,
    Immediate,
    Mnemonic,
    Register,
    StackRef,
    SubRegisterIndex,
)
from mirtool.rulekit import repairs
from mirtool.rulekit.context import FunctionContext
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.instruction import InstructionContext
from mirtool.rulekit.rule import function_rule, instruction_rule
from mirtool.target import Opcode, OpcodeFlag, OperandInfo, OperandKind, Subtarget

_NUMBERS = (Immediate, Mnemonic, SubRegisterIndex)
_FRAME_INDICES = (StackRef, FixedStackRef)
_INLINE = "an inline constant (-16 to 64, or the bits of 0.5, 1, 2, 4 or their negatives)"
_IGNORE_EXEC = (
    "V_READLANE_B32",
    "V_WRITELANE_B32",
    "SI_RESTORE_S32_FROM_VGPR",
    "SI_SPILL_S32_TO_VGPR",
)


def _is_own(opcode: Opcode) -> bool:
    """Whether it is a machine opcode, and not one that all targets share."""
    return bool(opcode.ts_flags)


def _is_modifiers(operand: OperandInfo) -> bool:
    return bool(operand.name and operand.name.endswith("_modifiers"))


@instruction_rule(when=_is_own, target="AMDGPU")
def amdgpu_operand_kind(context: InstructionContext) -> Iterator[Finding]:
    """A constant is an integer: a floating-point one is given by its bits. Some operands take
    only the inline constants, which need no extra word in the encoding.

    Bad (-mtriple=amdgcn -mcpu=gfx900):
        $vgpr0 = V_MOV_B32_e32 float 1.0, implicit $exec
    Good:
        $vgpr0 = V_MOV_B32_e32 1065353216, implicit $exec
    """
    types = operand_types(family_of(context).target)
    for index, declared in enumerate(context.description.operands):
        operand = context.operands[index]
        if declared.kind is OperandKind.IMMEDIATE:
            takes = "literal"
        else:
            kind = types.get(declared.raw_type)
            is_checked = kind and (kind.needs is None or context.dialect.has(kind.needs))
            takes = kind.takes if kind and is_checked else "anything"
        if type(operand) is FloatImmediate:
            wanted = "the bits of a floating-point number as an integer"
        elif _is_modifiers(declared) and not isinstance(operand, _NUMBERS):
            if not context.dialect.has("AMDGPU checks source modifiers"):
                continue
            wanted = "a number"
        elif takes == "literal" and not isinstance(operand, _NUMBERS + _FRAME_INDICES):
            wanted = "a number"
        elif takes == "inline" and not (
            type(operand) is Register or is_inline_constant(context, index)
        ):
            wanted = f"a register or {_INLINE}"
        elif takes == "constant" and not is_inline_constant(context, index):
            wanted = _INLINE
        else:
            continue
        message = f"{declared.name or f'operand {index}'} of {context.opcode} takes {wanted}"
        yield context.finding(f"{message}, not {context.name(index)}", index)
        return


def _needs_alignment(subtarget: Subtarget) -> bool:
    return subtarget.has("gfx90a-insts") or subtarget.has("gfx1250-insts")


def _is_aligned(context: InstructionContext, index: int, *, even_if_single: bool) -> bool:
    """Whether a vector register is sure to start at an even number."""
    family, register = family_of(context), context.register(index)
    if register is None:
        return True
    if register.name[0] == "$":
        if not register.name.startswith(("$vgpr", "$agpr")):
            return True
        is_even = register.name.partition("_")[0][-1] in "02468"
        return is_even or not (even_if_single or register.name.count("gpr") > 1)
    whole = context.register_class(index)
    if whole is None or files_of(whole) & File.SGPR:
        return True
    part = family.subreg_indices[register.subreg] if register.subreg else None
    if not even_if_single and ((part and part.size) or whole.size) <= 32:
        return True
    aligned = family.classes.get(f"av_{whole.size}_align2")
    return bool(aligned and aligned.has_subclass(whole)) and not (part and (part.offset or 0) & 32)


def _single_aligned_operand(opcode: Opcode) -> int | None:
    """An operand that has to be even although it may be one register."""
    if opcode.name in ("DS_GWS_INIT", "DS_GWS_SEMA_BR", "DS_GWS_BARRIER"):
        return opcode.operand_index("data0")
    return opcode.operand_index("vaddr") if opcode.ts_flags & Encoding.MIMG else None


def _checks_alignment(opcode: Opcode) -> bool:
    """Spills and 64-bit moves are split later. Where they must be aligned, their classes say so."""
    is_move = re.fullmatch(r"A?V_MOV_B64(_IMM)?_PSEUDO", opcode.name)
    return _is_own(opcode) and not (is_move or opcode.ts_flags & Encoding.SPILL)


@instruction_rule(when=_checks_alignment, target="AMDGPU")
def amdgpu_unaligned_register(context: InstructionContext) -> Iterator[Finding]:
    """On gfx90a, gfx94x, gfx950 and gfx125x, a tuple of vector registers starts at an even one. So
    a virtual register needs a class in `_align2`. The data of DS_GWS_INIT and its like, and an
    image's address, are even although they may be one register.

    Bad (-mtriple=amdgcn -mcpu=gfx90a -llvm=21):
        DS_GWS_INIT $vgpr1, 0, implicit $m0, implicit $exec
    Good:
        DS_GWS_INIT $vgpr2, 0, implicit $m0, implicit $exec
    """
    types = operand_types(family_of(context).target)
    single = _single_aligned_operand(context.description)
    for index, declared in enumerate(context.description.operands):
        kind = types.get(declared.raw_type)
        is_checked = declared.kind is OperandKind.REGISTER or (kind and kind.checks_alignment)
        if is_checked and not _is_aligned(context, index, even_if_single=index == single):
            if not _needs_alignment(subtarget := subtarget_of(context)):
                return
            name = context.name(index)
            advice = "" if name[0] == "$" else "; use an even part of a class in '_align2'"
            message = f"on {processor(subtarget)}, {name} must start at an even register here"
            yield context.finding(message + advice, index)
            return


@instruction_rule("COPY", target="AMDGPU", needs="AMDGPU refuses copies to scalars")
def amdgpu_copy_to_scalar(context: InstructionContext) -> Iterator[Finding]:
    """A vector register holds a value for each lane, and so cannot be copied to a scalar one. In
    SSA form such a copy may still stand, since a later pass removes it.

    Bad (-mtriple=amdgcn):
        isSSA: false
        body: |
          bb.0:
            $sgpr0 = COPY $vgpr0
    Good:
        isSSA: false
        body: |
          bb.0:
            $sgpr0 = V_READFIRSTLANE_B32 $vgpr0, implicit $exec
    """
    if context.is_ssa:
        return
    if files(context, 1) in (File.VGPR, File.AGPR) and files(context, 0) == File.SGPR:
        message = f"the vector {context.name(1)} cannot be copied to the scalar {context.name(0)}"
        yield context.finding(f"{message}; use V_READFIRSTLANE_B32", 1)


def may_lack_exec(opcode: Opcode) -> bool:
    """Whether it works on lanes, and the parser does not ask for `$exec` already."""
    if "exec" in opcode.implicit_uses and not opcode.flags & (
        OpcodeFlag.VARIADIC | OpcodeFlag.CALL
    ):
        return False
    if opcode.ts_flags & Encoding.VALU:
        return opcode.name not in _IGNORE_EXEC
    is_scalar = opcode.ts_flags & (Encoding.SALU | Encoding.SMRD)
    return not (is_scalar or opcode.flags & OpcodeFlag.PRE_ISEL or opcode.name in ("COPY", "PHI"))


@instruction_rule(when=may_lack_exec, target="AMDGPU")
def amdgpu_unread_exec(context: InstructionContext) -> Iterator[Finding]:
    """Every instruction that is not scalar reads the mask of active lanes. `check --fix` adds it.

    Bad (-mtriple=amdgcn -mcpu=gfx1010):
        $vgpr0, $vgpr1 = V_SWAPREL_B32 $vgpr1, $vgpr0, implicit $m0
    Good:
        $vgpr0, $vgpr1 = V_SWAPREL_B32 $vgpr1, $vgpr0, implicit $m0, implicit $exec
    """
    if context.opcode in context.tables.generic_opcodes:
        return
    if not any(use.implicit and use.name == "$exec" for use in context.instruction.uses):
        repair = repairs.add_operands(context.instruction, "implicit $exec")
        yield Finding(
            f"{context.opcode} needs 'implicit $exec'", context.instruction, repair=repair
        )


@instruction_rule("G_AMDGPU_WAVE_ADDRESS", target="AMDGPU")
def amdgpu_wave_address(context: InstructionContext) -> Iterator[Finding]:
    """G_AMDGPU_WAVE_ADDRESS takes a physical register, such as the stack pointer.

    Bad (-mtriple=amdgcn):
        %0:_(p5) = COPY $sgpr32
        %1:_(p5) = G_AMDGPU_WAVE_ADDRESS %0
    Good:
        %1:_(p5) = G_AMDGPU_WAVE_ADDRESS $sgpr32
    """
    if not context.name(1).startswith("$"):
        yield context.finding(f"{context.opcode} takes a physical SGPR, not {context.name(1)}", 1)


def _has_modifiers(opcode: Opcode) -> bool:
    return opcode.operand_index("src0_modifiers") is not None


@instruction_rule(when=_has_modifiers, target="AMDGPU", severity=Severity.WARNING)
def amdgpu_modifier_kind(context: InstructionContext) -> Iterator[Finding]:
    """The modifiers of a source are a number, which stands before that source. Up to LLVM 22, llc
    accepts anything there, and reads it as a number all the same.

    Bad (-mtriple=amdgcn -llvm=22):
        stack:
          - { id: 0, size: 4 }
        body: |
          bb.0:
            $vgpr0 = V_CNDMASK_B32_e64 0, $vgpr1, %stack.0, 0, $vcc, implicit $exec
    Good:
        stack:
          - { id: 0, size: 4 }
        body: |
          bb.0:
            $vgpr0 = V_CNDMASK_B32_e64 0, $vgpr1, 0, %stack.0, $vcc, implicit $exec
    """
    for index, declared in enumerate(context.description.operands):
        if _is_modifiers(declared) and not isinstance(context.operands[index], _NUMBERS):
            message = f"{declared.name} of {context.opcode} is a number, not {context.name(index)}"
            yield context.finding(message, index)


def _needs_whole_vcc(opcode: Opcode | None) -> bool:
    """Whether llc's parser insists on an implicit `$vcc`."""
    if opcode is None or opcode.flags & (OpcodeFlag.VARIADIC | OpcodeFlag.CALL):
        return False
    return "vcc" in opcode.implicit_uses or "vcc" in opcode.implicit_defs


@function_rule(
    target="AMDGPU", needs="AMDGPU refuses the $vcc_lo that it prints", severity=Severity.WARNING
)
def amdgpu_vcc_prints_unreadably(context: FunctionContext) -> Iterator[Finding]:
    """In wave32, llc turns an implicit `$vcc` into `$vcc_lo`, but cannot read that back. So what
    one llc prints of this function cannot go to another as it is. This is said once a function.

    Bad (-mtriple=amdgcn -mcpu=gfx1100):
        V_CMP_EQ_U32_e32 0, $vgpr0, implicit-def $vcc, implicit $exec
    Good:
        $vcc_lo = V_CMP_EQ_U32_e64 0, $vgpr0, implicit $exec
    """
    opcodes = {name for name, each in context.opcodes.items() if _needs_whole_vcc(each)}
    if not opcodes or subtarget_of(context).wave_size != 32:
        return
    for instruction in context.function.instructions():
        if instruction.opcode in opcodes:
            message = "in wave32, llc prints this $vcc as $vcc_lo, and cannot read that back"
            yield Finding(f"{message}; write $vcc again in its output", instruction, text="$vcc")
            return
