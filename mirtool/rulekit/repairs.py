"""Safe repairs, which `check --fix` applies as edits of the text."""

from mirtool.diagnostics import Fix
from mirtool.model import Block, Instruction
from mirtool.model.fields import Source
from mirtool.rulekit.finding import Repair
from mirtool.syntax.documents import indent_of
from mirtool.syntax.parse_instructions import locate
from mirtool.syntax.tokens import is_comment, tokenize


def add_operands(instruction: Instruction, operands: str) -> Repair:
    """A repair that appends operands to an instruction."""

    def repair(source: Source) -> Fix | None:
        line = source.line(instruction.line)
        opcode, last = locate(line, "opcode"), locate(line, len(instruction.operands) - 1)
        if opcode is None:
            return None
        if last and last.start > opcode.start:
            end, text = last.end, f", {operands}"
        else:
            following = line[opcode.end :].lstrip()
            end, text = opcode.end, f" {operands}{',' if following[:1].isalpha() else ''}"
        return Fix(f"Add '{operands}'", instruction.line, end + 1, 0, text, safe=True)

    return repair


def add_successor(block: Block, number: int) -> Repair | None:
    """A repair that adds a successor; None if the block's successors have probabilities."""
    if block.successors is None or any(edge.probability for edge in block.successors):
        return None
    return _extend_list(block, "successors", block.successors_line, f"%bb.{number}")


def add_live_in(block: Block, register: str) -> Repair:
    """A repair that adds a live-in register to a block."""
    return _extend_list(block, "liveins", block.liveins_line, register)


def _extend_list(block: Block, keyword: str, number: int, item: str) -> Repair:
    def repair(source: Source) -> Fix | None:
        title = f"Add {item} to the {keyword} of bb.{block.number}"
        if number:
            last = [token for token in tokenize(source.line(number)) if not is_comment(token.text)][
                -1
            ]
            text = f" {item}" if last.text == ":" else f", {item}"
            return Fix(title, number, last.end + 1, 0, text, safe=True)
        after = block.successors_line or block.line
        first = block.instructions[0].line if block.instructions else 0
        if not block.line or first <= after:
            return None
        text = f"\n{' ' * indent_of(source.line(first))}{keyword}: {item}"
        return Fix(title, after, len(source.line(after)) + 1, 0, text, safe=True)

    return repair
