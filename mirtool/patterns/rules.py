"""Rules: the forms that a pattern takes in generic MIR, with their types and their rank."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from mirtool.patterns.immediates import is_plain
from mirtool.patterns.inference import TypeSystem
from mirtool.patterns.trees import SPLATS, Tree
from mirtool.tablegen.catalog import Catalog, Pattern

NEEDS_CPP = "needs C++"

_OPERAND_NODES = ("timm", "bb")
"""The nodes that are an operand in generic MIR, and not an instruction."""

_SYMBOLIC = ("G_FRAME_INDEX", "G_BLOCK_ADDR")


@dataclass(frozen=True)
class SelectionRule:
    """One alternative of a pattern, in one hardware mode."""

    pattern: Pattern
    source: Tree
    result: Tree
    system: TypeSystem

    @cached_property
    def named(self) -> dict[str, Tree]:
        """The first node of each name in the source."""
        return {tree.name: tree for tree in reversed(list(self.source.walk())) if tree.name}

    @cached_property
    def rank(self) -> tuple[int, int, int, bool]:
        """A key that is higher for a more specific rule.

        TableGen's complexity counts first, then repeated names, then leaves with a class. A tie
        goes to a rule that GlobalISel imports, since llc can use no other.
        """
        nodes = list(self.source.walk())
        repeats = sum(bool(tree.name) for tree in nodes) - len(self.named)
        classes = sum(bool(self.system.class_of(tree.word)) for tree in nodes)
        complexity = self._size(self.source) + self.pattern.added_complexity
        return complexity, repeats, classes, self.pattern.is_imported

    @cached_property
    def obstacle(self) -> str:
        """Why mirtool cannot select with it; nothing if it can."""
        return obstacle(self.system.catalog, self.source, self.result)

    def _size(self, tree: Tree) -> int:
        if isinstance(tree.head, int):
            return 5
        if tree.head in SPLATS:
            return 4
        is_node = tree.head in self.system.catalog.operators and tree.head != "bb"
        return 3 * is_node + bool(tree.checks) + sum(map(self._size, tree.children))

    def opcode(self, tree: Tree) -> str:
        """The generic opcode that a node of the source stands for; none for an operand."""
        if isinstance(tree.head, int):
            return "G_CONSTANT"
        catalog = self.system.catalog
        operator = catalog.operators.get(tree.word)
        if operator is None:
            return ""
        cases: list[str] = [check.extension for check in tree.checks]
        cases += (catalog.types[name].kind for child in tree.children[:1] for name in child.types)
        return next(filter(None, map(operator.variants.get, cases)), operator.opcode)

    def comparison(self, tree: Tree) -> str:
        """MIR's predicate for a comparison; nothing if its condition is not one that MIR has."""
        codes = self.system.catalog.comparisons.get(tree.children[-1].word, ("", ""))
        return codes[self.opcode(tree) == "G_FCMP"]


def obstacle(catalog: Catalog, source: Tree, result: Tree) -> str:
    """Why mirtool cannot select with one form of a pattern; nothing if it can."""
    in_cpp = next(_cpp_in(catalog, source, result), "")
    return (
        why_not_generic(catalog, source)
        or (in_cpp and f"{NEEDS_CPP}: {in_cpp}")
        or _why_not_built(catalog, source, result)
    )


def why_not_generic(catalog: Catalog, source: Tree) -> str:
    """Why no generic MIR stands for a source; nothing if some does."""
    if source.head not in catalog.operators and not isinstance(source.head, int):
        return f"its source is the operand {source.head}"
    for tree in source.walk():
        operator = catalog.operators.get(tree.word)
        if operator and not operator.opcode and (tree is source or tree.head not in _OPERAND_NODES):
            return f"no generic opcode stands for {tree.head}"
        if operator and operator.opcode in _SYMBOLIC:
            return f"the operand of {operator.opcode} is a symbol"
        if any(check.indexed for check in tree.checks):
            return "no generic opcode stands for an indexed access"
    return ""


def _cpp_in(catalog: Catalog, source: Tree, result: Tree) -> Iterator[str]:
    """The parts of a pattern that only its target's C++ can carry out."""
    for tree in source.walk():
        if tree.head in catalog.complex_patterns:
            yield f"the complex pattern {tree.head}"
        for check in tree.checks:
            if check.code and not (tree.head in ("imm", "timm") and is_plain(check.code)):
                yield f"the predicate of {check.fragment}"
    for tree in result.walk():
        if tree.head in catalog.transforms:
            yield f"the transform {tree.head}"


def _why_not_built(catalog: Catalog, source: Tree, result: Tree) -> str:
    """Why a result cannot take the place of its source; nothing if it can."""
    names = {tree.name for tree in source.walk()}
    for tree in result.walk():
        if tree.name and tree.name not in names:
            return f"the source has no operand ${tree.name}"
        if tree.children and tree.head not in catalog.instructions:
            return f"its result holds {tree.head}, which is no instruction"
        nested = None if tree is result else catalog.instructions.get(tree.word)
        if nested and not nested.outs:
            return f"its result holds {tree.head}, which defines no operand"
    signature, operator = catalog.instructions.get(result.word), catalog.operators.get(source.word)
    is_unused = any(check.uses == 0 for check in source.checks)
    if signature and operator and operator.results > len(signature.outs) and not is_unused:
        return "a value of its source ends in a physical register"
    return ""
