"""Parse a function's body, line by line. After a mistake it goes on at the next line."""

import re
from collections.abc import Iterable
from dataclasses import field, replace

from mirtool.diagnostics import Diagnostic, closest
from mirtool.model import Block, BlockLiveIn, Comments, Instruction, Successor
from mirtool.model.body import BLOCK_FLAGS
from mirtool.model.fields import NO_COMMENTS
from mirtool.model.probabilities import probabilities
from mirtool.records import dataclass
from mirtool.syntax import parse_values as values
from mirtool.syntax.parse_instructions import parse_instruction
from mirtool.syntax.spellings import Spellings, read_instruction
from mirtool.syntax.tokens import END, Cursor, Mistake, is_decimal, is_word, parse_whole

_PLAIN_LABEL = re.compile(
    r"bb\.([0-9]{1,9})(?:\.([-\w.$]+)| \(%ir-block\.(0|[1-9][0-9]{0,8})\))?:", re.ASCII
)
_MAX_MERGED = 256
"""The most successors that may be spread over several lines, since each line rescales them all."""
_BLOCK_ATTRIBUTES = (
    *BLOCK_FLAGS,
    *("ir-block-address-taken", "align", "max-bytes-for-alignment", "bbsections", "bb_id"),
    "call-frame-size",
)


@dataclass(slots=True)
class ParsedBody:
    """The result of parsing a body."""

    blocks: list[Block] = field(default_factory=list)
    end_comments: tuple[str, ...] = ()
    diagnostics: list[Diagnostic] = field(default_factory=list)


def parse_body(lines: Iterable[str], first_line: int) -> ParsedBody:
    """Parse the lines of a body, the first of which has the number `first_line`."""
    return _BodyParser().parse(lines, first_line)


