"""The arguments, blocks and values of an IR function.

One reading gives both the names that MIR can refer to and the mistakes in their definitions.
"""

import re
from collections.abc import Set
from dataclasses import field
from functools import lru_cache

from mirtool.ir import opcodes, types
from mirtool.ir.faults import Fault, FaultKind
from mirtool.ir.statements import statements, swallowed_opcode
from mirtool.ir.tokens import Name, Span, name_of, outer_spans, split_at_commas
from mirtool.lazy import regex
from mirtool.model.names import quote
from mirtool.records import dataclass

_PLAIN_VOID_CALL = regex(r"(?:\s++[a-z]++)*?\s++void\s++[@%a]")
_ADDRESS_SPACE = regex(r",\s*addrspace\s*(\([^()]*\))")


@dataclass(frozen=True, slots=True)
class IRBlock:
    """A basic block of the IR."""

    name: Name
    terminator: str
    """The opcode of its last instruction."""
    address_taken: bool = False
    """Whether a `blockaddress` in the IR names it."""


@dataclass(slots=True)
class IRLocal:
    """An argument, or the result of an instruction."""

    opcode: str
    """`argument` for an argument."""
    operands: str = field(repr=False)
    """The text after the opcode, or all the text of an argument."""

    @property
    def is_alloca(self) -> bool:
        return self.opcode == "alloca"

    @property
    def is_pointer(self) -> bool | None:
        """Whether it is a pointer, or None where it would take a type checker to tell."""
        if self.opcode in opcodes.NEVER_POINTERS:
            return False
        return types.is_pointer(_result_type(self.opcode, self.operands))

    @property
    def address_space(self) -> int | None:
        """The address space that it points into, or None if it is not known to be a pointer."""
        return types.address_space(_result_type(self.opcode, self.operands))


@lru_cache(maxsize=4096)
def _result_type(opcode: str, operands: str) -> str | None:
    """The type of a result that may be a pointer, if the instruction's own text tells it."""
    if opcode == "argument" or opcode in opcodes.TYPE_FIRST:
        return types.first_type(operands)
    if opcode == "alloca":
        space = _ADDRESS_SPACE.search(operands)
        return f"ptraddrspace{space[1].replace(' ', '')}" if space else "ptr"
    mark = "to" if opcode in opcodes.POINTER_CASTS else "," if opcode in opcodes.TYPE_SECOND else ""
    spans = outer_spans(operands)
    at = next((at for at, span in enumerate(spans) if span.token == mark), None)
    if at is None or (opcode == "getelementptr" and any(span.token == "<" for span in spans[at:])):
        return None  # A vector among its pointer and indices makes a vector of pointers.
    return types.first_type(operands[spans[at].end :])


