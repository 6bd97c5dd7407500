"""Parse one instruction."""

from collections.abc import Callable

from mirtool.diagnostics import closest
from mirtool.model import Instruction, Operand
from mirtool.model.body import ATTACHMENT_KINDS, ATTACHMENTS, INSTRUCTION_FLAGS
from mirtool.model.fields import Refers
from mirtool.syntax import parse_values as values
from mirtool.syntax.parse_memory import parse_memory_operand
from mirtool.syntax.parse_operands import parse_operand, parse_register, starts_register
from mirtool.syntax.tokens import END, Cursor, Mistake, Token, is_comment, is_word, tokenize

INLINE_ASM = ("INLINEASM", "INLINEASM_BR")

_FLAGS = frozenset(INSTRUCTION_FLAGS)
_NOT_FLAGS = ("fast", "volatile", "atomic", "tail", "call")
_ENDS = frozenset((END, "::", "{"))
_ATTACHMENT_PARSERS: dict[Refers | None, Callable[[Cursor], object]] = {
    Refers.SYMBOL: values.parse_symbol_name,
    Refers.METADATA: values.parse_metadata_id,
    Refers.GLOBAL: values.parse_global_name,
    Refers.LOCATION: values.parse_location,
    None: lambda cursor: cursor.integer("a number"),
}

Marks = dict[int | str, tuple[int, int]]
"""The first and last token of each operand, keyed by its index, and of the `opcode`."""


def parse_instruction(cursor: Cursor, marks: Marks | None = None) -> Instruction:
    """An instruction, up to the end of the line or the `{` that opens a bundle."""
    marks = {} if marks is None else marks
    operands: list[Operand] = []

    def add(operand: Operand, start: int) -> None:
        marks[len(operands)] = start, cursor.index - 1
        operands.append(operand)

    while starts_register(cursor.token):
        start = cursor.index
        add(parse_register(cursor, is_def=True), start)
        if not cursor.accept(","):
            break
    if operands:
        cursor.expect("=", "after the registers that the instruction defines")
    flags = parse_flags(cursor)
    marks["opcode"] = cursor.index, cursor.index
    instruction = Instruction(_parse_opcode(cursor), operands, flags)
    while cursor.token not in _ENDS and cursor.token not in ATTACHMENTS:
        start = cursor.index
        add(parse_operand(cursor, instruction.opcode in INLINE_ASM), start)
        _parse_separator(cursor)
    parse_attachments(cursor, instruction)
    if cursor.accept("::") and cursor.token != END:
        memory = [parse_memory_operand(cursor)]
        while cursor.accept(",") and cursor.token != END:
            memory.append(parse_memory_operand(cursor))
        instruction.memory = tuple(memory)
    if cursor.token not in (END, "{"):
        raise cursor.expected("the end of the instruction")
    return instruction


def parse_flags(cursor: Cursor) -> tuple[str, ...]:
    """Parse the flags before an opcode, and sort them as llc does unless one is a fork's own."""
    written: dict[str, None] = {}
    while cursor.token in _FLAGS or _is_at_unknown_flag(cursor):
        if cursor.token not in _FLAGS and _is_slip(cursor.token):
            raise cursor.expected("an instruction flag or an opcode", _FLAGS)
        written[cursor.take()] = None
    if not written or not _FLAGS.issuperset(written):
        return tuple(written)
    return tuple(flag for flag in INSTRUCTION_FLAGS if flag in written)


def _is_slip(word: str) -> bool:
    """Whether a word before an opcode is more likely a mistake than a fork's own flag."""
    return word in _NOT_FLAGS or starts_register(word) or closest(word, _FLAGS) is not None


def _is_at_unknown_flag(cursor: Cursor) -> bool:
    """Whether the cursor is at a lower-case word that is followed by a flag or an opcode."""
    if not (is_word(cursor.token) and cursor.token.islower()):
        return False
    following = cursor.following
    is_opcode = is_word(following) and following not in (following.lower(), "CustomRegMask")
    return is_opcode or following in _FLAGS


def _parse_opcode(cursor: Cursor) -> str:
    token = cursor.token
    if token in ("successors", "liveins"):
        raise cursor.mistake(f"'{token}' must come before the block's first instruction")
    if token.startswith("bb."):
        raise cursor.mistake("a block's label must start its line, with a number after 'bb.'")
    if cursor.following == ":":
        raise cursor.expected("an instruction", ("successors", "liveins"))
    return cursor.word("an opcode")


def _parse_separator(cursor: Cursor) -> None:
    if cursor.token not in _ENDS:
        cursor.expect(",", "before the next operand")


def parse_attachments(cursor: Cursor, instruction: Instruction) -> None:
    """Parse attachments such as `debug-location !7` into the instruction."""
    if cursor.token not in ATTACHMENTS:
        return
    for keyword, field in ATTACHMENTS.items():
        if cursor.accept(keyword):
            kind = ATTACHMENT_KINDS[keyword]
            setattr(instruction, field, _ATTACHMENT_PARSERS[kind](cursor))
            if kind is None:  # llc needs no comma after a number.
                cursor.accept(",")
            elif kind is not Refers.LOCATION:
                _parse_separator(cursor)
    if cursor.token in ATTACHMENTS:
        raise cursor.mistake(f"'{cursor.token}' is out of order: {', '.join(ATTACHMENTS)}")


def parts_of(line: str) -> dict[int | str, Token]:
    """Where the `opcode`, and each operand by its index, stands in an instruction's line."""
    marks: Marks = {}
    try:
        parse_instruction(Cursor(line), marks)
    except Mistake:
        return {}
    tokens = [token for token in tokenize(line) if not is_comment(token.text)]
    return {
        part: Token(line[tokens[first].start : tokens[last].end], tokens[first].start)
        for part, (first, last) in marks.items()
    }


def locate(line: str, part: int | str) -> Token | None:
    """Where one operand, or the `opcode`, stands in an instruction's line."""
    return parts_of(line).get(part)
