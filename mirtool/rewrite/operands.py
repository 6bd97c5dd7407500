"""Inserting and dropping an operand. Each undoes the other, byte for byte."""

import re
from collections.abc import Callable
from functools import cached_property

from mirtool.rewrite.changes import InsertOperand, OperandChange
from mirtool.rewrite.instruction_text import InstructionText, Item, instructions_in
from mirtool.rewrite.lit_file import LitFile, Untranslatable
from mirtool.rewrite.masks import PART, WILDCARD, open_words, word_regex
from mirtool.target import OpcodeFlag

_UNFINISHED = re.compile(rf"(?:[-%$@&.(]|\$[a-z]|%[-a-z]+|killed|renamable|undef|{WILDCARD})$")
"""The end of a pattern that gives only the start of its last operand."""
_TIE = re.compile(r"\(tied-def (\d{1,9})\)")
_USES_VARIABLE = re.compile(r"\[\[(\$?\w+)\]\]")
_DEFINES_VARIABLE = re.compile(r"\[\[(\$?\w+):")


Filter = Callable[[InstructionText], bool]


def change_operands(test: LitFile, change: OperandChange, applies: Filter = lambda _: True) -> None:
    """Apply an `InsertOperand` or a `DropOperand` to the code and the CHECK lines."""
    _OperandEdit(test, change, applies).run()


def append_operand(test: LitFile, number: int, opcode: str, text: str) -> None:
    """Put an operand after the last one of an instruction, if its line is sure to show them all."""
    for each in instructions_in(test.mask(number), opcode):
        is_whole = number not in test.checks or each.is_closed or test.is_generated
        if is_whole and not any(item.is_wildcard for item in each.operands[-1:]):
            test.splice(number, *_inserting(each, each.operand_count, text))


