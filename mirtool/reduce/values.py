"""Replacing the result of a generic operation by a simpler value that is still defined."""

from collections.abc import Callable, Iterator
from functools import partial

from mirtool.edit import Editor
from mirtool.model import Function, Instruction, Register
from mirtool.target import Subtarget

STAND_INS = frozenset(("G_CONSTANT", "G_TRUNC", "G_ZEXT"))
"""The opcodes that take an operation's place."""

_Source = Callable[[Editor, Instruction], Register | int | None]
"""It chooses the register or the constant that is to replace an instruction's result."""


def find_operations(function: Function) -> Iterator[Instruction]:
    """The generic instructions that compute one value from registers.

    There are none after legalization, where a new cast or constant might not be legal.
    """
    for each in () if function.legalized else function.instructions():
        if each.opcode.startswith("G_") and len(each.defs) == 1 and each.uses:
            yield each


def _operand(index: int, editor: Editor, instruction: Instruction) -> Register | None:
    return next(iter(instruction.uses[index:]), None)


def _argument(index: int, editor: Editor, instruction: Instruction) -> Register | None:
    """One of the function's arguments, which the entry block's first copies define."""
    arguments = []
    for each in editor.function.blocks[0].instructions:
        if each.opcode != "COPY" or not each.uses or each.uses[0].is_virtual:
            break
        arguments += each.defs
    return next(iter(arguments[index:]), None)


def _replace(
    choose: _Source, function: Function, subtarget: Subtarget | None, going: list[Instruction]
) -> None:
    editor = Editor(function, subtarget)
    for instruction in reversed(going):
        if instruction in editor and _redefine(editor, instruction, choose(editor, instruction)):
            _erase_with_operands(editor, instruction)


def _redefine(editor: Editor, instruction: Instruction, source: Register | int | None) -> bool:
    """Give the users of an instruction's result the value `source`, if the types allow it."""
    result = instruction.defs[0].name
    wanted = editor.type_of(result)
    if source is None or wanted is None:
        return False
    given = editor.type_of(source.name) if isinstance(source, Register) else None
    if isinstance(source, Register) and given == wanted:
        editor.replace_all_uses(result, source)
        return True
    if instruction.is_phi or not wanted.is_scalar or wanted.kind not in "si":
        return False
    if isinstance(source, int):
        text = f"G_CONSTANT i{wanted.number} {source}"
    elif given and given.is_scalar and given.kind == wanted.kind:
        text = f"{'G_ZEXT' if given.number < wanted.number else 'G_TRUNC'} {source.name}"
    else:
        return False
    editor.insert_before(instruction, f"{result} = {text}")
    return True


def _erase_with_operands(editor: Editor, instruction: Instruction) -> None:
    """Erase an instruction, and the generic ones whose results only it needed."""
    pending = [instruction]
    while pending:
        if (dead := pending.pop()) in editor:
            editor.erase(dead)
            pending += (
                feeder
                for use in dead.uses
                for feeder in editor.definitions(use.name)
                if feeder.opcode.startswith("G_")
                and not any(editor.users(each.name) for each in feeder.defs)
            )


_SOURCES: tuple[_Source, ...] = (
    *(partial(_operand, index) for index in range(3)),
    *(partial(_argument, index) for index in range(2)),
    lambda *_: 0,
    lambda *_: 1,
)
REPLACEMENTS = tuple(partial(_replace, source) for source in _SOURCES)
"""The ways to remove an operation: replace it by an operand, an argument or a constant."""
