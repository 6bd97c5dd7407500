"""The value types in a pattern, inferred from its nodes' constraints and its operand types."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache

from mirtool.patterns.trees import SPLATS, Tree
from mirtool.tablegen.catalog import Catalog, TypeConstraint, ValueType

_Types = frozenset[str]
_Relation = Callable[[ValueType, ValueType], bool]

_KINDS: Mapping[str, Callable[[ValueType], bool]] = {
    "Int": lambda type: type.kind == "int",
    "FP": lambda type: type.kind == "float",
    "Vec": lambda type: type.lanes > 0,
    "PtrTy": lambda type: type.kind == "int" and not type.lanes,
}
_WILDCARDS = {"iPTR": "PtrTy", "iAny": "Int", "fAny": "FP", "vAny": "Vec"}
_RELATIONS: Mapping[str, _Relation] = {
    "OpSmallerThanOp": lambda a, b: (
        a.kind == b.kind and bool(a.lanes) == bool(b.lanes) and a.bits < b.bits
    ),
    "EltOfVec": lambda a, b: not a.lanes and b.lanes > 0 and (a.kind, a.bits) == (b.kind, b.bits),
    "SubVecOfVec": lambda a, b: a.element == b.element and 0 < a.lanes < b.lanes,
    "SameNumEltsAs": lambda a, b: (a.lanes, a.scalable) == (b.lanes, b.scalable),
    "SameSizeAs": lambda a, b: a.size == b.size,
}


class _TypeVariable:
    """The types that one value may still have. Values that must be alike are merged."""

    def __init__(self, types: _Types) -> None:
        self.types = types
        self._merged: _TypeVariable | None = None

    @property
    def root(self) -> "_TypeVariable":
        return self._merged.root if self._merged else self

    def narrow(self, types: _Types) -> None:
        self.root.types &= types

    def merge(self, other: "_TypeVariable") -> None:
        if self.root is not other.root:
            self.narrow(other.root.types)
            other.root._merged = self.root


class TypeSystem:
    """The types of one target in one hardware mode."""

    def __init__(self, catalog: Catalog, mode: str) -> None:
        self.catalog = catalog
        self._mode = mode
        self.all = frozenset(catalog.types)
        self.of_kind = {kind: self.where(test) for kind, test in _KINDS.items()}
        self.allowed_by = cache(self._allowed_by)
        self.related = cache(self._related)
        outs = (name for each in catalog.instructions.values() for name in each.outs)
        uses = Counter(map(self.class_of, outs))
        classes = (name for name, kind in catalog.operands.items() if kind.is_class)
        self.classes = sorted(classes, key=lambda name: -uses[name])
        """The register classes, first those in which most instructions leave their results."""
        self.legal: _Types = frozenset().union(*map(self.allowed_by, self.classes))
        """The types that some register class holds."""

    def resolve(self, name: str) -> str:
        """The type or class that a name stands for in this mode."""
        choices = self.catalog.by_mode.get(name, {})
        return choices.get(self._mode) or choices.get("DefaultMode", name)

    def class_of(self, name: str) -> str:
        """The record of the register class that an operand type means, or nothing."""
        kind = self.catalog.operands.get(self.resolve(name))
        return self.resolve(kind.register_class) if kind else ""

    def where(self, test: Callable[[ValueType], bool]) -> _Types:
        """The types that pass a test."""
        return frozenset(name for name, type in self.catalog.types.items() if test(type))

    def infer(self, source: Tree, result: Tree, word: int) -> tuple[Tree, Tree] | None:
        """Both trees with their types; None if they contradict each other in this mode.

        An integer that nothing pins down gets `word` bits.
        """
        inference = _Inference(self)
        if result.name:  # A result that is just an operand changes its type, as a bitcast does.
            result = replace(result, casts=())
        for matched, made in zip(inference.add(source), inference.add(result), strict=False):
            if not result.name:
                matched.merge(made)
        if not inference.solve(f"i{word}"):
            return None
        return inference.typed(source), inference.typed(result)

    def _allowed_by(self, name: str) -> _Types:
        """What a value type, an operand type or a complex pattern allows."""
        name = self.resolve(name)
        kind = self.catalog.operands.get(name)
        if kind and kind.types:
            return frozenset().union(*map(self.allowed_by, kind.types))
        if inner := kind.register_class if kind else self.catalog.complex_patterns.get(name):
            return self.allowed_by(inner)
        if name in _WILDCARDS:
            return self.of_kind[_WILDCARDS[name]]
        return frozenset({name}) if name in self.all else self.all

    def _related(self, kind: str, left: _Types, right: _Types) -> tuple[_Types, _Types]:
        types, test = self.catalog.types, _RELATIONS[kind]
        pairs = [(a, b) for a in left for b in right if test(types[a], types[b])]
        return frozenset(a for a, _ in pairs), frozenset(b for _, b in pairs)


class _Inference:
    def __init__(self, system: TypeSystem) -> None:
        self._system = system
        self._catalog = system.catalog
        self._results: dict[Tree, list[_TypeVariable]] = {}
        self._named: dict[str, _TypeVariable] = {}
        self._relations: list[tuple[str, _TypeVariable, _TypeVariable]] = []

    def add(self, tree: Tree) -> list[_TypeVariable]:
        """Note all that a tree demands, and give the values of its results."""
        if tree not in self._results:
            operands = [(self.add(child) or [self._value("")])[0] for child in tree.children]
            self._results[tree] = results = self._node(tree, operands)
            for cast in tree.casts if results else ():
                results[0].narrow(self._system.allowed_by(cast))
            if tree.name and results:
                self._named.setdefault(tree.name, results[0]).merge(results[0])
        return self._results[tree]

    def _value(self, kind: str) -> _TypeVariable:
        return _TypeVariable(self._system.allowed_by(kind))

    def _node(self, tree: Tree, operands: list[_TypeVariable]) -> list[_TypeVariable]:
        if operator := self._catalog.operators.get(tree.word):
            results = [self._value("") for _ in range(operator.results)]
            for constraint in operator.constraints:
                self._constrain(constraint, results + operands)
            return results
        if signature := self._catalog.instructions.get(tree.word):
            return (
                operands[:1]
                if tree.head == "INSERT_SUBREG"
                else [*map(self._value, signature.outs)]
            )
        if tree.head in SPLATS:
            return [_TypeVariable(self._system.of_kind["Vec"])]
        is_value = tree.name or tree.head in self._catalog.complex_patterns
        return [self._value(tree.word if is_value else "")]

    def _constrain(self, constraint: TypeConstraint, values: list[_TypeVariable]) -> None:
        if max(constraint.value, constraint.other) >= len(values):
            return  # A variadic node with few operands.
        kind, value, other = constraint.kind, values[constraint.value], values[constraint.other]
        if kind == "SameAs":
            value.merge(other)
        elif kind == "VT":
            value.narrow(self._system.allowed_by(constraint.type))
        elif kind == "VecEltisVT":
            value.narrow(self._system.of_kind["Vec"])
            self._relations.append(("EltOfVec", self._value(constraint.type), value))
        elif kind in _KINDS:
            value.narrow(self._system.of_kind[kind])
        elif kind in _RELATIONS:
            self._relations.append((kind, value, other))

    def solve(self, word: str) -> bool:
        """Leave each value one type, legal if it can be. False if a value has none left."""
        values = [value.root for results in self._results.values() for value in results]
        for value in values:
            value.types = value.types & self._system.legal or value.types
        for value in values:
            self._propagate()
            if len(value.types) > 1:
                value.types = frozenset({word if word in value.types else min(value.types)})
        self._propagate()
        return all(value.types for value in values)

    def _propagate(self) -> None:
        for kind, left, right in self._relations:
            before = left.root.types, right.root.types
            after = self._system.related(kind, *before)
            if after != before:
                left.narrow(after[0])
                right.narrow(after[1])
                self._propagate()

    def typed(self, tree: Tree) -> Tree:
        types = tuple(min(value.root.types) for value in self._results[tree])
        return replace(tree, children=tuple(map(self.typed, tree.children)), types=types)
