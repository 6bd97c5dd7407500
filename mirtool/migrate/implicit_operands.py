"""The implicit operands that opcodes gain over time, such as `$mxcsr`, `$fpcr` and `$mode`."""

from collections.abc import Iterator

from mirtool.migrate.draft import Draft
from mirtool.model import Instruction, Register
from mirtool.syntax.parse_instructions import locate
from mirtool.target import Opcode, OpcodeFlag, Subtarget


def add_implicit_operands(draft: Draft) -> None:
    """Add those that the goal's llc insists on, if they are of reserved registers.

    To add any other would change what is live, which is for the test's author to decide.
    """
    old, new = draft.subtarget_in(draft.source), draft.subtarget_in(draft.goal)
    if new is None:
        return
    for function in draft.module.functions:
        for instruction in function.instructions():
            if missing := list(_missing(instruction, old, new)):
                _append(draft, instruction, ", ".join(missing))


def _missing(instruction: Instruction, old: Subtarget | None, new: Subtarget) -> Iterator[str]:
    opcode = new.opcodes.get(instruction.opcode)
    if opcode is None or opcode.flags & OpcodeFlag.CALL:  # llc does not check those of a call.
        return
    # One that the old version needed too is left out on purpose.
    settled = set(_implicit(old.opcodes.get(instruction.opcode) if old else None))
    settled.update(
        (operand.name[1:], operand.is_def)
        for operand in instruction.operands
        if isinstance(operand, Register) and operand.implicit
    )
    for register, is_def in _implicit(opcode):
        if (register, is_def) not in settled and register in new.reserved:
            yield f"{'implicit-def' if is_def else 'implicit'} ${register}"


def _implicit(opcode: Opcode | None) -> Iterator[tuple[str, bool]]:
    """Each register, and whether it is written."""
    if opcode is not None:
        yield from ((register, True) for register in opcode.implicit_defs)
        yield from ((register, False) for register in opcode.implicit_uses)


def _append(draft: Draft, instruction: Instruction, operands: str) -> None:
    line = draft.edits[instruction.line]
    if opcode := locate(line, "opcode"):
        last = locate(line, len(instruction.operands) - 1)
        end, gap = (last.end, ", ") if last and last.end > opcode.end else (opcode.end, " ")
        draft.edits[instruction.line] = f"{line[:end]}{gap}{operands}{line[end:]}"
