"""Cutting the body of an IR function into labels and instructions.

Line ends mean nothing to LLVM, so an instruction runs up to whatever starts the next one. One
regular expression finds that place, which spares Python a look at every token.
"""

import re
from collections.abc import Iterable, Iterator

from mirtool.diagnostics import closest
from mirtool.ir.opcodes import CALL_MARKERS, CLAUSES, CONSTANT_FLAGS, OPCODES
from mirtool.ir.tokens import NAME, STRING, WORD, Span, outer_spans
from mirtool.ir.types import starts_type
from mirtool.lazy import regex


def _any_of(words: Iterable[str]) -> str:
    return rf"(?:{'|'.join(sorted(words))})(?!{WORD})"


_STARTERS = _any_of((*OPCODES, *CALL_MARKERS, "uselistorder"))
_CONSTANT_EXPRESSION = rf"{WORD}++(?:\s++{_any_of(CONSTANT_FLAGS)})*+\s*+(?=\()"
_OPERAND = "|".join(
    (
        rf"%{NAME}(?!\s*+=)",
        rf"(?:i\d++|\d++|ptr)(?!{WORD}|:)",  # The commonest words come first, for speed.
        r'<[^<>"]*+>|\([^()"]*+\)|\[[^]["]*+\]',
        rf"[(,](?:\s*+{WORD}++:)?",  # A field of inline metadata is not a label.
        rf"(?:[@!]{NAME}|#\d++|{STRING}(?!:))",
        rf"(?!{_STARTERS}){WORD}++(?!:)|{_CONSTANT_EXPRESSION}",
        r'[^-\w$.\\%#"\s]',
    )
)
_STATEMENT = regex(
    rf"\s*+(?:(?P<label>{NAME}):"
    rf"|(?:%(?P<result>{NAME})\s*+=\s*+)?(?:{_any_of(CALL_MARKERS)}\s*+)?"
    rf"(?P<opcode>[#%@!]?{WORD}++|\S)"
    # The operation of an atomicrmw is spelt like an opcode.
    rf"(?P<operands>(?:(?<=atomicrmw)(?:\s++[a-z_]++(?!{WORD}))*+)?(?:\s*+(?:{_OPERAND}))*+))",
    re.ASCII,
)
_WORD_FIRST_ON_LINE = regex(rf"\n[ \t]*+(?!{_any_of(CLAUSES)}|i\d)[A-Za-z_]")


def statements(code: str, start: int, end: int) -> Iterator[re.Match[str]]:
    """Match each statement of a body whose comments have been blanked.

    A match has a `label`, or else an optional `result`, an `opcode` and `operands`. Whatever stands
    at the start of an instruction is taken as its opcode.
    """
    end = start + len(code[start:end].rstrip())
    return _STATEMENT.finditer(code, start, end)


def swallowed_opcode(operands: str) -> Span | None:
    """A misspelt opcode that starts a line within these operands.

    An instruction without a result has only its opcode to mark its start, so a misspelt one reads
    as more operands of the previous instruction. But after an instruction's first type, only a
    clause keyword can precede another type, so any other such word must be an opcode.
    """
    if not _WORD_FIRST_ON_LINE.search(operands):
        return None
    spans = outer_spans(operands)
    first_type = next((at for at, span in enumerate(spans) if starts_type(span.token)), len(spans))
    suspect = None
    for before, span in zip(spans[first_type:], spans[first_type + 1 :], strict=False):
        token = span.token
        if starts_type(token) and suspect and token != "[":
            return suspect
        if not token[0].isalpha() or token in CLAUSES or starts_type(token):
            suspect = None
        elif "\n" in operands[before.end : span.start]:
            suspect = span
    # Only these two can start an instruction without a type following them.
    return suspect if suspect and closest(suspect.token, ("unreachable", "tail")) else None
