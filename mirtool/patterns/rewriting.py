"""Putting selected instructions in a function, with classes in place of banks and types."""

from collections.abc import Mapping
from dataclasses import replace

from mirtool.edit import Editor
from mirtool.edit.call_sites import following_calls
from mirtool.edit.comments import all_comments, leave_in_header
from mirtool.edit.registers import Declaration, declare, virtual_operands
from mirtool.model import NO_REGISTER, Comments, Function, Instruction
from mirtool.patterns.virtual_registers import VirtualRegisters


def rewrite(
    function: Function, made: Mapping[int, list[Instruction]], vregs: VirtualRegisters
) -> None:
    """Replace each instruction by those `made` of it, by its `id`. No comment is lost."""
    gone = _splice(function, made)
    merged = _Merged()
    copies = [
        each
        for each in function.instructions()
        if id(each) not in gone and _stays_in_class(each, vregs) and merged.add(each)
    ]
    Editor(function).erase(*gone.values(), *copies)
    _rename(function, merged, vregs)
    _declare(function, vregs)


class _Merged:
    """The registers that are replaced by the register that they were copied from."""

    def __init__(self) -> None:
        self._sources: dict[str, str] = {}
        self.longer_lived: set[str] = set()

    def add(self, copy: Instruction) -> bool:
        """Merge a copy's registers, unless that closes a cycle, which unreachable code can have."""
        destination, source = copy.defs[0].name, self.find(copy.uses[0].name)
        if destination != source:
            self._sources[destination] = source
            self.longer_lived.add(source)
        return destination != source

    def find(self, name: str) -> str:
        path = []
        while name in self._sources:
            path.append(name)
            name = self._sources[name]
        self._sources.update(dict.fromkeys(path, name))
        return name


def _splice(function: Function, made: Mapping[int, list[Instruction]]) -> dict[int, Instruction]:
    """Insert the new instructions, and return the old ones by their `id`.

    Each old one stays before its replacements, so that erasing it hands them its comments.
    """
    gone = {}
    with following_calls(function):
        for block in function.blocks:
            body = []
            for old in block.instructions:
                new = made[id(old)]
                body.append(old)
                if [each.opcode for each in new] == [old.opcode]:  # The header may refer to it.
                    old.operands = new[0].operands
                else:
                    gone[id(old)] = old
                    body += (replace(each, comments=Comments()) for each in new)
            block.instructions[:] = body
    return gone


def _stays_in_class(instruction: Instruction, vregs: VirtualRegisters) -> bool:
    if instruction.opcode != "COPY":
        return False
    sides = (*instruction.defs, *instruction.uses)
    are_whole = all(side.is_virtual and not side.subreg for side in sides)
    return are_whole and len({vregs.class_or_bank[side.name] for side in sides}) == 1


def _rename(function: Function, merged: _Merged, vregs: VirtualRegisters) -> None:
    defined = {operand.name for each in function.instructions() for operand in each.defs}
    for instruction, index, operand in virtual_operands(function.instructions()):
        name = merged.find(operand.name)
        if instruction.is_debug and not (name in defined and vregs.class_of(name)):
            name = NO_REGISTER
        killed = operand.killed and name not in merged.longer_lived
        instruction.operands[index] = replace(
            operand, name=name, register_class=None, type=None, killed=killed
        )


def _declare(function: Function, vregs: VirtualRegisters) -> None:
    used = {operand.name for _, _, operand in virtual_operands(function.instructions())}
    declare(
        function.instructions(), {name: Declaration(vregs.class_or_bank[name]) for name in used}
    )
    for live in function.liveins or ():
        if live.virtual_reg and live.virtual_reg not in used:
            live.virtual_reg = None
    if table := function.registers:
        leave_in_header(function, all_comments([e for e in table if f"%{e.id}" not in used]))
        function.registers = [entry for entry in table if f"%{entry.id}" in used]
        for entry in function.registers:
            entry.register_class = vregs.class_or_bank[f"%{entry.id}"]
