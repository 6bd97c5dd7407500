"""The rules of ARM and Thumb."""

import re
from collections import Counter
from collections.abc import Iterator

from mirtool.backends.arm import ALWAYS
from mirtool.backends.base import subtarget_of
from mirtool.backends.ranges import as_signed, check_range, unsigned
from mirtool.model import Immediate, Register
from mirtool.rulekit.context import FunctionContext
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.instruction import InstructionContext
from mirtool.rulekit.rule import function_rule, instruction_rule
from mirtool.target import Opcode, OpcodeFlag

DAG_ONLY = (
    "(ADD|SUB|RSB)Sr(i|r|s[ir])|t(ADD|SUB)S(i3|i8|rr)"
    "|t(ADC|SBC|RSB)S|tLSLSri|t2(ADD|SUB|RSB)Sr[irs]"
)
_LOW_REGISTERS = frozenset(f"$r{number}" for number in range(8))
_ALSO_IN_LIST = {"tPUSH": "$lr", "tPOP_RET": "$pc"}
_CONDITIONS = range(ALWAYS + 1)
_ADDRESSING_MODE = 0x1F
_OFFSETS = {
    11: unsigned(12),
    12: range(-255, 256),
    13: unsigned(8),
    14: range(-255, 0),
    17: range(-1020, 1021, 4),
    21: range(-508, 509, 4),
    22: range(-254, 255, 2),
    23: range(-127, 128),
}
"""By Thumb-2 addressing mode, as `Opcode.ts_flags` numbers them."""
_UNSPILLABLE = frozenset(
    ("t2LoopEndDec", "t2DoLoopStartTP", "t2WhileLoopStartLR", "t2WhileLoopStartTP")
)


@instruction_rule(when=lambda opcode: re.fullmatch(DAG_ONLY, opcode.name), target="ARM")
def arm_dag_only_opcode(context: InstructionContext) -> Iterator[Finding]:
    """The opcodes that always set the flags exist only inside SelectionDAG. In MIR, the plain
    opcode sets them through its optional definition.

    Bad (-mtriple=armv7):
        $r0 = ADDSri $r1, 1, 14, $noreg, implicit-def $cpsr
    Good:
        $r0 = ADDri $r1, 1, 14, $noreg, def $cpsr
    """
    plain = re.sub("(?<=[A-Z]{3})S", "", context.opcode, count=1)
    yield context.finding(f"{context.opcode} cannot stand in MIR; use {plain}, defining $cpsr")


@instruction_rule("tMOVr", target="ARM")
def arm_low_move(context: InstructionContext) -> Iterator[Finding]:
    """Before ARMv6, a Thumb move that leaves the flags alone needs one of r8 to r15.

    Bad (-mtriple=thumbv5):
        $r0 = tMOVr $r1, 14, $noreg
    Good:
        $r0 = tMOVSr $r1, implicit-def $cpsr
    """
    subtarget = subtarget_of(context)
    high = subtarget.classes["hgpr"].member_set
    if not subtarget.has("v6") and high.isdisjoint(context.name(index)[1:] for index in (0, 1)):
        yield context.finding("before ARMv6, tMOVr needs one of $r8 to $pc; use tMOVSr")


@instruction_rule("tPUSH", "tPOP", "tPOP_RET", target="ARM")
def arm_register_list(context: InstructionContext) -> Iterator[Finding]:
    """A 16-bit push or pop takes r0 to r7. tPUSH also takes lr, and tPOP_RET pc.

    Bad (-mtriple=thumbv6m):
        tPUSH 14, $noreg, $r8, implicit-def $sp, implicit $sp
    Good:
        tPUSH 14, $noreg, $r7, implicit-def $sp, implicit $sp
    """
    also = _ALSO_IN_LIST.get(context.opcode)
    for index, operand in enumerate(context.explicit[2:], 2):
        if (
            type(operand) is Register
            and operand.name != also
            and operand.name not in _LOW_REGISTERS
        ):
            allowed = f"$r0 to $r7{f' and {also}' if also else ''}"
            yield context.finding(f"{context.opcode} takes {allowed}, not {operand.name}", index)
            return


