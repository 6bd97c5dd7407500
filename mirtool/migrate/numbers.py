"""Numbers that TableGen hands out anew in every release, and that MIR holds as immediates."""

import re
from collections.abc import Mapping
from functools import cached_property

from mirtool.lit.line_edits import warning
from mirtool.migrate.draft import Draft
from mirtool.model import Immediate, Instruction
from mirtool.model.mapping import NEXT_LLVM
from mirtool.syntax.parse_instructions import INLINE_ASM, locate
from mirtool.target import RegisterClass, SubregIndex

_INDEX_OPERANDS = {
    "EXTRACT_SUBREG": slice(2, 3),
    "INSERT_SUBREG": slice(3, 4),
    "REG_SEQUENCE": slice(2, None, 2),
}
_REGISTER_ROLES = (1, 2, 3)
"""The kinds of operand group that can have a class: use, definition, and early clobber."""
_TIED = 1 << 31
_CLASS_SHIFT, _CLASS_MASK = 16, 0x3FFF
_COMMENTED_GROUP = r"\b(\d{1,10})( /\* reg(?:use|def|def-ec):(\w+)[^*]*\*/)"


def renumber(draft: Draft) -> None:
    """Give inline assembly its register classes' new numbers, and subregister indices names."""
    tables = _Tables(draft)
    for _, instruction in draft.instructions(*INLINE_ASM):
        _renumber_classes(draft, tables, instruction)
    for _, instruction in draft.instructions("SUBREG_TO_REG", *_INDEX_OPERANDS):
        _name_indices(draft, tables, instruction)
    for number in draft.checks:
        draft.rewrite_line(number, _COMMENTED_GROUP, tables.renumber_check)


class _Tables:
    """What the numbers stand for, in both versions."""

    def __init__(self, draft: Draft) -> None:
        self.old, self.new = draft.subtarget_in(draft.source), draft.subtarget_in(draft.goal)

    @cached_property
    def old_classes(self) -> dict[int, str]:
        return _by_number(self.old.classes if self.old else {})

    @cached_property
    def old_indices(self) -> dict[int, str]:
        return _by_number(self.old.subreg_indices if self.old else {})

    def with_class(self, flag: int, name: str | None) -> int | None:
        """An operand group's flag word, with the new number of the class of that name."""
        found = self.new.classes.get(name.lower()) if self.new and name else None
        if found is None:
            return None
        return flag & ~(_CLASS_MASK << _CLASS_SHIFT) | (found.number + 1) << _CLASS_SHIFT

    def renumber_check(self, match: re.Match[str]) -> str:
        return f"{self.with_class(int(match[1]), match[3]) or match[1]}{match[2]}"


def _by_number(records: Mapping[str, RegisterClass | SubregIndex]) -> dict[int, str]:
    return {record.number: name for name, record in records.items()}


def _renumber_classes(draft: Draft, tables: _Tables, instruction: Instruction) -> None:
    index, operands = 2, instruction.operands
    while index < len(operands) and isinstance(group := operands[index], Immediate):
        flag, count = group.value, group.value >> 3 & 0x1FFF
        number = (flag >> _CLASS_SHIFT & _CLASS_MASK) - 1
        if flag & 7 in _REGISTER_ROLES and not flag & _TIED and number >= 0:
            commented = re.match(r"[\w-]+:(\w+)", group.comment or "")
            name = commented[1] if commented else tables.old_classes.get(number)
            if new_flag := tables.with_class(flag, name):
                _replace_number(draft, instruction, index, str(new_flag))
            else:
                _warn(draft, instruction, f"the register class in the flag word {flag}")
        index += 1 + count


def _name_indices(draft: Draft, tables: _Tables, instruction: Instruction) -> None:
    last = 2 if draft.goal >= NEXT_LLVM else 3  # Of SUBREG_TO_REG, which is translated by now.
    where = _INDEX_OPERANDS.get(instruction.opcode, slice(last, last + 1))
    for index, operand in list(enumerate(instruction.operands))[where]:
        if not isinstance(operand, Immediate):
            continue
        if name := tables.old_indices.get(operand.value):
            _replace_number(draft, instruction, index, f"%subreg.{name}")
        else:
            _warn(draft, instruction, f"the subregister index {operand.value}")


def _replace_number(draft: Draft, instruction: Instruction, index: int, text: str) -> None:
    line = draft.edits[instruction.line]
    if token := locate(line, index):
        draft.edits[instruction.line] = line[: token.start] + text + line[token.end :]
    else:
        _warn(draft, instruction, f"operand {index}")


def _warn(draft: Draft, instruction: Instruction, what: str) -> None:
    message = f"{what} is numbered for LLVM {draft.source}, and may differ in {draft.goal}"
    draft.diagnostics.append(warning("stale-number", message, instruction.line))
