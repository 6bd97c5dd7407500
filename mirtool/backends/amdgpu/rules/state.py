"""AMDGPU's rules about the values in `machineFunctionInfo`."""

import re
from collections.abc import Iterator

from mirtool.backends.amdgpu.state import arguments
from mirtool.model import Function
from mirtool.model.mapping import keys_of
from mirtool.model.target_info import ArgumentInfo
from mirtool.rulekit.context import FunctionContext
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.rule import Stage, function_rule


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
    for field, argument in arguments(info):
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