class _BodyParser:
    def __init__(self) -> None:
        self.body = ParsedBody()
        self.block: Block | None = None
        self.above: list[str] = []
        """The comments read since the last node. They belong to the next one."""
        self.bundle: tuple[Instruction | None, int] | None = None
        """While a `{` is open, the bundle's head and its line number."""

    def parse(self, lines: Iterable[str], first_line: int) -> ParsedBody:
        above = self.above
        number = first_line
        for number, line in enumerate(lines, first_line):
            text = line.strip(" \t\r")
            if not text:
                continue
            if text[0] == ";":
                above.append(text)
            elif text[0] in "bls" and self._read_plain_line(text, number):
                pass
            elif self.block is not None and (instruction := read_instruction(text)):
                instruction.line = number
                if above or self.bundle:
                    self._place(instruction)
                self.block.instructions.append(instruction)
            else:
                self._parse_line(line, number)
        self._require_closed_bundle(number + 1)
        self.body.end_comments = tuple(above)
        return self.body

    def _read_plain_line(self, text: str, number: int) -> bool:
        """Read a plain label, or a block's first `liveins` or `successors`, without tokenizing."""
        block = self.block
        if (label := _PLAIN_LABEL.fullmatch(text)) and self.bundle is None:
            self.block = Block(
                int(label[1]),
                name=label[2],
                ir_block=int(label[3]) if label[3] else None,
                line=number,
                comments=self._take_comments(None),
            )
            self.body.blocks.append(self.block)
            return True
        if block is None or block.instructions or block.liveins:
            return False
        keyword, _, items = text.partition(": ")
        try:
            if keyword == "liveins":
                block.liveins = [_LIVE_INS[item] for item in items.split(", ")]
                block.liveins_line, block.liveins_comments = number, self._take_comments(None)
            elif keyword == "successors" and block.successors is None:
                block.successors = [_SUCCESSORS[item] for item in items.split(", ")]
                block.successors_line, block.successors_comments = number, self._take_comments(None)
            else:
                return False
        except Mistake:
            return False
        return True

    def _place(self, instruction: Instruction) -> None:
        instruction.in_bundle = self.bundle is not None
        instruction.comments = self._take_comments(None)

    def _take_comments(self, trailing: str | None) -> Comments:
        comments = Comments(tuple(self.above), trailing) if self.above or trailing else NO_COMMENTS
        self.above.clear()
        return comments

    def _parse_line(self, line: str, number: int) -> None:
        cursor = Cursor(line)
        try:
            self.parse_statements(cursor, number)
        except Mistake as mistake:
            from mirtool.syntax.slips import explained

            self.body.diagnostics.append(
                explained(mistake.diagnostic(line, number), line, _stops_at)
            )
            if cursor.tokens[-2:] == ["{", END] and self.bundle is None:
                self.bundle = None, number  # Open the bundle, so that its `}` is not reported too.

    def parse_statements(self, cursor: Cursor, number: int) -> None:
        """Parse one line. A label, `{` or `}` can share its line with what follows it."""
        node: Block | Instruction | None = None
        if cursor.token.startswith("bb."):
            self._require_closed_bundle(number)
            node = self._parse_label(cursor, number)
        while cursor.token != END:
            block = self._current_block(cursor, number)
            if cursor.token in ("successors", "liveins") and not block.instructions:
                self._parse_list(cursor, block, number)
                return
            if cursor.token == "}":
                self._close_bundle(cursor, block)
                continue
            node = parse_instruction(cursor)
            node.line = number
            self._place(node)
            block.instructions.append(node)
            if cursor.token == "{":
                if self.bundle is not None:
                    raise cursor.mistake("a bundle cannot open inside another")
                cursor.take()
                self.bundle = node, number
        if comment := cursor.comment():
            if node is None:
                self.above.append(comment)
            else:
                node.comments = Comments(node.comments.above, comment)

    def _current_block(self, cursor: Cursor, number: int) -> Block:
        if cursor.token == "#":
            raise cursor.mistake("inside a body, a comment starts with ';' and not '#'")
        if self.block is None:
            self.block = Block(0, line=number)  # A placeholder, which is not added to the body.
            raise cursor.expected("a block's label, such as 'bb.0:', before any instruction")
        return self.block

    def _close_bundle(self, cursor: Cursor, block: Block) -> None:
        if self.bundle is None:
            raise cursor.mistake("this '}' closes no bundle")
        head, self.bundle = self.bundle[0], None
        if head is not None and head is block.instructions[-1] and not self.body.diagnostics:
            raise cursor.mistake("a bundle needs at least one instruction between its braces")
        cursor.take()

    def _require_closed_bundle(self, number: int) -> None:
        if self.bundle is not None:
            message = f"the block ends here, but the bundle from line {self.bundle[1]} has no '}}'"
            self.body.diagnostics.append(Mistake(message, 0).diagnostic("", number))
            self.bundle = None

    def _parse_label(self, cursor: Cursor, number: int) -> Block:
        block = self.block = Block(0, line=number, comments=self._take_comments(None))
        block.number, block.name = values.parse_numbered(cursor, "bb.", "a label with a number")
        self.body.blocks.append(block)
        if cursor.accept("("):
            while not cursor.accept(")"):
                if not cursor.accept(","):
                    _parse_block_attribute(cursor, block)
                    if cursor.token not in (",", ")"):
                        raise cursor.expected("',' or ')' after the block's attribute")
        cursor.expect(":", "to end the block's label")
        return block

    def _parse_list(self, cursor: Cursor, block: Block, number: int) -> None:
        """Parse a `successors` or `liveins` line. Repeated lines merge, with their comments."""
        if cursor.token == "successors" and len(block.successors or ()) >= _MAX_MERGED:
            message = f"past the limit of {_MAX_MERGED} successors, all must be on one line"
            raise cursor.mistake(message)
        keyword = cursor.take()
        cursor.expect(":")
        if keyword == "successors":
            block.successors = block.successors or []
            block.successors_line = block.successors_line or number
            if cursor.token != END:
                more = values.parse_list(cursor, _parse_successor)
                block.successors = [*_normalized(block.successors), *more]
            self.above[:0] = (*block.successors_comments.lines(), *block.liveins_comments.lines())
            block.liveins_comments = NO_COMMENTS
            block.successors_comments = self._take_comments(cursor.comment())
        elif cursor.token != END:
            block.liveins_line = block.liveins_line or number
            block.liveins += values.parse_list(cursor, _parse_live_in)
            self.above[:0] = block.liveins_comments.lines()
            block.liveins_comments = self._take_comments(cursor.comment())
        elif comment := cursor.comment():
            self.above.append(comment)
        if cursor.token != END:
            raise cursor.expected("',' or the end of the line")


