"""The flag words of inline assembly, which hold the number of a register class.

TableGen hands those numbers out anew in every release. Since LLVM 23, llc prints words in their
place, and reads both.
"""

import re
from collections.abc import Iterator

from mirtool.migrate.migration import Migration
from mirtool.model import AsmFlags, AsmGroup, Immediate, Instruction, Register
from mirtool.rewrite.instruction_text import instructions_in
from mirtool.syntax.keywords import ASM_ROLES
from mirtool.syntax.parse_instructions import INLINE_ASM

_FLAG_BITS = {
    "sideeffect": 1,
    "alignstack": 2,
    "attdialect": 0,
    "inteldialect": 4,
    "mayload": 8,
    "maystore": 16,
    "isconvergent": 32,
    "unwind": 64,
}
_REGISTER_ROLES = (1, 2, 3)
"""The kinds of operand group that can have a class: use, definition, and early clobber."""
_TIED, _FOLDABLE = 1 << 31, 1 << 30
_CLASS_SHIFT, _CLASS_MASK = 16, 0x3FFF
_COMMENTED_GROUP = r"\b(\d{1,10})( /\* reg(?:use|def|def-ec):(\w+)[^*]*\*/)"
_WORDS = "|".join((*_FLAG_BITS, *ASM_ROLES))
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
    if flag & 7 not in _REGISTER_ROLES or flag & _TIED or number < 0:
        return
    commented = re.match(r"[\w-]+:(\w+)", group.comment or "")
    classes = test.old.classes.values() if test.old and not commented else ()
    name = (
        commented[1] if commented else next((c.name for c in classes if c.number == number), None)
    )
    if new_flag := _with_class(test, flag, name):
        _replace(test, instruction, index, r"\d+", str(new_flag))
    else:
        what = f"the register class in the flag word {flag} is numbered for {test.source}"
        test.warn("stale-number", instruction.line, f"{what}, and may differ in {test.goal}")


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
        if found := re.match(old, item.text):
            test.splice(instruction.line, item.start, item.start + found.end(), new)


def words_up(test: Migration) -> None:
    """CHECK lines must have the words. The code keeps its numbers, which say more than words do."""
    for number in test.lines_with("/* "):
        if number in test.checks:
            test.substitute_in(number, _COMMENTED_NUMBER, r"\1")


def words_down(test: Migration) -> None:
    """The code gets numbers. Its CHECK lines take any number, which their comment then fixes."""
    for _, instruction in list(test.instructions(*INLINE_ASM)):
        for index, operand in enumerate(instruction.operands):
            if isinstance(operand, AsmFlags):
                value: int | None = sum(_FLAG_BITS.get(word, 0) for word in operand.words)
            elif isinstance(operand, AsmGroup):
                value = _flag_word(test, operand, _group_size(instruction, index))
            else:
                continue
            if value is not None:
                text = test.edits[instruction.line]
                item = next(
                    instructions_in(test.mask(instruction.line), instruction.opcode)
                ).operands[index]
                _replace(
                    test, instruction, index, ".*", f"{value} /* {text[item.start : item.end]} */"
                )
    for number in test.lines_with("INLINEASM"):
        if number in test.checks:
            test.substitute_in(
                number, rf"(?<=, )((?:{_WORDS})\b[^,]*?)(?=,| ::|$)", r"{{[0-9]+}} /* \1 */"
            )


def _group_size(instruction: Instruction, index: int) -> int:
    """How many registers or immediates follow a group's words."""
    size = 0
    for operand in instruction.operands[index + 1 :]:
        is_implicit = isinstance(operand, Register) and operand.implicit
        if isinstance(operand, AsmGroup) or (
            size and (is_implicit or not isinstance(operand, Register))
        ):
            break
        size += 1
    return size


def _flag_word(test: Migration, group: AsmGroup, size: int) -> int | None:
    """The number for a group; None for a memory operand, whose constraint has no known code."""
    flag = ASM_ROLES.index(group.role) + 1 | size << 3 | _FOLDABLE * group.foldable
    if group.tied_to is not None:
        return flag | _TIED | group.tied_to << _CLASS_SHIFT
    if group.role == "mem":
        return None
    return _with_class(test, flag, group.constraint) if group.constraint else flag
