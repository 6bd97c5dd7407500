"""Where each virtual register is defined and used."""

from collections.abc import Iterator
from typing import NamedTuple

from mirtool.model import Block, BlockRef, Function, Instruction, Register


class Site(NamedTuple):
    """One register operand, and where it stands."""

    block: int
    """The position of its block in the function."""
    position: int
    """The position of its instruction in the block."""
    instruction: Instruction
    operand: int
    """Its index among the instruction's operands."""
    register: Register


class DefUse:
    """A snapshot of a function's virtual registers, by name (`%0`), with sites in layout order."""

    def __init__(self, function: Function) -> None:
        self.defs: dict[str, list[Site]] = {}
        self.uses: dict[str, list[Site]] = {}
        """Every operand that is not a def, including `undef` and debug uses."""
        for block_position, block in enumerate(function.blocks):
            for position, instruction in enumerate(block.instructions):
                for index, operand in enumerate(instruction.operands):
                    if type(operand) is Register and operand.name[0] == "%":
                        sites = self.defs if operand.is_def else self.uses
                        site = Site(block_position, position, instruction, index, operand)
                        sites.setdefault(operand.name, []).append(site)

    def definition(self, register: str) -> Instruction | None:
        """The one instruction that defines `register`; None if there is none, or several."""
        sites = self.defs.get(register)
        if sites and sites[0].instruction is sites[-1].instruction:
            return sites[0].instruction
        return None

    def users(self, register: str) -> list[Instruction]:
        """The instructions that use `register`, each once."""
        sites = self.uses.get(register, ())
        return list({id(site.instruction): site.instruction for site in sites}.values())


def phis(block: Block) -> list[Instruction]:
    """A block's PHIs, including any that stand below other instructions."""
    return [instruction for instruction in block.instructions if instruction.is_phi]


def phi_inputs(phi: Instruction) -> Iterator[tuple[Register, BlockRef]]:
    """Each value of a well-formed PHI with the block that it comes from."""
    for value, block in zip(phi.operands[1::2], phi.operands[2::2], strict=False):
        if isinstance(value, Register) and isinstance(block, BlockRef):
            yield value, block
