"""The frame registers, predication and branches of ARM and Thumb."""

from collections.abc import Iterable

from mirtool.backends import exits
from mirtool.backends.base import KnownBackend, subtarget_of
from mirtool.backends.exits import TerminatorKind
from mirtool.backends.frame import Frame
from mirtool.model import Block, Immediate, Instruction
from mirtool.rulekit.context import FunctionContext
from mirtool.target import Subtarget

ALWAYS = 14
"""The condition code of an instruction that is not predicated."""


class ARM(KnownBackend):
    def alignment(self, context: FunctionContext) -> int:
        if abi := context.selection.flag_value("target-abi"):
            return 16 if abi == "aapcs16" else 8 if abi.startswith("aapcs") else 4
        return super().alignment(context)

    def also_reserved(self, frame: Frame, subtarget: Subtarget) -> Iterable[str]:
        """With position-independent data, r9 holds the static base."""
        model = frame.selection.flag_value("relocation-model")
        return ("r9",) if model in ("rwpi", "ropi-rwpi") else ()

    def reserves_frame_pointer(self, frame: Frame, subtarget: Subtarget) -> bool:
        return frame.reserves_pointer or super().reserves_frame_pointer(frame, subtarget)

    def has_base_pointer(self, frame: Frame, subtarget: Subtarget) -> bool:
        is_thumb = subtarget.has("thumb-mode")
        is_thumb1 = is_thumb and not subtarget.has("thumb2")
        reach = 510 if is_thumb1 else 2047
        moves_sp = frame.is_dynamic or (frame.max_call_frame_size or 0) >= reach
        if moves_sp and (is_thumb1 or frame.is_realigned):
            return True
        return is_thumb and frame.is_dynamic and (frame.info.local_frame_size or 0) >= 128

    def is_predicated(self, context: FunctionContext, instruction: Instruction) -> bool:
        declared = context.opcodes[instruction.opcode].operands
        for info, operand in zip(declared, exits.explicit_operands(instruction), strict=False):
            if info.is_predicate:
                return not (isinstance(operand, Immediate) and operand.value == ALWAYS)
        return False

    def kind_of(self, context: FunctionContext, instruction: Instruction) -> TerminatorKind:
        opcode = instruction.opcode
        if opcode == "t2DoLoopStartTP" or "SpeculationBarrier" in opcode:
            return TerminatorKind.IGNORED
        if opcode == "t2LoopEnd" and (subtarget := subtarget_of(context)).has("use-mipipeliner"):
            # The pipeliner also needs a scheduling model.
            return (
                TerminatorKind.CONDITIONAL
                if subtarget.cpu.startswith("cortex-m")
                else TerminatorKind.OPAQUE
            )
        return super().kind_of(context, instruction)

    def analyze_branch(self, context: FunctionContext, block: Block) -> exits.Exit | None:
        branches = self.terminators(context, block)
        for index, (instruction, kind) in enumerate(branches):
            if kind is TerminatorKind.JUMP and not self.is_predicated(context, instruction):
                # What follows a sure jump must be understood, and is then forgotten.
                return _read(branches[index:]) and _read(branches[: index + 1])
        return _read(branches)


def _read(branches: list[exits.Terminator]) -> exits.Exit | None:
    return exits.read_backwards(branches, lambda branch, found: False)