class _OperandEdit:
    def __init__(self, test: LitFile, change: OperandChange, applies: Filter) -> None:
        self.test = test
        self.opcode, self.index = change.opcode, change.index
        self.text = change.text.strip() if isinstance(change, InsertOperand) else None
        """The operand to insert, or None if one is to be dropped."""
        self.found = [
            (number, instruction)
            for number in test.lines_with(self.opcode)
            for instruction in instructions_in(test.mask(number), self.opcode)
            if applies(instruction)
        ]

    def run(self) -> None:
        for number, instruction in self.found:
            try:
                if number in self.test.checks:
                    self._change_check(number, instruction)
                else:
                    self._change_code(number, instruction)
            except Untranslatable as reason:
                self.test.give_up(number, str(reason), instruction.start + 1)
        self._report_open_opcodes()

    @cached_property
    def _operand_counts(self) -> tuple[int, int] | None:
        """How many defs and explicit operands the opcode has, by the code or else by the tables."""
        known = self.test.selection.opcodes().get(self.opcode)
        if known and known.flags & OpcodeFlag.VARIADIC:
            return None
        in_code = (each for number, each in self.found if number not in self.test.checks)
        shapes = {(len(each.defs), each.explicit_count) for each in in_code}
        if len(shapes) == 1:
            return shapes.pop()
        return (known.num_defs, len(known.operands)) if known else None

    def _change_code(self, number: int, instruction: InstructionText) -> None:
        if any(item.is_unclosed for item in instruction.items):
            raise Untranslatable("a '(' is not closed, so the operands cannot be told apart")
        count = len(instruction.defs) + instruction.operand_count
        if self.index >= count + (self.text is not None):
            what = "dropped" if self.text is None else "inserted"
            raise Untranslatable(
                f"this {self.opcode} has {count} operands, so operand {self.index} cannot be {what}"
            )
        moved = (*instruction.defs, *instruction.operands)[self.index :]
        moves_a_def = self.index < len(instruction.defs) or any(
            "def " in each.text for each in moved
        )
        if moves_a_def and "debug-instr-number" in self.test.edits[number]:
            message = "a definition moves, so references to this debug-instr-number may be stale"
            self.test.warn("stale-number", number, message)
        self._change(number, instruction, self.index)

    def _change_check(self, number: int, instruction: InstructionText) -> None:
        """Change a CHECK line, which may omit operands at either end or hide some in a wildcard."""
        unwritten = self._unwritten_defs(instruction)
        index = self.index - unwritten
        if index < 0 or (unwritten and not instruction.defs and self._inserts_def(index)):
            return
        items = [*instruction.defs, *instruction.operands]
        passed = items[len(instruction.defs) : index + (self.text is None)]
        if any(item.is_wildcard for item in passed) and not self._is_whole(instruction, unwritten):
            last = instruction.items[-1]
            wildcards = [item for item in passed if item.is_wildcard]
            if wildcards == [last] and last.text.endswith(WILDCARD):  # It will still match.
                return
            raise Untranslatable(f"a wildcard hides which operand of {self.opcode} is {self.index}")
        if index < len(items):
            self._refuse_to_drop_variable(number, items[index])
        elif not self._appends(instruction, index, unwritten):
            self._refuse_continuation(number)
            return
        self._change(number, instruction, index)

    def _unwritten_defs(self, instruction: InstructionText) -> int:
        """How many definitions come before the first operand that a pattern shows."""
        if self.test.is_generated:
            return 0
        if self._operand_counts:
            return max(self._operand_counts[0] - len(instruction.defs), 0)
        if instruction.defs and not any(item.is_wildcard for item in instruction.defs):
            return 0
        shown = {len(each.defs) for _, each in self.found if each.defs}
        in_code = {len(each.defs) for number, each in self.found if number not in self.test.checks}
        if len(counts := in_code or shown) == 1:
            return max(counts.pop() - len(instruction.defs), 0)
        if instruction.items:
            raise Untranslatable(f"it is not known how many definitions this {self.opcode} has")
        return self.index + 1

    def _is_whole(self, instruction: InstructionText, unwritten: int) -> bool:
        """Whether a pattern has an item for each explicit operand."""
        if self._operand_counts and not self.test.is_generated:
            return unwritten + instruction.explicit_count >= self._operand_counts[1]
        return self.test.is_generated

    def _appends(self, instruction: InstructionText, index: int, unwritten: int) -> bool:
        """Whether the new operand goes right after the last one that a pattern shows."""
        if self.text is None or index > len(instruction.defs) + instruction.operand_count:
            return False
        if instruction.is_closed:
            return True
        for last in instruction.items[-1:]:
            if not last.text or last.is_unclosed or _UNFINISHED.search(last.text):
                return False
        return self._is_whole(instruction, unwritten)

    @cached_property
    def _used_variables(self) -> set[str]:
        patterns = (check.pattern for check in self.test.checks.values())
        return {name for pattern in patterns for name in _USES_VARIABLE.findall(pattern)}

    def _refuse_to_drop_variable(self, number: int, item: Item) -> None:
        if self.text is None and (PART in item.text or item.is_wildcard):
            for name in _DEFINES_VARIABLE.findall(self.test.edits[number][item.start : item.end]):
                if name in self._used_variables:
                    raise Untranslatable(f"operand {self.index} defines [[{name}]], which is used")

    def _refuse_continuation(self, number: int) -> None:
        following = self.test.checks.get(number + 1)
        if following and following.suffix == "SAME":
            raise Untranslatable(f"the operands of this {self.opcode} go on in the next line")

    def _inserts_def(self, index: int) -> bool:
        return index == 0 and self.text is not None and self.text.startswith("def ")

    def _change(self, number: int, instruction: InstructionText, index: int) -> None:
        defs = instruction.defs
        if self.text is None:
            edit = _dropping(instruction, index)
        elif index < len(defs) or self._inserts_def(index - len(defs)):
            edit = _inserting_def(instruction, index, self.text.removeprefix("def "))
        else:
            edit = _inserting(instruction, index - len(defs), self.text)
        self.test.splice(number, *edit)
        if "tied-def" in self.test.edits[number]:
            self.test.substitute_in(number, _TIE, self._moved_tie)

    def _moved_tie(self, tie: re.Match[str]) -> str:
        tied = int(tie[1])
        step = -(tied > self.index) if self.text is None else tied >= self.index
        return f"(tied-def {tied + step})"

    def _report_open_opcodes(self) -> None:
        """Warn of a pattern such as `ADD{{[WX]}}ri %0, 1`, which matches other opcodes too."""
        for number, check in self.test.checks.items():
            pattern = self.test.edits[number][self.test.start_of(number) :].rstrip()
            for word in open_words(pattern) if "{{" in pattern and not check.is_literal else ():
                regex, end = word_regex(word), word[-1].column + len(word[-1].text)
                is_opcode = regex and regex.fullmatch(self.opcode) and not regex.fullmatch("$r0")
                if is_opcode and end < len(pattern):
                    message = f"a regular expression stands for {self.opcode}, so its operands stay"
                    self.test.give_up(number, message, check.pattern_column + word[0].column)


Edit = tuple[int, int, str]
"""Two offsets into a line, and the text that takes the place of what is between them."""


def _inserting(instruction: InstructionText, position: int, text: str) -> Edit:
    items = instruction.items
    if position < len(items) and items[position].text:
        return items[position].start, items[position].start, f"{text}, "
    end, comma = (items[position - 1].end, ",") if position else (instruction.opcode_end, "")
    return end, end, f"{comma} {text}"


def _inserting_def(instruction: InstructionText, position: int, text: str) -> Edit:
    defs = instruction.defs
    if position < len(defs):
        return defs[position].start, defs[position].start, f"{text}, "
    if defs:
        return defs[-1].end, defs[-1].end, f", {text}"
    return instruction.start, instruction.start, f"{text} = "


def _dropping(instruction: InstructionText, index: int) -> Edit:
    defs = instruction.defs
    items, position = (defs, index) if index < len(defs) else (instruction.items, index - len(defs))
    item = items[position]
    if position + 1 < len(items) and items[position + 1].text:
        return item.start, items[position + 1].start, ""
    if position:
        return items[position - 1].end, item.end, ""
    if items is defs:
        return item.start, instruction.start, ""
    return instruction.opcode_end, items[-1].end, ""
