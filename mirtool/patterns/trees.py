"""Patterns as trees, with their fragments written out and their default operands filled in."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product

from mirtool.tablegen.catalog import Catalog, FragmentPredicate, OperandType
from mirtool.tablegen.dag import UNSET, Dag, parse_dag

SPLATS = {"immAllZerosV": 0, "immAllOnesV": -1}
"""The leaves that stand for a vector of one constant."""

_NO_OPERAND = OperandType()


@dataclass(frozen=True, slots=True, eq=False)
class Tree:
    """A node of a source or a result. In a result, one with a name stands for what that matched."""

    head: str | int
    children: tuple["Tree", ...] = ()
    name: str = ""
    checks: tuple[FragmentPredicate, ...] = ()
    casts: tuple[str, ...] = ()
    """The value types and operand types that it must fit."""
    types: tuple[str, ...] = ()
    """The value types of its results, once they are inferred."""

    @property
    def word(self) -> str:
        """The head, as a key of the catalog's tables."""
        return str(self.head)

    def walk(self) -> Iterator["Tree"]:
        """Itself and all below it, parents first."""
        yield self
        for child in self.children:
            yield from child.walk()


def source_trees(catalog: Catalog, text: str) -> list[Tree]:
    """A tree for each way to choose among the alternatives of the source's fragments."""
    return _expand(catalog, parse_dag(text), {}, in_result=False)


def result_tree(catalog: Catalog, text: str) -> Tree | None:
    """The result, in which each instruction has one child for each machine operand that it uses."""
    return next(iter(_expand(catalog, parse_dag(text), {}, in_result=True)), None)


def _expand(catalog: Catalog, dag: Dag, given: Mapping[str, Tree], in_result: bool) -> list[Tree]:
    head = str(dag.head)
    if head in ("node", UNSET) and dag.name in given:
        return [given[dag.name]]
    if head == "null_frag":
        return []
    fragment = catalog.fragments.get(head)
    if in_result and dag.name:
        reference = Tree(head if dag.args is None and not fragment else UNSET, name=dag.name)
        transform = fragment.transform if fragment else ""
        return [Tree(transform, (reference,)) if transform else reference]
    trees = []
    for children in product(*(_expand(catalog, arg, given, in_result) for arg in dag.children)):
        if children and (head in catalog.types or head in catalog.by_mode):
            (inner, *_) = children
            trees.append(replace(inner, name=dag.name or inner.name, casts=(*inner.casts, head)))
        elif fragment:
            arguments = dict(zip(fragment.parameters, children, strict=False))
            added = (fragment.check,) if fragment.check else ()
            trees += (
                replace(tree, name=dag.name or tree.name, checks=tree.checks + added)
                for text in fragment.alternatives
                for tree in _expand(catalog, parse_dag(text), arguments, in_result)
            )
        elif head in catalog.instructions:
            trees.append(Tree(head, tuple(_machine_operands(catalog, head, list(children)))))
        else:
            trees.append(Tree(dag.head, children, dag.name))
    return trees


def _machine_operands(catalog: Catalog, instruction: str, written: list[Tree]) -> Iterator[Tree]:
    """Expand the written operands to machine operands, and fill in the default ones.

    A pattern can override a default operand only if all that follow have defaults too.
    """
    names = catalog.instructions[instruction].ins
    kinds = [catalog.operands.get(name, _NO_OPERAND) for name in names]
    for position, (name, kind) in enumerate(zip(names, kinds, strict=True)):
        if kind.defaults and not (written and all(later.defaults for later in kinds[position:])):
            yield from filter(None, (result_tree(catalog, text) for text in kind.defaults))
            continue
        is_whole = bool(written) and written[0].head in (name, *catalog.complex_patterns)
        for part in kind.parts if kind.parts and not is_whole else (name,):
            if written:
                tree = written.pop(0)
                yield replace(tree, casts=(*tree.casts, part))
    yield from written
