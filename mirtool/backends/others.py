"""The targets that differ little from the usual one."""

import re
from typing import TYPE_CHECKING

from mirtool.backends import exits
from mirtool.backends.base import Backend, KnownBackend, subtarget_of
from mirtool.backends.exits import Exit, Role
from mirtool.backends.frame import Frame
from mirtool.model import Block, Immediate, Instruction
from mirtool.target import OpcodeFlag, Subtarget

if TYPE_CHECKING:
    from mirtool.rulekit.context import FunctionContext
    from mirtool.rulekit.instruction import InstructionContext


class _ReadsBackwards(KnownBackend):
    def analyze_branch(self, context: "FunctionContext", block: Block) -> Exit | None:
        return exits.read_backwards(self.branches(context, block), self.joins)

    def joins(self, branch: Instruction, found: Exit) -> bool:
        return exits.repeats(branch, found)


class AVR(_ReadsBackwards):
    jumps = "RJMPk"
    conditionals = "BR(EQ|NE|SH|LO|MI|PL|GE|LT)k"


class BPF(_ReadsBackwards):
    jumps = "JMP"


class Lanai(_ReadsBackwards):
    jumps = "BT"
    conditionals = "BRCC"
    stack_alignment = 8

    def joins(self, branch: Instruction, found: Exit) -> bool:
        return False


class MSP430(_ReadsBackwards):
    jumps = "JMP|Bi"
    conditionals = "JCC"

    def reserves_frame_pointer(self, frame: Frame, subtarget: Subtarget) -> bool:
        return frame.needs_pointer_unaligned and not frame.is_naked


class SystemZ(_ReadsBackwards):
    jumps = "JG?"
    conditionals = "BRCL?"

    def reserves_frame_pointer(self, frame: Frame, subtarget: Subtarget) -> bool:
        is_kept = frame.keeps_pointer and subtarget.triple.os != "zos"
        return (frame.is_dynamic or is_kept) and not frame.is_naked

    def role(self, context: "FunctionContext", instruction: Instruction) -> Role:
        role = super().role(context, instruction)
        if exits.placed_target(context, instruction) is None:
            return Role.OPAQUE
        takes_all = exits.explicit_operands(instruction)[1:2] == [Immediate(15)]
        return Role.JUMP if role is Role.CONDITIONAL and takes_all else role

    def joins(self, branch: Instruction, found: Exit) -> bool:
        return exits.goes_to(branch, found.taken)


class LoongArch(KnownBackend):
    def role(self, context: "FunctionContext", instruction: Instruction) -> Role:
        flags = context.flags(instruction)
        if not flags & OpcodeFlag.BRANCH or flags & OpcodeFlag.INDIRECT_BRANCH:
            return Role.OPAQUE
        return Role.JUMP if flags & OpcodeFlag.BARRIER else Role.CONDITIONAL

    def analyze_branch(self, context: "FunctionContext", block: Block) -> Exit | None:
        return exits.read_whole(self.branches(context, block), allows_dead_jump=False)


class RISCV(LoongArch):
    def alignment(self, context: "FunctionContext") -> int:
        subtarget = subtarget_of(context)
        return subtarget.pointer_size // 8 if subtarget.has("e") else 16

    def has_base_pointer(self, frame: Frame, subtarget: Subtarget) -> bool:
        if not frame.is_realigned:
            return False
        # With vector objects about, a call's arguments get no room in the frame.
        has_vectors = subtarget.has("zve32x") and frame.max_call_frame_size != 0
        return frame.is_dynamic or (has_vectors and not frame.is_naked)

    def role(self, context: "FunctionContext", instruction: Instruction) -> Role:
        is_generic = context.flags(instruction) & OpcodeFlag.PRE_ISEL
        return Role.OPAQUE if is_generic else super().role(context, instruction)


class PowerPC(KnownBackend):
    jumps = "B"
    conditionals = "BC[Cn]?|BDN?Z8?"

    def reserves_frame_pointer(self, frame: Frame, subtarget: Subtarget) -> bool:
        return "naked" not in frame.attributes and (
            frame.keeps_pointer
            or frame.is_dynamic
            or frame.has_stack_maps
            or bool(frame.function.exposes_returns_twice)
        )

    def has_base_pointer(self, frame: Frame, subtarget: Subtarget) -> bool:
        return frame.is_realigned

    def role(self, context: "FunctionContext", instruction: Instruction) -> Role:
        has_block = exits.placed_target(context, instruction)
        return super().role(context, instruction) if has_block else Role.OPAQUE


class NVPTX(KnownBackend):
    jumps = "GOTO"
    conditionals = "CBranch"


class Sparc(KnownBackend):
    jumps = "BA"
    conditionals = "BCOND|BP([IX]CC|R)A?(NT)?|FBCONDA?(_V9)?"


class VE(KnownBackend):
    jumps = "BRCFLa(_n?t)?"
    conditionals = "BRCF[LWDS][ri]r(_n?t)?"


class WebAssembly(KnownBackend):
    jumps = "BR"
    conditionals = "BR_IF|BR_UNLESS"

    def analyze_branch(self, context: "FunctionContext", block: Block) -> Exit | None:
        info = context.function.machine_function_info
        if info and info.is_cfg_stackified:
            return None
        return exits.read_forwards(self.branches(context, block))


class M68k(Backend):
    def allows_register_as_target(self, context: "InstructionContext", index: int) -> bool:
        """The addressing mode `k`, relative to the program counter, has an index register."""
        modes = "k[a-z]" if index == 1 else "[a-z]k" if index == len(context.explicit) - 1 else None
        return bool(modes and re.search(rf"[A-Z](8|16|32){modes}(_TC)?$", context.opcode))
