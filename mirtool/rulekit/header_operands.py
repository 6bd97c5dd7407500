"""The values in a header that are written in the body's grammar, such as `'%bb.1'` or `'$x0'`."""

from functools import lru_cache
from typing import NamedTuple

from mirtool.model import (
    BlockRef,
    DIExpression,
    DILocation,
    Function,
    MetadataRef,
    Operand,
    Register,
    StackRef,
)
from mirtool.model.fields import Refers
from mirtool.model.mapping import YamlMapping
from mirtool.model.references import LOCAL_KINDS, header_references
from mirtool.syntax.parse_operands import parse_operand
from mirtool.syntax.parse_values import parse_location
from mirtool.syntax.tokens import Cursor, Mistake, parse_whole

DEBUG_INFO_KINDS = {
    "debug-info-variable": "DILocalVariable",
    "debug-info-expression": "DIExpression",
    "debug-info-location": "DILocation",
}
_METADATA = (Refers.METADATA, Refers.LOCATION)
_KINDS = frozenset((*LOCAL_KINDS, *_METADATA))


class HeaderOperand(NamedTuple):
    """A value of a header that is written as an operand, with the key that it stands under."""

    mapping: YamlMapping
    key: str
    text: str
    wanted: Refers
    operand: Operand | DILocation | None
    """The parsed text, or None if it is not what the key takes."""


def header_operands(function: Function) -> list[HeaderOperand]:
    """The operands in a header, except under keys that belong to one target."""
    return [
        HeaderOperand(mapping, key.name, text, key.refers, _parse(key.refers, text))
        for mapping, _, key, text in header_references(function)
        if key.refers in _KINDS and key.target is None
    ]


@lru_cache(maxsize=4096)
def _parse(wanted: Refers, text: str) -> Operand | DILocation | None:
    def parse(cursor: Cursor) -> Operand | DILocation | int:
        return parse_location(cursor) if cursor.token == "!DILocation" else parse_operand(cursor)

    try:
        operand = parse_whole(text, parse)
    except Mistake:
        return None
    return None if isinstance(operand, int) or not _fits(operand, wanted) else operand


def _fits(operand: Operand | DILocation, wanted: Refers) -> bool:
    if isinstance(operand, Register) and operand == Register(operand.name):
        if operand.is_virtual:
            return operand.name[1].isdigit() and wanted in (Refers.VIRTUAL, Refers.REGISTER)
        return wanted in (Refers.PHYSICAL, Refers.REGISTER)
    if wanted in _METADATA:
        return isinstance(operand, MetadataRef | DIExpression | DILocation)
    return (wanted, type(operand)) in ((Refers.BLOCK, BlockRef), (Refers.STACK, StackRef))
