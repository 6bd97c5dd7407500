"""Which reads of physical registers find a value, going by live-in lists and kill flags.

This is the question that llc's verifier asks. `Liveness` asks the converse, and trusts neither.
"""

from collections.abc import Callable, Iterable, Mapping

from mirtool.analysis.registers import parts_of, preserved_by
from mirtool.analysis.virtual_reads import Read
from mirtool.model import NO_REGISTER, Block, Immediate, Instruction, Register
from mirtool.syntax.parse_instructions import INLINE_ASM
from mirtool.target import Target


class PhysicalReads:
    """The registers that hold a value at the end of each block, and the reads that find none.

    `pristine` registers, and those for which `is_reserved` is true, hold a value everywhere; both
    are named without `$`. `renamed` maps an implicit operand to the register that llc puts in its
    place. A read is also valid if the instruction has an implicit operand that is a superregister
    or, with `by_units`, that covers the register's units.
    """

    def __init__(
        self,
        blocks: Iterable[Block],
        target: Target,
        pristine: set[str],
        is_reserved: Callable[[str], bool],
        renamed: Mapping[str, str],
        by_units: bool,
    ) -> None:
        self.target = target
        self.parts = parts = parts_of(target)
        self.undefined: list[Read] = []
        """The reads of a register of which no part has a value."""
        self.live_out: list[set[str]] = []
        self._is_reserved = is_reserved
        self._renamed = renamed
        self._by_units = by_units
        self._readable = {NO_REGISTER}
        """The registers that have turned out to be reserved."""
        for position, block in enumerate(blocks):
            live = pristine.union(*[parts[each.register] for each in block.liveins])
            self._follow(position, block.instructions, live)
            self.live_out.append(live)
        del self._is_reserved  # It may refer to the owner of this object, which would form a cycle.

    def _follow(self, position: int, instructions: list[Instruction], live: set[str]) -> None:
        """Walk one block. A bundle's uses come first, then its kills, and then its defs."""
        parts, renamed, readable = self.parts, self._renamed, self._readable
        ended: list[frozenset[str]] = []
        defined: list[frozenset[str]] = []
        masks: list[frozenset[str]] = []
        for instruction in instructions:
            if (ended or defined or masks) and not instruction.in_bundle:
                _step(live, ended, masks, defined)
            for operand in instruction.operands:
                if type(operand) is not Register:
                    if type(operand) is not Immediate:
                        if (mask := preserved_by(operand, self.target)) is not None:
                            masks.append(mask)
                    continue
                name = operand.name
                if name[0] == "%" or instruction.opcode[:4] == "DBG_":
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
                            self.undefined.append(Read(position, instruction, operand))
        _step(live, ended, masks, defined)

    def _implicit_name(self, instruction: Instruction, name: str) -> str:
        return name if instruction.opcode in INLINE_ASM else self._renamed.get(name, name)

    def _is_undefined(self, instruction: Instruction, name: str) -> bool:
        """Whether a register without a value is neither reserved nor in an implicit operand."""
        registers = self.target.registers
        register = registers.get(name[1:])
        if register is None or self._is_reserved(register.name):
            self._readable.add(name)
            return False
        for operand in instruction.operands:
            if isinstance(operand, Register) and operand.implicit and operand.is_physical:
                other = registers.get(self._implicit_name(instruction, operand.name)[1:])
                if other and other.name != register.name and not register.units & ~other.units:
                    if self._by_units or register.name in other.subregs:
                        return False
        return True


def _step(
    live: set[str],
    ended: list[frozenset[str]],
    masks: list[frozenset[str]],
    defined: list[frozenset[str]],
) -> None:
    if ended:
        live.difference_update(*ended)
        ended.clear()
    if masks:
        live.intersection_update(*masks)
        masks.clear()
    if defined:
        live.update(*defined)
        defined.clear()
