"""Making a whole function of a pasted piece, by defining what it only refers to."""

from collections.abc import Sequence
from dataclasses import replace

from mirtool.dump.reader import add_jump_table
from mirtool.model import (
    Block,
    BlockRef,
    ConstantRef,
    FixedStackRef,
    Function,
    Instruction,
    JumpTableRef,
    LowLevelType,
    Register,
    StackRef,
    Successor,
    header,
)
from mirtool.syntax import parse_instruction
from mirtool.target import Subtarget

_Reference = StackRef | FixedStackRef | ConstantRef | JumpTableRef
_OBJECT_SIZE = 16


def complete_piece(function: Function, subtarget: Subtarget | None) -> None:
    """Add the blocks, virtual registers and table entries that the piece lacks."""
    _add_table_entries(function)
    _add_blocks(function, subtarget)
    _define_registers(function, subtarget)


def _add_table_entries(function: Function) -> None:
    used = [each for instruction in function.instructions() for each in instruction.operands]
    used_memory = [m.pointer for instruction in function.instructions() for m in instruction.memory]

    def missing(kind: type[_Reference], entries: Sequence[header.TableEntry] | None) -> list[int]:
        ids = {each.id for each in (*used, *used_memory) if isinstance(each, kind)}
        return sorted(ids - {entry.id for entry in entries or ()})

    for number in missing(StackRef, function.stack):
        function.stack = [*(function.stack or ()), header.StackObject(id=number, size=_OBJECT_SIZE)]
    for number in missing(FixedStackRef, function.fixed_stack):
        entry = header.FixedStackObject(id=number, size=_OBJECT_SIZE)
        function.fixed_stack = [*(function.fixed_stack or ()), entry]
    for number in missing(ConstantRef, function.constants):
        function.constants = [*(function.constants or ()), header.Constant(id=number)]
    for number in missing(JumpTableRef, _jump_tables(function)):
        add_jump_table(function, number, [])


def _jump_tables(function: Function) -> list[header.JumpTableEntry]:
    return (function.jump_table.entries or []) if function.jump_table else []


def _add_blocks(function: Function, subtarget: Subtarget | None) -> None:
    """Add the missing blocks. Those that a PHI names come first, and jump to the PHI's block."""
    wanted = {
        int(name.rpartition(".")[2])
        for entry in _jump_tables(function)
        for name in entry.blocks or ()
    }
    leads_to: dict[int, int] = {}
    for block in function.blocks:
        wanted.update(successor.number for successor in block.successors or ())
        for instruction in block.instructions:
            numbers = [each.number for each in instruction.operands if isinstance(each, BlockRef)]
            wanted.update(numbers)
            leads_to |= dict.fromkeys(numbers if instruction.is_phi else (), block.number)

    is_generic = any(each.opcode.startswith("G_") for each in function.instructions())
    jump = (subtarget.jump if subtarget and not is_generic else None) or "G_BR %bb.2"
    before, after = [], []
    for number in sorted(wanted.difference(block.number for block in function.blocks)):
        if (to := leads_to.get(number)) is None:
            after.append(Block(number, successors=[]))
        else:
            branch = parse_instruction(jump.replace("%bb.2", f"%bb.{to}"))
            before.append(Block(number, [branch], successors=[Successor(to)]))
    function.body = [*before, *function.blocks, *after]


def _define_registers(function: Function, subtarget: Subtarget | None) -> None:
    defined = {each.name for instruction in function.instructions() for each in instruction.defs}
    undefined: dict[str, Register] = {}
    for instruction in function.instructions():
        for use in instruction.uses:
            if use.is_virtual and use.name not in defined:
                known = undefined.setdefault(use.name, Register(use.name, is_def=True))
                undefined[use.name] = replace(
                    known,
                    register_class=known.register_class
                    or use.register_class
                    or _declared_class(instruction, use, subtarget),
                    # A dump leaves out a type that an earlier operand of the instruction has shown.
                    type=known.type or use.type or _sibling_type(instruction, use),
                )
    if undefined:
        instructions = function.blocks[0].instructions
        start = sum(instruction.is_phi for instruction in instructions)
        instructions[start:start] = (
            Instruction("G_IMPLICIT_DEF" if register.type else "IMPLICIT_DEF", [register])
            for register in undefined.values()
        )


def _declared_class(
    instruction: Instruction, use: Register, subtarget: Subtarget | None
) -> str | None:
    opcode = subtarget.opcodes.get(instruction.opcode) if subtarget and not use.subreg else None
    declared = opcode.operands[instruction.operands.index(use) :] if opcode else ()
    return declared[0].register_class if declared else None


def _sibling_type(instruction: Instruction, use: Register) -> LowLevelType | None:
    if not instruction.opcode.startswith("G_"):
        return None
    before = instruction.operands[: instruction.operands.index(use)]
    types = [each.type for each in before if isinstance(each, Register) and each.type]
    return types[-1] if types else None
