"""Follow the physical registers through each block, as llc's verifier does."""

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from mirtool.model import (
    NO_REGISTER,
    CustomRegisterMask,
    Instruction,
    Operand,
    Register,
    RegisterMask,
)
from mirtool.syntax.parse_instructions import INLINE_ASM
from mirtool.target import Target

if TYPE_CHECKING:
    from mirtool.rulekit.context import FunctionContext


class UndefinedRead(NamedTuple):
    """A read of a register of which no part is live."""

    position: int
    instruction: Instruction
    operand: Register


class _Parts(dict[str, frozenset[str]]):
    """By `$name`: the register and its subregisters, without `$`. Empty for an unknown one."""

    def __init__(self, target: Target) -> None:
        self.registers = target.registers

    def __missing__(self, name: str) -> frozenset[str]:
        register = self.registers.get(name[1:])
        parts = self[name] = register.subregs | {register.name} if register else frozenset()
        return parts


parts_of = lru_cache(maxsize=64)(_Parts)


class PhysicalLiveness:
    """Which registers are live at the end of each block, and which reads find none."""

    def __init__(self, context: "FunctionContext", target: Target) -> None:
        self.context = context
        self.target = target
        self.parts = parts_of(target)
        self.renamed = context.backend.renamed_implicit_registers(context)
        self.readable: set[str] = set()
        """The registers that have turned out to be reserved."""
        self.undefined_reads: list[UndefinedRead] = []
        pristine = self._pristine()
        self.live_out: list[set[str]] = []
        for position, block in enumerate(context.blocks):
            live = pristine.union(*(self.parts[each.register] for each in block.liveins))
            self._follow(position, block.instructions, live)
            self.live_out.append(live)

    def _pristine(self) -> set[str]:
        """The callee-saved registers that the prologue leaves alone. They are live everywhere."""
        function = self.context.function
        objects = (*(function.fixed_stack or ()), *(function.stack or ()))
        saved = [each.callee_saved_register for each in objects if each.callee_saved_register]
        if not saved and not (
            function.frame_info and function.frame_info.is_callee_saved_info_valid
        ):
            return set()
        if function.callee_saved_registers is not None:
            names = {name[1:] for name in function.callee_saved_registers}
        else:
            names = set(self.context.backend.callee_saved(self.context))
        names.difference_update(*(self.parts[name] for name in saved))
        return set().union(*(self.parts[f"${name}"] for name in names))

    def _follow(self, position: int, instructions: list[Instruction], live: set[str]) -> None:
        """All of a bundle reads first; then registers die, and then they are defined."""
        parts, renamed, readable = self.parts, self.renamed, self.readable
        ended: list[frozenset[str]] = []
        defined: list[frozenset[str]] = []
        masks: list[frozenset[str]] = []
        for instruction in instructions:
            if (ended or defined or masks) and not instruction.in_bundle:
                _step(live, ended, masks, defined)
            if instruction.opcode.startswith("DBG_"):
                continue
            for operand in instruction.operands:
                if type(operand) is not Register:
                    if type(operand) is RegisterMask or type(operand) is CustomRegisterMask:
                        masks += self.preserved(operand)
                    continue
                name = operand.name
                if name[0] == "%" or name == NO_REGISTER:
                    continue
                if name in renamed and operand.implicit and not instruction.in_bundle:
                    name = self._implicit_name(instruction, name)
                if operand.is_def:
                    (ended if operand.dead else defined).append(parts[name])
                elif not (operand.undef or operand.internal):
                    if operand.killed:
                        ended.append(parts[name])
                    if name not in readable and live.isdisjoint(parts[name]):
                        if self._is_undefined(instruction, name):
                            self.undefined_reads.append(
                                UndefinedRead(position, instruction, operand)
                            )
        _step(live, ended, masks, defined)

    def _implicit_name(self, instruction: Instruction, name: str) -> str:
        return name if instruction.opcode in INLINE_ASM else self.renamed.get(name, name)

    def preserved(self, mask: Operand) -> Iterator[frozenset[str]]:
        if isinstance(mask, CustomRegisterMask):
            yield frozenset(name[1:] for name in mask.registers)
        elif isinstance(mask, RegisterMask) and mask.name in self.target.register_masks:
            yield self.target.register_masks[mask.name].preserved

    def _is_undefined(self, instruction: Instruction, name: str) -> bool:
        """A reserved register is always readable, and so is one inside another implicit operand."""
        registers = self.target.registers
        register = registers.get(name[1:])
        if register is None or register.name in self.context.maybe_reserved:
            self.readable.add(name)
            return False
        for operand in instruction.operands:
            if isinstance(operand, Register) and operand.implicit and operand.is_physical:
                other = registers.get(self._implicit_name(instruction, operand.name)[1:])
                if other and other.name != register.name and not register.units & ~other.units:
                    return False
        return True


def _step(
    live: set[str],
    ended: list[frozenset[str]],
    masks: list[frozenset[str]],
    defined: list[frozenset[str]],
) -> None:
    live.difference_update(*ended)
    if masks:
        live.intersection_update(*masks)
    live.update(*defined)
    del ended[:], masks[:], defined[:]
