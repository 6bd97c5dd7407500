"""Where the operands of an instruction stand, in a line of code or in a CHECK line."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mirtool.model.body import ATTACHMENTS
from mirtool.rewrite.masks import GAP, PART, WILDCARD

_SPACE = f" \t{GAP}"
_BEFORE_OPCODE = re.compile(
    rf"(?:(?P<defs>[^={{]*?)[{_SPACE}]*=)?(?P<flags>[-a-z{_SPACE}{WILDCARD}]*)$"
)
_END_OF_OPERANDS = re.compile(r"::|[{}]|$")
_ATTACHMENT = re.compile(rf"(?:{'|'.join(ATTACHMENTS)})(?![-\w])")
_IMPLICIT = re.compile(r"implicit\b")


class Item(NamedTuple):
    """An operand or an attachment, with its offsets into the line. `text` is masked."""

    text: str
    start: int
    end: int

    @property
    def is_implicit(self) -> bool:
        return _IMPLICIT.match(self.text) is not None

    @property
    def is_unclosed(self) -> bool:
        return self.text.count("(") > self.text.count(")")

    @property
    def is_wildcard(self) -> bool:
        """Whether it may stand for several operands."""
        return WILDCARD in self.text


class InstructionText(NamedTuple):
    """The parts of one instruction. A CHECK line may leave out those at either end."""

    defs: list[Item]
    """The operands before `=`."""
    has_equals: bool
    start: int
    """The offset of the first flag, or else of the opcode."""
    opcode_end: int
    items: list[Item]
    """What follows the opcode. An empty last item stands for a comma that ends a pattern."""
    operand_count: int
    """How many of the items are operands, and not attachments such as `debug-location`."""
    is_closed: bool
    """Whether something follows the operands, so that the line is sure to show them all."""

    @property
    def operands(self) -> list[Item]:
        return self.items[: self.operand_count]

    @property
    def explicit_count(self) -> int:
        """The number of its operands, definitions included, that come before any implicit one."""
        return sum(not item.is_implicit for item in (*self.defs, *self.operands))


def instructions_in(mask: str, opcode: str) -> Iterator[InstructionText]:
    """Each instruction with that opcode in a masked line, from right to left."""
    word = rf"(?<![-\w.%$@&!:{PART}]){re.escape(opcode)}(?![-\w.$:{PART}])"
    matches = re.finditer(rf"(?:\bname:|<mcsymbol)\s*+\w*+|({word})", mask)
    found = [each for each in matches if each[1]]
    starts = [0, *(each.end() for each in found)]
    limits = [*(each.start() for each in found[1:]), len(mask)]
    for each, start, limit in reversed(list(zip(found, starts, limits, strict=False))):
        yield _instruction(mask, range(start, limit), *each.span())


def _instruction(mask: str, bounds: range, opcode_start: int, opcode_end: int) -> InstructionText:
    line_start = max(mask.rfind("{", bounds.start, opcode_start) + 1, bounds.start)
    before = _BEFORE_OPCODE.match(mask, line_start, opcode_start)
    has_equals = before is not None and before["defs"] is not None
    defs = _items(mask, *before.span("defs")) if before and has_equals else []
    flags = _items(mask, *before.span("flags")) if before else []
    end = _END_OF_OPERANDS.search(mask, opcode_end, bounds.stop)
    assert end is not None
    items = _items(mask, opcode_end, end.start())
    count = next(
        (at for at, item in enumerate(items) if not item.text or _ATTACHMENT.match(item.text)),
        len(items),
    )
    ends_in_comma = bool(items) and count == len(items) - 1 and not items[-1].text
    is_closed = (
        bool(end[0])
        or mask[opcode_end : bounds.stop].rstrip().endswith(GAP)
        or (count < len(items) and not ends_in_comma)
    )
    start = flags[0].start if flags else opcode_start
    return InstructionText(defs, has_equals, start, opcode_end, items, count, is_closed)


def _items(mask: str, start: int, end: int) -> list[Item]:
    """Split at the commas outside parentheses."""
    if not mask[start:end].strip(_SPACE):
        return []
    bounds, depth = [start - 1], 0
    for mark in re.compile(r"[(),]").finditer(mask, start, end):
        depth += (mark[0] == "(") - (mark[0] == ")")
        if mark[0] == "," and depth <= 0:
            bounds.append(mark.start())
    items = []
    for comma, following in zip(bounds, [*bounds[1:], end], strict=True):
        text = mask[comma + 1 : following].lstrip(_SPACE)
        first = following - len(text) if text else comma + 1
        text = text.rstrip(_SPACE)
        items.append(Item(text, first, first + len(text)))
    return items
