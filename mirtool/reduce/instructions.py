"""Removing instructions. A result that is still read gets a stub: an `IMPLICIT_DEF` of it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from mirtool.analysis import LiveRegisters
from mirtool.edit import Editor
from mirtool.edit.call_sites import following_calls
from mirtool.edit.registers import Declaration, declarations
from mirtool.model import Block, Function, Instruction, Module, Register
from mirtool.target import Subtarget


def is_stub(instruction: Instruction) -> bool:
    return instruction.opcode in ("IMPLICIT_DEF", "G_IMPLICIT_DEF")


def stub_for(function: Function, register: Register, declared: Declaration | None) -> Instruction:
    """A definition of the register that computes nothing."""
    register_class, llt = declared or Declaration()
    undef = register.undef and register.subreg is not None
    result = Register(register.name, True, register_class, llt, register.subreg, undef=undef)
    is_generic = llt is not None and not function.selected
    return Instruction("G_IMPLICIT_DEF" if is_generic else "IMPLICIT_DEF", [result])


def undefined_registers(module: Module) -> set[tuple[str, str]]:
    """The registers that a stub defines or that are read as `undef`, with their function's name."""
    return {
        (function.name, operand.name)
        for function in module.functions
        for instruction in function.instructions()
        for operand in instruction.operands
        if isinstance(operand, Register) and (operand.undef or is_stub(instruction))
    }


def virtual_reads(instructions: Iterable[Instruction]) -> set[str]:
    """The virtual registers that the instructions read. Debug instructions do not count."""
    return {
        operand.name
        for instruction in instructions
        if not instruction.is_debug
        for operand in instruction.operands
        if isinstance(operand, Register) and operand.is_virtual and operand.reads
    }


def erase(function: Function, subtarget: Subtarget | None, going: Iterable[Instruction]) -> None:
    """Remove instructions, and leave a stub for each of their results that is still read."""
    gone = {id(instruction): instruction for instruction in going}
    read = virtual_reads(each for each in function.instructions() if id(each) not in gone)
    declared = declarations(function)
    liveins = {block.number: block.liveins for block in function.blocks}
    # Where liveness is not tracked, a physical register can be read without a definition.
    is_tracked = subtarget and function.tracks_reg_liveness
    with following_calls(function):
        for block in function.blocks:
            leaving = (
                live.register
                for edge in block.successors or ()
                for live in liveins.get(edge.number, ())
            )
            live = LiveRegisters(subtarget, leaving)
            backwards = []
            for instruction in reversed(block.instructions):
                if id(instruction) in gone:
                    needed = (
                        each
                        for each in instruction.defs
                        if each.name in read
                        or (is_tracked and each.is_physical and each.name in live)
                    )
                    for register in needed:
                        backwards.append(stub_for(function, register, declared.get(register.name)))
                        backwards[-1].in_bundle = instruction.in_bundle
                    live.remove_written([instruction])
                else:
                    live.step_back([instruction])
                backwards.append(instruction)
            block.instructions = backwards[::-1]
            _move_stubs_below_phis(block)
    Editor(function).erase(*gone.values())


def _move_stubs_below_phis(block: Block) -> None:
    end = max((at for at, each in enumerate(block.instructions, 1) if each.is_phi), default=0)
    block.instructions[:end] = sorted(block.instructions[:end], key=is_stub)


def find_stubs(function: Function) -> Iterator[Instruction]:
    """The stubs that `undef` can replace. A generic register needs a def, so its stub stays."""
    return (each for each in function.instructions() if each.opcode == "IMPLICIT_DEF")


def undefine(function: Function, subtarget: Subtarget | None, stubs: list[Instruction]) -> None:
    """Remove stubs, and mark what read them as `undef`."""
    gone = set(map(id, stubs))
    virtual = {each.name for stub in stubs for each in stub.defs if each.is_virtual}
    for block in function.blocks:
        physical: set[str] = set()
        for instruction in block.instructions:
            if not instruction.is_debug:
                instruction.operands = [
                    replace(each, undef=True, killed=False, internal=False)
                    if isinstance(each, Register)
                    and each.reads
                    and (each.name in virtual or each.name in physical)
                    else each
                    for each in instruction.operands
                ]
            written = {each.name for each in instruction.defs if each.is_physical}
            if id(instruction) in gone:
                physical |= written | _subregisters(subtarget, written)
            else:
                physical -= written
    Editor(function).erase(*stubs)


def _subregisters(subtarget: Subtarget | None, names: set[str]) -> set[str]:
    known = (subtarget.registers.get(name[1:]) for name in names) if subtarget else ()
    return {f"${part}" for register in known if register for part in register.subregs}
