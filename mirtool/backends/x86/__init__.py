"""X86's frame registers and branches."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import ClassVar

from mirtool.backends import exits
from mirtool.backends.base import KnownBackend
from mirtool.backends.exits import Exit, TerminatorKind
from mirtool.backends.frame import Frame, reading_undefined
from mirtool.dialect.feature import FeatureRow
from mirtool.model import Block, Immediate, Instruction
from mirtool.rulekit.context import FunctionContext
from mirtool.target import Subtarget

_E, _NE, _P, _NP = 4, 5, 10, 11
"""The numbers of these condition codes."""
_INVALID = 18
"""The only condition code at which `analyzeBranch` gives up."""
_OVERRIDE = r'!"override-stack-alignment", i32 (\d+)'


class X86(KnownBackend):
    features: ClassVar[Mapping[str, FeatureRow]] = {
        "X86 reserves an unused frame pointer": FeatureRow(
            reading_undefined("rbp", 'void @f() "frame-pointer"="reserved"'),
            "-mtriple=x86_64",
            since=21,
        ),
    }
    base_pointer_flag = "x86-use-base-pointer"
    convention_masks: ClassVar[Mapping[str, str]] = {
        "coldcc": "csr_64_mostregs",
        "intel_ocl_bicc": "intel_ocl_bi",
        "x86_64_sysvcc": "csr_64$",
        "x86_intrcc": "(?<!rt)_allregs",
        "x86_regcallcc": "regcall",
    }

    def alignment(self, context: FunctionContext) -> int:
        if context.function.stack or context.function.frame_info:
            if override := _overriding_alignment(context.module_ir.text or ""):
                return override
        return super().alignment(context)

    def reserves_frame_pointer(self, frame: Frame, subtarget: Subtarget) -> bool:
        if frame.reserves_pointer and frame.dialect.has("X86 reserves an unused frame pointer"):
            return True
        function = frame.function
        return not frame.is_naked and bool(
            frame.needs_pointer
            or frame.has_stack_maps
            or frame.info.has_opaque_sp_adjustment
            or function.calls_unwind_init
            or function.calls_eh_return
            or function.has_eh_funclets
            or (frame.convention == "x86_intrcc" and subtarget.triple.arch != "x86_64")
        )

    def has_base_pointer(self, frame: Frame, subtarget: Subtarget) -> bool:
        moves_sp = frame.is_dynamic or bool(frame.info.has_opaque_sp_adjustment)
        return moves_sp and frame.is_realigned

    def kind_of(self, context: FunctionContext, instruction: Instruction) -> TerminatorKind:
        kind = super().kind_of(context, instruction)
        if kind is TerminatorKind.CONDITIONAL:
            flags = next((each for each in instruction.uses if each.name == "$eflags"), None)
            if flags is None or flags.undef or _condition(instruction) == _INVALID:
                return TerminatorKind.OPAQUE
        return kind

    def analyze_branch(self, context: FunctionContext, block: Block) -> Exit | None:
        branches = self.terminators(context, block)

        def joins(branch: Instruction, found: Exit) -> bool:
            """A comparison of floating-point numbers takes two branches, which count as one."""
            codes = [
                _condition(each) for each, kind in branches if kind is TerminatorKind.CONDITIONAL
            ]
            if len(set(codes)) == 1:
                return exits.goes_to(branch, found.taken)
            if len(codes) > 2:
                return False
            if set(codes) == {_P, _NE}:
                return exits.goes_to(branch, found.taken)
            return codes in ([_NE, _NP], [_P, _E]) and exits.goes_to(branch, found.otherwise)

        return exits.read_backwards(branches, joins)


def _condition(branch: Instruction) -> int | None:
    return next((each.value for each in branch.operands if isinstance(each, Immediate)), None)


@lru_cache(maxsize=1)
def _overriding_alignment(ir: str) -> int | None:
    match = re.search(_OVERRIDE, ir)
    return int(match[1]) if match else None