class Body:
    """What a function defines. Offsets count from the start of the function's text."""

    def __init__(self, address_taken: Set[Name]) -> None:
        self.arguments: list[Name] = []
        self.blocks: dict[Name, IRBlock] = {}
        self.values: dict[Name, IRLocal] = {}
        """In these three, an unnamed entry has the slot number by which MIR refers to it."""
        self.is_block: dict[Name, bool] = {}
        """Whether each name or number, as the IR writes it, is a block and not a value."""
        self.returns: list[Span] = []
        """The operands of each `ret`."""
        self.faults: list[Fault] = []
        self.is_understood = True
        """Whether every instruction was known. If not, blocks and numbers are only a guess."""
        self._address_taken = address_taken
        self._slots = 0
        self._next_number = 0

    def read_arguments(self, code: str, start: int, end: int) -> None:
        """Read the list between the parentheses of a function's header."""
        for text, spelling, offset in _arguments(code[start:end]):
            name = self._define(spelling, start + offset, is_block=False)[1]
            self.arguments.append(name)
            self.values[name] = IRLocal("argument", text)

    def read_blocks(self, code: str, start: int, end: int) -> None:
        """Read what stands between the braces of a definition."""
        block: tuple[Name, Name] | None = None
        values, define = self.values, self._define
        for statement in statements(code, start, end):
            label, result, opcode, operands = statement.groups()
            if label is not None:
                self._end_without_terminator(block, statement.start("label"), label)
                block = define(label, statement.start("label"), is_block=True)
                continue
            if opcode == "uselistorder":
                break
            if block is None:
                block = define(None, statement.start("opcode"), is_block=True)
            if opcode not in opcodes.OPCODES and not opcode.startswith("#dbg_"):
                self._unknown_instruction(opcode, statement.start("opcode"))
            elif "\n" in operands and (word := swallowed_opcode(operands)):
                self._unknown_instruction(word.token, statement.start("operands") + word.start)
            if result is not None:
                offset = statement.start("result")
                values[define(result, offset, is_block=False)[1]] = IRLocal(opcode, operands)
                if _is_void(opcode, operands):
                    message = f"this '{opcode}' has no result, so it cannot be named %{result}"
                    self._report(FaultKind.TYPE, message, offset, f"%{result}")
            elif opcode in opcodes.OPCODES and not _is_void(opcode, operands):
                name = define(None, statement.start("opcode"), is_block=False)[1]
                values[name] = IRLocal(opcode, operands)
            if opcode in opcodes.TERMINATORS:
                self._end_block(block, statement)
                block = None
        self._end_without_terminator(block, end, "}")
        if not self.blocks:
            message = "a definition needs at least one block, such as 'unreachable'"
            self._report(FaultKind.MISSING_TERMINATOR, message, end, "}")

    def _define(self, spelling: str | None, offset: int, is_block: bool) -> tuple[Name, Name]:
        """Define a block or a value, and return its name in the IR and its name in MIR.

        The two differ because the IR may skip numbers, while MIR counts without gaps.
        """
        name = "" if spelling is None else name_of(spelling)
        if name and isinstance(name, str):
            if name in self.is_block:
                message = f"the function defines %{spelling} twice"
                self._report(FaultKind.REDEFINED, message, offset, str(spelling))
            self.is_block[name] = is_block
            return name, name
        number = name if isinstance(name, int) else self._next_number
        if number != self._next_number and self.is_understood:
            self._misnumbered(number, offset)
        self.is_block[number] = is_block
        self._next_number = number + 1
        self._slots += 1
        return number, self._slots - 1

    def _misnumbered(self, number: int, offset: int) -> None:
        expected = self._next_number
        if number > expected:
            kind, cause = FaultKind.SKIPPED_LOCAL_NUMBER, "this LLVM allows no gap before"
        elif self.is_block.get(number):
            kind, cause = FaultKind.NUMBERING, "a block has already taken the number"
        elif number in self.is_block:
            kind, cause = FaultKind.NUMBERING, "an earlier value has already taken the number"
        else:
            kind, cause = FaultKind.NUMBERING, "numbers must rise, so it is too late for"
        self._report(kind, f"{cause} %{number}; the next is %{expected}", offset, str(number))

    def _end_block(self, block: tuple[Name, Name], terminator: re.Match[str]) -> None:
        written, name = block
        opcode, operands = terminator.group("opcode", "operands")
        self.blocks[name] = IRBlock(name, opcode, written in self._address_taken)
        if opcode == "ret":
            self.returns.append(Span(operands, *terminator.span("operands")))
        elif opcode == "invoke" and not re.search(r"\bto\s+label\b", operands):
            message = "an 'invoke' must end in 'to label %NORMAL unwind label %PAD'"
            self._report(FaultKind.SYNTAX, message, terminator.start("opcode"), opcode)

    def _end_without_terminator(
        self, block: tuple[Name, Name] | None, offset: int, text: str
    ) -> None:
        if block is not None:
            written, name = block
            self.blocks[name] = IRBlock(name, "", written in self._address_taken)
            if self.is_understood:
                message = f"the block %{quote(written)} ends here without a terminator"
                hint = "such as 'br', 'ret' or 'unreachable'"
                self._report(FaultKind.MISSING_TERMINATOR, f"{message}, {hint}", offset, text)

    def _unknown_instruction(self, word: str, offset: int) -> None:
        self.is_understood = False
        if word[0].isalpha():
            kind, message = FaultKind.UNKNOWN_INSTRUCTION, f"LLVM IR has no instruction '{word}'"
            self.faults.append(Fault(kind, message, offset, word, opcodes.OPCODES))
        else:
            message = f"expected an instruction of LLVM IR, but found '{word}'"
            hint = "; a comment in the IR starts with ';'" if word[0] in "#/" else ""
            self._report(FaultKind.SYNTAX, message + hint, offset, word)

    def _report(self, kind: FaultKind, message: str, offset: int, text: str) -> None:
        self.faults.append(Fault(kind, message, offset, text))


def _is_void(opcode: str, operands: str) -> bool:
    if opcode not in opcodes.CALLS:
        return opcode in opcodes.WITHOUT_RESULT
    return "void" in operands and bool(
        _PLAIN_VOID_CALL.match(operands) or types.first_type(operands) == "void"
    )


@lru_cache(maxsize=1024)
def _arguments(text: str) -> tuple[tuple[str, str | None, int], ...]:
    """Each argument of a list: its text, the spelling of its name, and the offset of that."""
    found = []
    for argument in split_at_commas(text):
        spans = outer_spans(argument.token)
        if spans and spans[0].token != "...":
            last = spans[-1]
            name = last.token[1:] if len(spans) > 1 and last.token[0] == "%" else None
            found.append((argument.token, name, argument.start + last.start))
    return tuple(found)
