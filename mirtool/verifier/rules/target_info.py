"""Rules about the values in `machineFunctionInfo`, which each target reads for itself."""

import re
from collections.abc import Iterator

from mirtool.model import Function, MachineFunctionInfo
from mirtool.model.mapping import YamlMapping, keys_of
from mirtool.model.target_info import Argument, ArgumentInfo
from mirtool.rulekit.context import FunctionContext
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.rule import Stage, function_rule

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


@function_rule("machine_function_info", stage=Stage.PARSER, needs_whole_body=False)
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


@function_rule("machine_function_info", stage=Stage.PARSER, target="AMDGPU", needs_whole_body=False)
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
    if info is None or info.argument_info is None:
        return
    for field, argument in _arguments(info):
        name = keys_of(ArgumentInfo)[field].name
        if field == "first_kern_arg_preload_reg" and argument.reg is None:
            yield Finding(f"'{name}' needs a 'reg'", info.argument_info, name)
        elif (argument.reg is None) == (argument.offset is None) and not argument.unknown:
            yield Finding(f"'{name}' needs either 'reg' or 'offset'", info.argument_info, name)


@function_rule("machine_function_info", stage=Stage.PARSER, target="AMDGPU", needs_whole_body=False)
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


@function_rule("machine_function_info", stage=Stage.PARSER, target="AMDGPU", needs_whole_body=False)
def wrong_info_alignment(context: FunctionContext) -> Iterator[Finding]:
    """`maxKernArgAlign` and `dynLDSAlign` are powers of two, and so not 0.

    Bad (-mtriple=amdgcn):
        machineFunctionInfo:
          maxKernArgAlign: 0
        body: |
          bb.0:
    Good:
        machineFunctionInfo:
          maxKernArgAlign: 1
        body: |
          bb.0:
    """
    if info := context.function.machine_function_info:
        alignments = {"maxKernArgAlign": info.max_kern_arg_align, "dynLDSAlign": info.dyn_lds_align}
        for key, value in alignments.items():
            if value is not None and value.bit_count() != 1:
                message = f"'{key}' must be a power of two, such as 1 or 8, not {value}"
                yield Finding(message, info, key, str(value))


_VALUE_TYPES = (
    "i32",
    "i64",
    "f32",
    "f64",
    "v16i8",
    "v8i16",
    "v4i32",
    "v2i64",
    "funcref",
    "externref",
    "exnref",
)


@function_rule(
    "machine_function_info", stage=Stage.PARSER, target="WebAssembly", needs_whole_body=False
)
def unknown_value_type(context: FunctionContext) -> Iterator[Finding]:
    """WebAssembly's `params` and `results` list value types. llc crashes on any other word.

    Bad (-mtriple=wasm32):
        machineFunctionInfo:
          params: [ i8 ]
        body: |
          bb.0:
    Good:
        machineFunctionInfo:
          params: [ i32 ]
        body: |
          bb.0:
    """
    if info := context.function.machine_function_info:
        for key, names in ("params", info.params), ("results", info.results):
            for name in names or ():
                if name not in _VALUE_TYPES:
                    message = f"llc cannot read the type '{name}'; it has {', '.join(_VALUE_TYPES)}"
                    yield Finding(message, info, key, name)
