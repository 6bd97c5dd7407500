"""AMDGPU's rules about the sources of scalar and vector arithmetic."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from mirtool.backends.amdgpu import AMDGPU
from mirtool.backends.amdgpu.isa import Encoding, File, encoded_as, generation, processor
from mirtool.backends.amdgpu.operands import (
    fault_of,
    files,
    is_inline_constant,
    number,
    operand_types,
    words,
)
from mirtool.backends.base import family_of, subtarget_of
from mirtool.backends.ranges import check_range, signed, unsigned
from mirtool.model import BlockRef, FixedStackRef, Operand, Register, StackRef
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.instruction import InstructionContext
from mirtool.rulekit.rule import instruction_rule
from mirtool.target import Opcode, OpcodeFlag, Target

_SOURCES = frozenset(("src0", "src1", "src2", "src0X", "vsrc1X", "src0Y", "vsrc1Y"))
_IMPLICIT_SCALARS = frozenset(("$vcc", "$vcc_lo", "$vcc_hi", "$m0", "$flat_scr"))

_WIDE_SHIFTS = re.compile(
    r"V_(LSHL|LSHR|ASHR)(_[BI]64_e64|REV_[BI]64_(e64|gfx10|e64_gfx1[12]|e32_gfx12))"
)
_ABS = 2


def _sources(opcode: Opcode) -> list[int]:
    return [index for index, each in enumerate(opcode.operands) if each.name in _SOURCES]


def _is_literal(context: InstructionContext, index: int) -> bool:
    """A stack object may count as the register that it may turn into."""
    operand = context.operands[index]
    if type(operand) is Register:
        return False
    if isinstance(operand, StackRef | FixedStackRef):
        return not context.dialect.has("AMDGPU counts a stack object as a register")
    return not is_inline_constant(context, index)


def _literals(context: InstructionContext, sources: list[int]) -> list[int]:
    """The operands that need an extra word of the encoding; of equal ones, the first."""
    found: dict[Operand, int] = {}
    fixed = context.description.operand_index("imm")
    for index in sources if fixed is None else (fixed, *sources):
        if index == fixed or _is_literal(context, index):
            found.setdefault(replace(context.operands[index], comment=None), index)
    return list(found.values())


@lru_cache(maxsize=8)
def _on_bus(target: Target) -> frozenset[str]:
    """The physical registers that are read over the constant bus."""
    scalars = target.classes["sreg_32"].member_set | target.classes["sreg_64"].member_set
    return scalars - {"sgpr_null", "sgpr_null64"}


def _scalars(context: InstructionContext, sources: list[int]) -> list[str]:
    """The scalar registers among the sources, each once."""
    found: list[str] = []
    for index in sources:
        if (register := context.register(index)) and register.name not in found:
            name = register.name
            if name[0] == "%":
                is_scalar = files(context, index) == File.SGPR
            else:
                is_scalar = name[1:] in _on_bus(family_of(context).target)
            if is_scalar:
                found.append(name)
    return found


def _implicit_scalar(context: InstructionContext, explicit: list[str]) -> list[str]:
    """The first scalar that is read implicitly, unless a source overlaps it."""
    for operand in context.operands[len(context.explicit) :]:
        if type(operand) is Register and operand.name in _IMPLICIT_SCALARS and not operand.is_def:
            subtarget = subtarget_of(context)
            registers, renamed = subtarget.registers, AMDGPU().renamed_implicit_registers(subtarget)
            units = registers[renamed.get(operand.name, operand.name)[1:]].units
            physical = (registers[name[1:]] for name in explicit if name[0] == "$")
            return [] if any(each.units & units for each in physical) else [operand.name]
    return []


@instruction_rule(when=encoded_as(Encoding.VALU), target="AMDGPU")
def amdgpu_constant_bus(context: InstructionContext) -> Iterator[Finding]:
    """Scalar registers and literals reach a vector instruction over the constant bus, which
    carries one value, or two from gfx10 on. Only one is a literal, and before gfx10 a VOP3
    instruction has none. The inline constants, such as -16 to 64, do not count.

    Bad (-mtriple=amdgcn -mcpu=gfx900):
        $vgpr0 = V_AND_B32_e64 $sgpr0, $sgpr1, implicit $exec
    Good:
        $vgpr0 = V_AND_B32_e64 $sgpr0, $vgpr1, implicit $exec
    """
    opcode = context.opcode
    sources = _sources(context.description)
    scalars = _scalars(context, sources)
    if opcode == "V_WRITELANE_B32":
        literals, values = [], [name for name in scalars if name != "$m0"]
    else:
        literals = _literals(context, sources)
        values = [*scalars, *map(context.name, literals), *_implicit_scalar(context, scalars)]
    if len(values) <= 1 and not literals:
        return
    subtarget = subtarget_of(context)
    limit = 1 if generation(subtarget) < 10 or _WIDE_SHIFTS.fullmatch(opcode) else 2
    advice = "move one into a VGPR first"
    if len(literals) > 1:
        names = " and ".join(map(context.name, literals))
        yield context.finding(
            f"{opcode} has room for one literal, not {names}; {advice}", literals[1]
        )
    elif len(values) > limit:
        room = f"{'one scalar or literal' if limit == 1 else 'two scalars or literals'}"
        message = f"on {processor(subtarget)}, {opcode} can read {room}, not {', '.join(values)}"
        yield context.finding(f"{message}; {advice}")
    elif literals and context.description.ts_flags & Encoding.VOP3:
        if not subtarget.has("vop3-literal"):
            message = f"on {processor(subtarget)}, {opcode} cannot take the literal {values[-1]}"
            yield context.finding(f"{message}; move it into a register first", literals[0])


@instruction_rule(when=encoded_as(Encoding.SOP2 | Encoding.SOPC), target="AMDGPU")
def amdgpu_scalar_literals(context: InstructionContext) -> Iterator[Finding]:
    """A scalar instruction has room for one literal. The inline constants do not count.

    Bad (-mtriple=amdgcn):
        $sgpr0 = S_MUL_I32 100, 200
    Good:
        $sgpr0 = S_MUL_I32 100, 64
    """
    sources = _sources(context.description)[:2]
    if len(sources) == 2 and all(_is_literal(context, index) for index in sources):
        first, second = map(context.name, sources)
        if first != second:
            message = f"{context.opcode} has room for one literal, not {first} and {second}"
            yield context.finding(f"{message}; move one into an SGPR first", sources[1])


@instruction_rule(when=encoded_as(Encoding.SOPK), target="AMDGPU")
def amdgpu_short_immediate(context: InstructionContext) -> Iterator[Finding]:
    """The immediate of an SOPK instruction has 16 bits, with a sign unless the opcode is an
    unsigned comparison or S_GETREG_B32. That of a branch is a block.

    Bad (-mtriple=amdgcn):
        $sgpr0 = S_MOVK_I32 65535
    Good:
        $sgpr0 = S_MOVK_I32 -1
    """
    opcode, index = context.opcode, context.description.operand_index("simm16")
    if index is None:
        return
    if not context.description.flags & OpcodeFlag.BRANCH:
        is_unsigned = re.fullmatch(r"S_CMPK_\w\w_U32|S_GETREG_B32(_const)?", opcode)
        yield from check_range(
            context, index, "the immediate", unsigned(16) if is_unsigned else signed(16)
        )
    elif not isinstance(context.operands[index], BlockRef):
        yield context.finding(f"{opcode} branches to a block, not to {context.name(index)}", index)


@instruction_rule(
    when=encoded_as(Encoding.SALU | Encoding.VALU),
    target="AMDGPU",
    needs="AMDGPU checks 64-bit literals",
)
def amdgpu_long_literal(context: InstructionContext) -> Iterator[Finding]:
    """gfx125x has 64-bit literals, but only in the 32-bit encodings. In any other, a 64-bit integer
    must fit in 32 bits, and a double must have zeros in its low half.

    Bad (-mtriple=amdgcn -mcpu=gfx1250):
        $vgpr0_vgpr1 = V_CEIL_F64_e64 0, 4613937818241073153, 0, 0, implicit $mode, implicit $exec
    Good:
        $vgpr0_vgpr1 = V_CEIL_F64_e32 4613937818241073153, implicit $mode, implicit $exec
    """
    description = context.description
    if description.size == 4:
        return
    types = operand_types(family_of(context).target)
    for index, declared in enumerate(description.operands):
        kind, value = types.get(declared.raw_type), context.immediate(index)
        if value is None or kind is None or is_inline_constant(context, index):
            continue
        is_long = value % 2**32 if kind.format == "f64" else not -(2**31) <= value < 2**32
        if is_long and kind.format in ("i64", "f64") and not kind.is_packed:
            if not subtarget_of(context).has("64-bit-literals"):
                return
            message = f"{context.opcode} has no room for the 64-bit literal {value}"
            yield context.finding(f"{message}; move it into a register first", index)


@instruction_rule(
    when=encoded_as(Encoding.SALU), target="AMDGPU", needs="AMDGPU checks reads of the scratch base"
)
def amdgpu_scratch_base_read(context: InstructionContext) -> Iterator[Finding]:
    """On gfx125x, a 64-bit scalar instruction cannot read the high half of the flat scratch base.

    Bad (-mtriple=amdgcn -mcpu=gfx1250):
        $sgpr0_sgpr1 = S_BFM_B64 $sgpr4, $src_flat_scratch_base_hi
    Good:
        $sgpr5 = S_MOV_B32 $src_flat_scratch_base_hi
        $sgpr0_sgpr1 = S_BFM_B64 $sgpr4, $sgpr5
    """
    result = context.description.operand_index("sdst")
    is_64_bit = context.opcode in ("S_BITCMP0_B64", "S_BITCMP1_B64") or (
        result is not None and words(context, result) == 2
    )
    for index in range(len(context.operands)) if is_64_bit else ():
        register = context.register(index)
        if register and register.name == "$src_flat_scratch_base_hi" and not register.is_def:
            subtarget = subtarget_of(context)
            if not subtarget.has("gfx1250-insts") or generation(subtarget) > 12:
                return
            message = f"on {processor(subtarget)}, the 64-bit {context.opcode} cannot read this"
            yield context.finding(f"{message}; move {register.name} into an SGPR first", index)


@instruction_rule("V_DIV_SCALE_F32_e64", "V_DIV_SCALE_F64_e64", target="AMDGPU")
def amdgpu_div_scale(context: InstructionContext) -> Iterator[Finding]:
    """V_DIV_SCALE scales its numerator or its denominator, so src0 is one of the other two
    sources. Its encoding has no bits for `abs`.

    Bad (-mtriple=amdgcn):
        $vgpr0, $vcc = V_DIV_SCALE_F32_e64 0, $vgpr0, 0, $vgpr1, 0, $vgpr2, 0, 0, implicit $mode, implicit $exec
    Good:
        $vgpr0, $vcc = V_DIV_SCALE_F32_e64 0, $vgpr1, 0, $vgpr1, 0, $vgpr2, 0, 0, implicit $mode, implicit $exec
    """  # noqa: E501
    sources = _sources(context.description)
    names = [context.name(index) for index in sources if context.register(index)]
    if len(names) == 3 and names[0] not in names[1:]:
        message = f"src0 of {context.opcode} must be {names[1]} or {names[2]}, not {names[0]}"
        yield context.finding(message, sources[0])
    for name in ("src0_modifiers", "src1_modifiers", "src2_modifiers"):
        if number(context, name) & _ABS:
            yield fault_of(context, name, f"{context.opcode} cannot take 'abs' (2) in {name}")


@instruction_rule(
    *("V_MOVRELS_B32_e32", "V_MOVRELS_B32_e64", "V_MOVRELD_B32_e32", "V_MOVRELD_B32_e64"),
    target="AMDGPU",
)
def amdgpu_relative_move(context: InstructionContext) -> Iterator[Finding]:
    """An indexed move names the whole vector after its usual implicit operands. V_MOVRELS reads
    it; V_MOVRELD defines it and reads it, and the two are tied.

    Bad (-mtriple=amdgcn):
        $vgpr0 = V_MOVRELS_B32_e32 $vgpr2, implicit $m0, implicit $exec
    Good:
        $vgpr0 = V_MOVRELS_B32_e32 $vgpr2, implicit $m0, implicit $exec, implicit $vgpr2_vgpr3
    """
    description, writes = context.description, "MOVRELD" in context.opcode
    first = len(description.operands) + len(description.implicit_uses)
    index = description.operand_index("vdst" if writes else "src0")
    vector = context.register(first + writes)
    if index is None:
        return
    if vector is None or vector.is_def or (writes and vector.tied_def != first):
        wanted = f"implicit-def V, implicit V(tied-def {first})" if writes else "implicit V"
        where = f"V is the vector that {context.name(index)} is part of"
        yield context.finding(f"{context.opcode} must end with '{wanted}', where {where}")
    elif (element := context.register(index)) and not _is_part(context, element, vector):
        yield context.finding(f"{element.name} must be a part of the vector {vector.name}", index)


def _is_part(context: InstructionContext, element: Register, vector: Register) -> bool:
    if element.is_virtual:
        return element.subreg is not None and element.name == vector.name
    whole = family_of(context).registers.get(vector.name[1:])
    return vector.is_physical and whole is not None and element.name[1:] in whole.subregs


@instruction_rule("V_ACCVGPR_WRITE_B32_e64", target="AMDGPU")
def amdgpu_scalar_to_agpr(context: InstructionContext) -> Iterator[Finding]:
    """Before gfx90a, an AGPR cannot be written from a scalar register.

    Bad (-mtriple=amdgcn -mcpu=gfx908):
        $agpr0 = V_ACCVGPR_WRITE_B32_e64 $sgpr0, implicit $exec
    Good:
        $agpr0 = V_ACCVGPR_WRITE_B32_e64 $vgpr0, implicit $exec
    """
    subtarget = subtarget_of(context)
    if files(context, 1) == File.SGPR and not subtarget.has("gfx90a-insts"):
        message = f"on {processor(subtarget)}, {context.opcode} cannot read {context.name(1)}"
        yield context.finding(f"{message}; move it into a VGPR first", 1)