def _stops_at(line: str) -> int:
    """The offset of a line's first mistake, or its length if it has none."""
    parser = _BodyParser()
    parser.block = Block(0)
    try:
        parser.parse_statements(Cursor(line), 1)
    except Mistake as mistake:
        return mistake.diagnostic(line, 1).column - 1
    return len(line)


def _parse_block_attribute(cursor: Cursor, block: Block) -> None:
    if cursor.token.startswith("%ir-block."):
        block.ir_block = values.parse_ir_block(cursor)
        return
    if is_word(cursor.token) and not _is_attribute_or_misspelt(cursor.token):
        words = [cursor.take()]  # A fork's own attribute, which may take a number.
        if is_decimal(cursor.token):
            words.append(cursor.take())
        block.flags += (" ".join(words),)
        return
    match cursor.choice("an attribute of a block", _BLOCK_ATTRIBUTES):
        case "ir-block-address-taken":
            block.ir_block_address_taken = values.parse_ir_block(cursor)
        case "align":  # Before LLVM 10 this is a logarithm, so any number is allowed.
            block.alignment = cursor.integer("an alignment", 0, 2**64 - 1)
        case "max-bytes-for-alignment":
            block.max_bytes_for_alignment = cursor.integer("a number of bytes", hex=True)
        case "call-frame-size":
            block.call_frame_size = cursor.integer("the call frame's size", hex=True)
        case "bbsections" if cursor.token in ("Exception", "Cold"):
            block.section = "Cold" if cursor.take() == "Cold" else "Exception"
        case "bbsections":
            block.section = cursor.integer("'Exception', 'Cold' or a section's number")
        case "bb_id":
            base = cursor.integer("a block id", hex=True)
            has_clone = cursor.token[:1].isdigit()
            block.bb_id = (base, cursor.integer("a clone id")) if has_clone else (base,)
        case flag:
            known = (each for each in BLOCK_FLAGS if each in (flag, *block.flags))
            block.flags = (*known, *(each for each in block.flags if each not in BLOCK_FLAGS))


def _is_attribute_or_misspelt(word: str) -> bool:
    return word in _BLOCK_ATTRIBUTES or closest(word, _BLOCK_ATTRIBUTES) is not None


def _normalized(earlier: list[Successor]) -> list[Successor]:
    """llc scales a block's weights after each `successors` line, before it reads the next."""
    shares = probabilities(earlier) if earlier else []
    return [replace(edge, probability=share) for edge, share in zip(earlier, shares, strict=True)]


def _parse_successor(cursor: Cursor) -> Successor:
    number, name = values.parse_numbered(cursor, "%bb.", "a block")
    probability = None
    if cursor.accept("("):
        probability = cursor.integer("a probability", hex=True)
        cursor.expect(")")
    return Successor(number, probability, name)


def _parse_live_in(cursor: Cursor) -> BlockLiveIn:
    register = values.parse_physical_register(cursor)
    return BlockLiveIn(register, values.parse_lane_mask(cursor) if cursor.accept(":") else None)


_SUCCESSORS = Spellings(lambda text: parse_whole(text, _parse_successor))
_LIVE_INS = Spellings(lambda text: parse_whole(text, _parse_live_in))
