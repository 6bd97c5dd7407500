"""Running llc on all functions at once, and finding those at fault when it fails."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from mirtool.diagnostics import MirtoolError
from mirtool.ir import EntityKind, index_of
from mirtool.ir.pruning import switch_off
from mirtool.llvm import Complaint, ComplaintKind, Llc, LlcResult
from mirtool.model import Module
from mirtool.model.names import escape, unescape
from mirtool.syntax import dumps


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
            for entity in index_of(module.ir).entities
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
        ir = self.module.ir and switch_off(self.module.ir, set(map(escape, gone)))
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
        failed |= culprits(llc, batch, flags, result)
        batch = batch.without(failed)
    return None, failed


def culprits(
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
                found |= culprits(llc, half, flags, tried)
    return {name: each for name, each in found.items() if name} or dict.fromkeys(batch.names, first)
