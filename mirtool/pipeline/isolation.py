"""Running llc on all functions at once, and finding those at fault when it fails."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from mirtool.analysis import EntityKind, IRIndex
from mirtool.diagnostics import MirtoolError
from mirtool.ir.tokens import COMMENT, NAME, STRING
from mirtool.llvm import Complaint, ComplaintKind, Llc, LlcResult
from mirtool.model import Module
from mirtool.model.names import unescape, unquote
from mirtool.syntax import dumps

_LINKAGE = re.compile(
    rf"(?P<lead>define|@{NAME}\s*=)\s*(?:(?P<local>private|internal)\s+|(?:external|weak|weak_odr"
    r"|linkonce|linkonce_odr|available_externally)\s+)?(?P<preemption>dso_\w+\s+)?"
)
_ALIAS = re.compile(rf"@{NAME}\s*=[\w\s]*\balias\b.*@({NAME})")
_HEADER_TOKEN = re.compile(rf"{STRING}|{COMMENT}|@{NAME}|[({{)]|\bcomdat\b(?:\s*\(\${NAME}\))?")


@dataclass(frozen=True)
class Batch:
    """The functions that llc is given together."""

    module: Module
    names: tuple[str, ...]
    given_text: str | None = None

    @classmethod
    def of(cls, module: Module, text: str | None = None) -> Self:
        """The machine functions of `module`; if it has none, those that its IR defines."""
        names = [function.name for function in module.functions] or [
            unescape(str(entity.name))
            for entity in IRIndex(module.ir).entities
            if entity.kind is EntityKind.DEFINITION
        ]
        return cls(module, tuple(names), text)

    @cached_property
    def text(self) -> str:
        return self.given_text or self.canonical_text

    @cached_property
    def canonical_text(self) -> str:
        return dumps(self.module, "canonical")

    def only(self, names: Collection[str]) -> "Batch":
        """The same module, in which llc will compile just the functions of those names."""
        return self.without(name for name in self.names if name not in names)

    def without(self, names: Iterable[str]) -> "Batch":
        """The same module, in which llc will not compile the functions of those names."""
        gone = set(names).intersection(self.names)
        if not gone:
            return self
        functions = [function for function in self.module.functions if function.name not in gone]
        ir = self.module.ir and _switch_off(self.module.ir, gone)
        module = self.module.model_copy(update={"functions": functions, "ir": ir})
        return Batch(module, tuple(name for name in self.names if name not in gone))


def run_isolating(
    llc: Llc, batch: Batch, flags: Sequence[str]
) -> tuple[LlcResult | None, dict[str, Complaint]]:
    """llc's result on the functions that get through, if any do, and why each other does not."""
    failed: dict[str, Complaint] = {}
    while batch.names:
        result = llc.run(batch.text, *flags)
        if result.ok:
            return result, failed
        culprits = _culprits(llc, batch, flags, result)
        failed |= culprits
        batch = batch.without(culprits)
    return None, failed


def _culprits(
    llc: Llc, batch: Batch, flags: Sequence[str], result: LlcResult
) -> dict[str, Complaint]:
    """The functions that llc names. Where it names none, as on a hang, halving finds them."""
    first = result.complaints[0]
    if first.kind is ComplaintKind.USAGE:
        raise MirtoolError(f"llc: {first.message}")
    found = {
        each.function: each for each in reversed(result.complaints) if each.function in batch.names
    }
    middle = len(batch.names) // 2
    if not found and middle:
        for half in (batch.without(batch.names[middle:]), batch.without(batch.names[:middle])):
            if not (tried := llc.run(half.text, *flags)).ok:
                found |= _culprits(llc, half, flags, tried)
    return {name: each for name, each in found.items() if name} or dict.fromkeys(batch.names, first)


def _switch_off(ir: str, names: Collection[str]) -> str:
    """Make definitions `available_externally`: machine passes skip those, and callers still link.

    Deleting only a machine function would not do, since llc would make an empty one.
    """
    index = IRIndex(ir)
    keep_bodies = "blockaddress" in ir  # another entity may name one of their blocks
    pieces: list[str] = []
    done = 0
    for entity in index.entities:
        text = index.text_of(entity)
        if entity.kind is EntityKind.DEFINITION and unescape(str(entity.name)) in names:
            header, body = _split_definition(text)
            # Passes on IR still visit the body, and it may be one of them that fails.
            text = _relinked(header) + (body if keep_bodies else "{\n  unreachable\n}")
        elif (alias := _ALIAS.match(text)) and unescape(unquote(alias[1])) in names:
            text = _relinked(text)
        pieces += ir[done : entity.start], text
        done = entity.end
    return "".join((*pieces, ir[done:]))


def _relinked(text: str) -> str:
    def relink(match: re.Match[str]) -> str:
        preemption = "dso_local " if match["local"] else match["preemption"] or ""
        return f"{match['lead']} available_externally {preemption}"

    return _LINKAGE.sub(relink, text, count=1)


def _split_definition(definition: str) -> tuple[str, str]:
    """The header, less its comdat, and the body: the first brace after the name's parameters."""
    named, depth = False, 0
    for token in _HEADER_TOKEN.finditer(definition):
        word = token[0]
        named |= word.startswith("@")
        depth += (word == "(") - (word == ")")
        if named and not depth and word.startswith("comdat"):
            return _split_definition(definition[: token.start()] + definition[token.end() :])
        if named and not depth and word == "{":
            return definition[: token.start()], definition[token.start() :]
    return definition, ""
