"""Print blocks and instructions as llc does."""

from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import Any, NamedTuple

from mirtool.model import (
    Block,
    BlockLiveIn,
    Comments,
    Instruction,
    Operand,
    Register,
    Successor,
)
from mirtool.model.body import ATTACHMENT_KINDS
from mirtool.model.fields import NO_COMMENTS, Refers
from mirtool.model.names import quote
from mirtool.model.references import attached
from mirtool.syntax import print_operands as operands

_ATTACHMENT_FORMATS: dict[Refers | None, Callable[[Any], str]] = {
    Refers.SYMBOL: operands.format_symbol,
    Refers.METADATA: "!{}".format,
    Refers.GLOBAL: lambda name: f"@{quote(name)}",
    Refers.LOCATION: operands.format_location,
    None: str,
}


class Chunk(NamedTuple):
    """The printed form of one node that has a line of its own."""

    indent: int
    text: str
    """The text without its indentation. It spans several lines where llc wraps a long entry."""
    comments: Comments = NO_COMMENTS
    origin: int = 0
    """The source line of the node, or 0."""
    below: tuple[tuple[int, str], ...] = ()
    """Further lines that have no node of their own, each with its shift from `indent`."""

    def render(self) -> Iterator[str]:
        margin = " " * self.indent
        for comment in self.comments.above:
            yield margin + comment
        trailing = f" {self.comments.trailing}" if self.comments.trailing else ""
        yield from (margin + self.text + trailing).split("\n")
        for shift, text in self.below:
            yield " " * (self.indent + shift) + text


def format_instruction(instruction: Instruction, padded: bool = False) -> str:
    """An instruction's text, without its comments. `padded` spaces it as LLVM 21 does."""
    defs = list(takewhile(_is_explicit_def, instruction.operands))
    text = " ".join((*instruction.flags, instruction.opcode))
    if defs:
        names = (operands.format_operand(each, before_equals=True) for each in defs)
        text = f"{', '.join(names)} = {text}"
    parts = [operands.format_operand(operand) for operand in instruction.operands[len(defs) :]]
    for keyword, value in attached(instruction):
        spell = _ATTACHMENT_FORMATS[ATTACHMENT_KINDS[keyword]]
        parts.append(f"{' ' if padded and parts else ''}{keyword} {spell(value)}")
    if parts:
        text += f" {', '.join(parts)}"
    if instruction.memory:
        text += f" :: {', '.join(map(operands.format_memory_operand, instruction.memory))}"
    return text


def _is_explicit_def(operand: Operand) -> bool:
    return isinstance(operand, Register) and operand.is_def and not operand.implicit


def format_label(block: Block) -> str:
    """A block's label with its attributes."""
    attributes = ", ".join(_attributes(block))
    label = operands.numbered("bb", block.number, block.name)
    return f"{label} ({attributes}):" if attributes else f"{label}:"


def _attributes(block: Block) -> Iterator[str]:
    if block.ir_block is not None:
        yield f"%ir-block.{quote(block.ir_block)}"
    yield from (flag for flag in block.flags if flag.endswith("address-taken"))
    if block.ir_block_address_taken is not None:
        yield f"ir-block-address-taken %ir-block.{quote(block.ir_block_address_taken)}"
    yield from (flag for flag in block.flags if not flag.endswith("address-taken"))
    valued = {
        "align": block.alignment,
        "max-bytes-for-alignment": block.max_bytes_for_alignment,
        "bbsections": block.section,
        "bb_id": block.bb_id and " ".join(map(str, block.bb_id)),
        "call-frame-size": block.call_frame_size,
    }
    yield from (f"{keyword} {value}" for keyword, value in valued.items() if value is not None)


def _successor(successor: Successor) -> str:
    text = operands.numbered("%bb", successor.number, successor.name)
    return text if successor.probability is None else f"{text}({successor.probability:#010x})"


def _live_in(live_in: BlockLiveIn) -> str:
    if live_in.lane_mask is None:
        return live_in.register
    return f"{live_in.register}:{operands.format_lane_mask(live_in.lane_mask)}"


BLANK = Chunk(2, "")


def body_chunks(blocks: list[Block], padded: bool, loose_lists: bool = False) -> Iterator[Chunk]:
    """The lines of a body, with the empty ones that llc puts between its parts."""
    for index, block in enumerate(blocks):
        if index:
            yield BLANK
        yield Chunk(2, format_label(block), block.comments, block.line)
        if block.successors is not None:
            text = f"successors: {', '.join(map(_successor, block.successors))}"
            text = text if loose_lists else text.rstrip()
            yield Chunk(4, text, block.successors_comments, block.successors_line)
        if block.liveins:
            text = f"liveins: {', '.join(map(_live_in, block.liveins))}"
            yield Chunk(4, text, block.liveins_comments, block.liveins_line)
        has_lists = block.successors is not None or block.liveins
        if has_lists and (block.instructions or loose_lists):
            yield BLANK
        yield from _instruction_chunks(block.instructions, padded)


def _instruction_chunks(instructions: list[Instruction], padded: bool) -> Iterator[Chunk]:
    inside = False
    for index, instruction in enumerate(instructions, 1):
        continues = index < len(instructions) and instructions[index].in_bundle
        text = format_instruction(instruction, padded)
        if continues and not inside:
            text += " {"
        below = ((-2, "}"),) if inside and not continues else ()
        yield Chunk(6 if inside else 4, text, instruction.comments, instruction.line, below)
        inside = continues
