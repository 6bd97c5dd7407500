"""Rules about the operands that a target parses itself: mnemonics and custom memory."""

import re
from collections.abc import Iterator

from mirtool.backends.amdgpu.isa import generation
from mirtool.backends.base import subtarget_of
from mirtool.diagnostics import did_you_mean
from mirtool.model import CustomArea, Mnemonic
from mirtool.rulekit.context import FunctionContext
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.rule import Stage, function_rule


@function_rule(CustomArea, stage=Stage.PARSER)
def unknown_custom_memory(context: FunctionContext) -> Iterator[Finding]:
    """Only AMDGPU has `custom` memory. On any other target, llc crashes on it.

    Bad:
        STRXui $x0, $x1, 0 :: (store (s64) into custom "GWSResource")
    Good:
        STRXui $x0, $x1, 0 :: (store (s64))
    """
    for instruction, area in context.survey.others.get(CustomArea, ()):
        if context.subtarget and (target := context.subtarget.target.name) != "AMDGPU":
            message = f"{target} has no custom memory, and so no '{area.name}'"
            yield Finding(message, instruction, text="custom")


_DELAY = r"(?:NONE|(?:VALU_DEP|TRANS32_DEP|SALU_CYCLE)_\d+)"
_DELAYS = rf"id0_{_DELAY}(?:_skip_(?:SAME|NEXT|SKIP_\d+)?_id1_{_DELAY}.*)?"
_DEPENDENCIES = {"VaVdst": 15, "VaSdst": 7, "VaSsrc": 1, "VmVsrc": 7, "VaVcc": 1, "SaSdst": 1}


@function_rule(Mnemonic, stage=Stage.PARSER)
def invalid_mnemonic(context: FunctionContext) -> Iterator[Finding]:
    """Only some of AMDGPU's immediates can be written in words: that of S_DELAY_ALU, and from LLVM
    23 the counters of the waits. A counter that is not waited for is left out.

    Bad (-mtriple=amdgcn -mcpu=gfx1100):
        S_DELAY_ALU .id0_VALU_1
    Good:
        S_DELAY_ALU .id0_VALU_DEP_1
    """
    for instruction, operand in context.survey.others.get(Mnemonic, ()):
        if context.subtarget and instruction.opcode in context.opcodes:
            if message := _mnemonic_fault(context, instruction.opcode, operand.name):
                yield Finding(message, instruction, operand)


def _mnemonic_fault(context: FunctionContext, opcode: str, words: str) -> str | None:
    is_amdgpu = subtarget_of(context).target.name == "AMDGPU"
    if is_amdgpu and opcode == "S_DELAY_ALU":
        example = ".id0_VALU_DEP_1_skip_NEXT_id1_SALU_CYCLE_1"
        return None if re.fullmatch(_DELAYS, words) else f"a delay is written like {example}"
    counters = _counters(opcode, generation(subtarget_of(context))) if is_amdgpu else None
    if counters is None:
        return f"{opcode} takes no operand in words; write a number for '.{words}'"
    if words != "AllOff" and not re.fullmatch(r"(?:[A-Za-z]+_\d{1,9}_?)+", words):
        return f"the counters of {opcode} are written like .{next(iter(counters))}_0, or .AllOff"
    for name, count in re.findall(r"([A-Za-z]+)_(\d+)", words):
        if name not in counters:
            hint = did_you_mean(name, counters) or f"; it has {', '.join(counters)}"
            return f"{opcode} has no counter '{name}'{hint}"
        if int(count) >= counters[name]:
            return f"{name} must be below {counters[name]}; leave it out to not wait for it"
    return None


def _counters(opcode: str, family: int) -> dict[str, int] | None:
    """An opcode's counters, each with the value that means no wait."""
    if opcode in ("S_WAITCNT", "S_WAITCNT_soft"):
        return {
            "Vmcnt": 63 if family >= 9 else 15,
            "Expcnt": 7,
            "Lgkmcnt": 63 if family >= 10 else 15,
        }
    if opcode == "S_WAITCNT_DEPCTR":
        return {**_DEPENDENCIES, "HoldCnt": 1}
    return {"Loadcnt": 63, "Dscnt": 63} if opcode == "S_WAIT_LOADCNT_DSCNT" else None
