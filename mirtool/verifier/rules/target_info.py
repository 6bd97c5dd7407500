"""Rules about the parts of a file that its target reads: `machineFunctionInfo` and mnemonics."""

import re
from collections.abc import Iterator

from mirtool.diagnostics import did_you_mean
from mirtool.model import Function, MachineFunctionInfo, Mnemonic
from mirtool.model.mapping import NEXT_LLVM, YamlMapping, keys_of
from mirtool.model.target_info import Argument, ArgumentInfo
from mirtool.verifier.backends.amdgpu.isa import generation
from mirtool.verifier.backends.base import subtarget_of
from mirtool.verifier.context import FunctionContext
from mirtool.verifier.finding import Finding
from mirtool.verifier.rule import Stage, function_rule

_REGISTER_KEYS: dict[str, dict[str, str | None]] = {
    "AMDGPU": {
        "scratch_rsrc_reg": "sgpr_128",
        "frame_offset_reg": "sgpr_32",
        "stack_ptr_offset_reg": "sgpr_32",
        **dict.fromkeys(("spill_phys_vgprs", "wwm_reserved_regs", "vgpr_for_agpr_copy"), None),
        **dict.fromkeys(("sgpr_for_exec_copy", "long_branch_reserved_reg"), None),
    },
    "Hexagon": {"stack_align_base_reg": None},
}
"""By target: the fields that name registers, each with the class that llc asks for."""
_ARGUMENT_CLASSES = {
    "private_segment_buffer": "sgpr_128",
    **dict.fromkeys(("dispatch_ptr", "queue_ptr", "kernarg_segment_ptr", "dispatch_id"), "sreg_64"),
    **dict.fromkeys(("flat_scratch_init", "implicit_arg_ptr", "implicit_buffer_ptr"), "sreg_64"),
    **dict.fromkeys(("work_item_id_x", "work_item_id_y", "work_item_id_z"), "vgpr_32"),
}
"""The other hidden arguments are in `sgpr_32`."""


def _arguments(info: MachineFunctionInfo) -> Iterator[tuple[str, Argument]]:
    if info.argument_info:
        for field in keys_of(ArgumentInfo):
            if argument := getattr(info.argument_info, field):
                yield field, argument


def _register_fields(
    info: MachineFunctionInfo, target: str
) -> Iterator[tuple[YamlMapping, str, str, str | None]]:
    """Each register that is named, with its mapping and key before it and its class after it."""
    for field, class_name in _REGISTER_KEYS.get(target, {}).items():
        key, value = keys_of(MachineFunctionInfo)[field], getattr(info, field)
        if value is not None and value != key.default:
            for register in value if isinstance(value, list) else [value]:
                yield info, key.name, register, class_name
    for field, argument in _arguments(info) if target == "AMDGPU" else ():
        if argument.reg is not None:
            yield argument, "reg", argument.reg, _ARGUMENT_CLASSES.get(field, "sgpr_32")


@function_rule(stage=Stage.PARSER, needs_whole_body=False)
def wrong_info_register(context: FunctionContext) -> Iterator[Finding]:
    """A register in `machineFunctionInfo` is a physical one, of the class that its key is for.

    Bad (-mtriple=amdgcn):
        machineFunctionInfo:
          stackPtrOffsetReg: '$vgpr32'
        body: |
          bb.0:
    Good:
        machineFunctionInfo:
          stackPtrOffsetReg: '$sgpr32'
        body: |
          bb.0:
    """
    info, subtarget = context.function.machine_function_info, context.subtarget
    if info is None or subtarget is None:
        return
    for mapping, key, text, class_name in _register_fields(info, subtarget.target.name):
        text = text.strip()
        if not text.startswith("$"):
            message = f"'{key}' takes a physical register, with its '$', and not '{text}'"
            yield Finding(message, mapping, key, text or None)
        elif text != "$noreg" and text[1:] not in subtarget.registers:
            known = (f"${name}" for name in subtarget.registers)
            yield Finding.unknown(f"there is no register {text}", text, known, mapping, key)
        elif class_name and text[1:] not in subtarget.classes[class_name].member_set:
            example = subtarget.classes[class_name].members[0]
            message = f"{text} is not in {class_name}, as it must be here; ${example} is"
            yield Finding(message, mapping, key, text)


@function_rule(stage=Stage.PARSER, target="AMDGPU", needs_whole_body=False)
def wrong_argument_place(context: FunctionContext) -> Iterator[Finding]:
    """An entry of `argumentInfo` has either a `reg` or an `offset` on the stack.

    Bad (-mtriple=amdgcn):
        machineFunctionInfo:
          argumentInfo:
            workItemIDX: { mask: 1023 }
        body: |
          bb.0:
    Good:
        machineFunctionInfo:
          argumentInfo:
            workItemIDX: { reg: '$vgpr31', mask: 1023 }
        body: |
          bb.0:
    """
    info = context.function.machine_function_info
    for field, argument in _arguments(info) if info else ():
        if (argument.reg is None) == (argument.offset is None) and not argument.unknown:
            name = keys_of(ArgumentInfo)[field].name
            message = f"'{name}' needs either 'reg' or 'offset'"
            yield Finding(message, info.argument_info if info and info.argument_info else 0, name)


@function_rule(stage=Stage.PARSER, target="AMDGPU", needs_whole_body=False)
def wrong_scavenging_slot(context: FunctionContext) -> Iterator[Finding]:
    """`scavengeFI` names a stack object, by its place in the list and not by its `id`.

    Bad (-mtriple=amdgcn):
        machineFunctionInfo:
          scavengeFI: '%stack.0'
        body: |
          bb.0:
    Good:
        stack:
          - { id: 0, size: 4 }
        machineFunctionInfo:
          scavengeFI: '%stack.0'
        body: |
          bb.0:
    """
    info = context.function.machine_function_info
    if info and info.scavenge_fi is not None:
        if message := _slot_fault(context.function, info.scavenge_fi):
            yield Finding(message, info, "scavengeFI", info.scavenge_fi or None)


def _slot_fault(function: Function, text: str) -> str | None:
    match = re.match(r"%(fixed-)?stack\.(\d{1,10})", text)
    if match is None:
        return f"'scavengeFI' takes %stack.N or %fixed-stack.N, and not '{text}'"
    key, objects = ("fixedStack", function.fixed_stack) if match[1] else ("stack", function.stack)
    count = len(objects or ())
    if int(match[2]) >= count:
        return f"there is no {match[0]}: '{key}' lists {count} object{'s' * (count != 1)}"
    return None


_DELAY = r"(?:NONE|(?:VALU_DEP|TRANS32_DEP|SALU_CYCLE)_\d+)"
_DELAYS = rf"id0_{_DELAY}(?:_skip_(?:SAME|NEXT|SKIP_\d+)_id1_{_DELAY}.*)?"
_DEPENDENCIES = {"VaVdst": 15, "VaSdst": 7, "VaSsrc": 1, "VmVsrc": 7, "VaVcc": 1, "SaSdst": 1}


@function_rule(stage=Stage.PARSER)
def invalid_mnemonic(context: FunctionContext) -> Iterator[Finding]:
    """Only some of AMDGPU's immediates can be written in words: that of S_DELAY_ALU, and in newer
    versions the counters of the waits. A counter that is not waited for is left out.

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
    if context.llvm < (since := 22 if opcode == "S_WAITCNT_DEPCTR" else NEXT_LLVM):
        return f"'.{words}' needs LLVM {since}; for LLVM {context.llvm}, write a number"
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