@instruction_rule("MVE_VMOV_q_rr", target="ARM")
def arm_lane_pair(context: InstructionContext) -> Iterator[Finding]:
    """MVE_VMOV_q_rr writes lanes 2 and 0, or 3 and 1.

    Bad (-mtriple=thumbv8.1m.main -mattr=+mve):
        $q0 = MVE_VMOV_q_rr $q0, $r0, $r1, 2, 1, 14, $noreg
    Good:
        $q0 = MVE_VMOV_q_rr $q0, $r0, $r1, 3, 1, 14, $noreg
    """
    if (context.immediate(4), context.immediate(5)) not in ((2, 0), (3, 1)):
        lanes = f"{context.name(4)}, {context.name(5)}"
        yield context.finding(f"the lanes of MVE_VMOV_q_rr must be 2, 0 or 3, 1, not {lanes}", 4)


@instruction_rule(when=lambda opcode: opcode.flags & OpcodeFlag.PREDICABLE, target="ARM")
def arm_condition(context: InstructionContext) -> Iterator[Finding]:
    """A condition is a number from 0 (eq) to 14 (always). To print any other, llc reads past the
    end of its table of names. It crashes, or in some release builds writes bytes that are no text.

    Bad (-mtriple=armv7):
        $r0 = MOVi 1, 2147483648, $noreg, $noreg
    Good:
        $r0 = MOVi 1, 14, $noreg, $noreg
    """
    for index, declared in enumerate(context.description.operands):
        if declared.is_predicate:
            if (context.immediate(index) or 0) % 2**32 not in _CONDITIONS:  # llc reads 32 bits.
                yield from check_range(context, index, "the condition", _CONDITIONS)
            return


def offsets_of(opcode: Opcode) -> range | None:
    """The offsets that a Thumb-2 load or store can encode."""
    return _OFFSETS.get(opcode.ts_flags & _ADDRESSING_MODE)


@instruction_rule(when=offsets_of, target="ARM")
def arm_offset_range(context: InstructionContext) -> Iterator[Finding]:
    """The offset of a Thumb-2 load or store fits its addressing mode.

    Bad (-mtriple=thumbv7m):
        $r0 = t2LDRi12 $r1, -4, 14, $noreg
    Good:
        $r0 = t2LDRi8 $r1, -4, 14, $noreg
    """
    offsets = offsets_of(context.description)
    numbers = (index for index, each in enumerate(context.operands) if type(each) is Immediate)
    index = next(numbers, None)
    if offsets and index is not None:
        if as_signed(context.immediate(index) or 0, 32) not in offsets:  # llc reads 32 bits.
            yield from check_range(context, index, "the offset", offsets)


@function_rule(*_UNSPILLABLE, target="ARM")
def arm_loop_counter_reuse(context: FunctionContext) -> Iterator[Finding]:
    """The result of a low-overhead loop's terminator cannot be spilled, since nothing may follow
    it in its block. So it has one use at most, as long as there are PHIs.

    Bad (-mtriple=thumbv8.1m.main -mattr=+lob):
        tracksRegLiveness: true
        body: |
          bb.0:
            %0:rgpr = IMPLICIT_DEF
            %1:gprlr = t2DoLoopStartTP %0, %0
          bb.1:
            %2:gprlr = PHI %1, %bb.0
            $r0 = COPY %1
    Good:
        tracksRegLiveness: true
        body: |
          bb.0:
            %0:rgpr = IMPLICIT_DEF
            %1:gprlr = t2DoLoopStartTP %0, %0
          bb.1:
            %2:gprlr = PHI %1, %bb.0
            $r0 = COPY %2
    """
    if context.properties.no_phis:
        return
    real = [each for each in context.function.instructions() if not each.is_debug]
    uses = Counter(use.name for instruction in real for use in instruction.uses)
    for instruction in real:
        if instruction.opcode in _UNSPILLABLE:
            for result in instruction.defs[:1]:
                if result.is_virtual and uses[result.name] > 1:
                    message = f"{result.name} has {uses[result.name]} uses"
                    limit = f"the result of {instruction.opcode} can only have one"
                    yield Finding(f"{message}, but {limit}", instruction, result)
