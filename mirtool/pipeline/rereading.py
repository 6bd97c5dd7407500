"""Reading one state of a function after another, by parsing only what each pass has changed.

A function is cut into its header, the entries of `registers`, its blocks' heads and their
instructions. Each distinct text of such a part is parsed and printed back once.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields
from itertools import islice
from typing import Any, Generic, TypeVar

from mirtool.model import Block, Function, Instruction
from mirtool.syntax import format_function, parse

T = TypeVar("T")

_CAPACITY = 2**16
_NAMED = "---\nname:            f\n"
_BODY = "body:             |\n"
_REGISTERS = re.compile(r"\nregisters:\n  - .*(?:\n    .*)*((?:\n  .*)*)")
"""It captures all entries but the first, which stays in the header to keep the key's place."""
_HEAD = re.compile(r".*(?:\n    (?:successors|liveins):.*)*")
_NOT_IN_THE_MODEL = "*/ ::"
"""The one spelling that the verifier judges by the source text."""


class _MisreadError(Exception):
    """A part has a mistake, or does not print back byte for byte."""


class _Parts(Generic[T]):
    """The models of one kind of part, by their texts."""

    def __init__(self, opening: str, separator: str, parts_of: Callable[[Function], Sequence[T]]):
        self._opening, self._separator, self._parts_of = opening, separator, parts_of
        self._known: dict[str, T] = {}

    def read(self, texts: Sequence[str]) -> list[T]:
        """The new ones are read together, as a function that holds nothing else."""
        known = self._known
        if len(known) > _CAPACITY:
            known.clear()
        if new := [each for each in dict.fromkeys(texts) if each not in known]:
            document = f"{self._opening}{self._separator.join(new)}\n...\n"
            module, mistakes = parse(document)
            if mistakes or format_function(module.functions[0], module.layout) != document:
                raise _MisreadError
            parts = self._parts_of(module.functions[0])
            if len(parts) != len(new):
                raise _MisreadError
            known.update(zip(new, parts, strict=True))
        return [known[each] for each in texts]


class Rereader:
    """Reads functions as llc prints them.

    Its functions share their parts, and have no source or true line numbers. So they can show that
    a text is valid, but not where it is invalid.
    """

    def __init__(self) -> None:
        self._headers = _Parts("", "", lambda function: [function])
        self._registers = _Parts(f"{_NAMED}registers:\n  - ", "\n  - ", lambda f: f.registers or ())
        self._heads = _Parts(
            f"{_NAMED}{_BODY}  bb.", "\n  \n  bb.", lambda f: _arguments(Block, f.blocks)
        )
        self._instructions = _Parts(
            f"{_NAMED}{_BODY}  bb.0:\n", "\n", lambda f: _arguments(Instruction, f.instructions())
        )
        self._blocks: dict[str, Block] = {}
        """Those of the last function."""

    def read(self, text: str) -> Function | None:
        """The function, or None unless all its parts parse and print back byte for byte."""
        header, has_body, body = text.partition(f"\n{_BODY}  bb.")
        if not has_body or _NOT_IN_THE_MODEL in body:
            return None
        entries: list[str] = []
        if table := _REGISTERS.search(header):
            entries = table[1].split("\n  - ")[1:]
            header = header[: table.start(1)] + header[table.end(1) :]
        try:
            (function,) = self._headers.read([header])
            registers = function.registers and function.registers + self._registers.read(entries)
            blocks = self._read_blocks(body.removesuffix("...\n").rstrip("\n").split("\n  \n  bb."))
        except _MisreadError:
            return None
        return function.model_copy(update={"registers": registers, "body": blocks, "source": None})

    def _read_blocks(self, texts: list[str]) -> list[Block]:
        blocks = {each: self._blocks[each] for each in texts if each in self._blocks}
        new = {each: _head_and_instructions(each) for each in texts if each not in blocks}
        heads = self._heads.read([head for head, _ in new.values()])
        spelt = self._instructions.read([line for _, lines in new.values() for line in lines])
        # The verifier tells two equal instructions apart by their identity, so each is made anew.
        instructions = iter([Instruction(**each) for each in spelt])
        for (text, (_, lines)), head in zip(new.items(), heads, strict=True):
            block = blocks[text] = Block(**head)
            block.instructions = [*block.instructions, *islice(instructions, len(lines))]
        self._blocks = blocks
        return [blocks[each] for each in texts]


def _arguments(kind: type[Block | Instruction], nodes: Iterable[object]) -> list[dict[str, Any]]:
    """For each node, the keyword arguments that make another like it."""
    defaults = [(each.name, each.default) for each in fields(kind)]
    return [
        {name: value for name, usual in defaults if (value := getattr(node, name)) is not usual}
        for node in nodes
    ]


def _head_and_instructions(block: str) -> tuple[str, list[str]]:
    """A block's label with its lists, and its other lines. A block with a bundle is all head."""
    head = _HEAD.match(block)
    if head is None or " {\n" in block:
        return block, []
    return head[0], [line for line in block[head.end() :].split("\n") if len(line) > 2]
