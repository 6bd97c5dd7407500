"""The flag words of inline assembly, which hold the number of a register class.

TableGen assigns those numbers anew in every release. Since LLVM 23, llc prints words such as
`regdef:GR32` in place of a flag word, and reads both.
"""

import re
from collections.abc import Iterator
from functools import partial

from mirtool.migrate.migration import Migration
from mirtool.model import AsmFlags, AsmGroup, Immediate, Instruction
from mirtool.model.operands import asm_group_size
from mirtool.rewrite.instruction_text import instructions_in
from mirtool.syntax.asm_flags import MEMORY_CONSTRAINTS, TIED, flags_word, group_word
from mirtool.syntax.keywords import ASM_FLAGS, ASM_ROLES
from mirtool.syntax.parse_instructions import INLINE_ASM

_REGISTER_ROLES = (1, 2, 3)
"""The kinds of operand group that can have a class: use, definition, and early clobber."""
_CLASS_SHIFT, _CLASS_MASK = 16, 0x3FFF
_COMMENTED_GROUP = r"\b(\d{1,10})( /\* reg(?:use|def|def-ec):(\w+)[^*]*\*/)"
_WORDS = "|".join((*ASM_FLAGS, *ASM_ROLES))
_COMMENTED_NUMBER = rf"(?:\b\d+|\{{\{{[^{{}}]*\}}\}}) /\* ((?:{_WORDS})\b[^*]*?) \*/"


def renumber_classes(test: Migration) -> None:
    """Give each flag word the goal's number for its register class."""
    for _, instruction in test.instructions(*INLINE_ASM):
        for index, group in _numbered_groups(instruction):
            _renumber(test, instruction, index, group)
    for number in test.checks:
        test.substitute_in(
            number,
            _COMMENTED_GROUP,
            lambda match: f"{_with_class(test, int(match[1]), match[3]) or match[1]}{match[2]}",
        )


def _numbered_groups(instruction: Instruction) -> Iterator[tuple[int, Immediate]]:
    index, operands = 2, instruction.operands
    while index < len(operands) and isinstance(group := operands[index], Immediate):
        yield index, group
        index += 1 + (group.value >> 3 & 0x1FFF)


def _renumber(test: Migration, instruction: Instruction, index: int, group: Immediate) -> None:
    flag = group.value
    number = (flag >> _CLASS_SHIFT & _CLASS_MASK) - 1
    if flag & 7 not in _REGISTER_ROLES or flag & TIED or number < 0:
        return
    commented = re.match(r"[\w-]+:(\w+)", group.comment or "")
    if commented:
        name: str | None = commented[1]
    else:
        classes = test.old.classes.values() if test.old else ()
        name = next((each.name for each in classes if each.number == number), None)
    if new_flag := _with_class(test, flag, name):
        _replace(test, instruction, index, r"\d+", str(new_flag))
    else:
        test.warn_of_number(instruction.line, f"the register class in the flag word {flag}")


def _with_class(test: Migration, flag: int, name: str | None) -> int | None:
    """An operand group's flag word, with the goal's number for the class of that name."""
    found = test.new.classes.get(name.lower()) if test.new and name else None
    if found is None:
        return None
    return flag & ~(_CLASS_MASK << _CLASS_SHIFT) | (found.number + 1) << _CLASS_SHIFT


def _replace(test: Migration, instruction: Instruction, index: int, old: str, new: str) -> None:
    """Replace what a pattern matches at the start of an operand."""
    for each in instructions_in(test.mask(instruction.line), instruction.opcode):
        item = (*each.defs, *each.operands)[index]
        if found := re.match(old, test.edits[instruction.line][item.start : item.end]):
            test.splice(instruction.line, item.start, item.start + found.end(), found.expand(new))


def words_up(test: Migration) -> None:
    """Put the words into the CHECK lines. The code keeps its numbers, which llc still reads."""
    for number in test.lines_with("/* "):
        if number in test.checks:
            test.substitute_in(number, _COMMENTED_NUMBER, r"\1")


def words_down(test: Migration) -> None:
    """Put numbers into the code. A CHECK line matches any number, with the words as a comment."""
    for _, instruction in list(test.instructions(*INLINE_ASM)):
        for index, operand in enumerate(instruction.operands):
            if isinstance(operand, AsmFlags):
                value: int | None = flags_word(operand.words)
            elif isinstance(operand, AsmGroup):
                value = _flag_word(test, operand, asm_group_size(instruction.operands, index))
            else:
                continue
            if value is not None:
                _replace(test, instruction, index, ".*", rf"{value} /* \g<0> */")
    for number in test.lines_with("INLINEASM"):
        if number in test.checks:
            test.substitute_in(
                number, rf"(?<=, )((?:{_WORDS})\b[^,]*?)(?=,| ::|$)", r"{{[0-9]+}} /* \1 */"
            )


def _flag_word(test: Migration, group: AsmGroup, size: int) -> int | None:
    """A group's flag word, or None if the goal's number for its constraint is not known."""
    word = partial(group_word, group.role, size, tied_to=group.tied_to, foldable=group.foldable)
    if group.tied_to is not None:
        return word()
    if group.role != "mem":
        return _with_class(test, word(), group.constraint) if group.constraint else word()
    if group.constraint in MEMORY_CONSTRAINTS and test.goal.is_since(18):
        return word(constraint=MEMORY_CONSTRAINTS.index(group.constraint))
    return None
