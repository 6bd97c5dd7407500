"""The patterns of one imported target."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache

from mirtool.diagnostics import MirtoolError
from mirtool.model import Module
from mirtool.patterns.inference import TypeSystem
from mirtool.patterns.rules import Rule, obstacle, why_not_generic
from mirtool.patterns.trees import Tree, result_tree, source_trees
from mirtool.selection import TargetOptions, select_target
from mirtool.tablegen.catalog import SECTION, Catalog, Pattern
from mirtool.tablegen.dag import parse_dag
from mirtool.target import Subtarget, Target
from mirtool.target.conditions import Condition, all_of, any_of
from mirtool.target.predicates import Predicates, predicates_of
from mirtool.target.sections import decode_section

_HOW = "give --target with a file from 'mirtool target import --tablegen'"

Values = tuple[tuple[str, bool], ...]
"""Predicates whose value the user gives."""


def subtarget_of(options: TargetOptions) -> Subtarget:
    """The subtarget of a command that reads no MIR."""
    subtarget = select_target(Module.model_construct(), options).subtarget()
    if subtarget is None:
        raise MirtoolError(f"the tables are of several targets; {_HOW}")
    return subtarget


class PatternLibrary:
    """`PatternLibrary.of(target)` gives one."""

    def __init__(self, target: Target) -> None:
        catalog = decode_section(target, SECTION, Catalog)
        if catalog is None:
            raise MirtoolError(f"these tables of {target.name} have no patterns; {_HOW}")
        self.target = target
        self.catalog = catalog
        self.patterns = catalog.patterns
        self._predicates = predicates_of(target) or Predicates()
        self._system = cache(lambda mode: TypeSystem(catalog, mode))
        self._rules = cache(self._make_rules)
        self.rules_by_opcode = lru_cache(maxsize=256)(self._rules_by_opcode)
        """The rules that a subtarget can select with, the most specific first."""

    @staticmethod
    @lru_cache(maxsize=4)
    def of(target: Target) -> "PatternLibrary":
        """The library of a target from `mirtool target import --tablegen`."""
        return PatternLibrary(target)

    def find(self, text: str = "") -> list[Pattern]:
        """The patterns that have `text` in their name, place, source or result."""
        found = [
            pattern
            for pattern in self.patterns
            if any(
                text in part
                for part in (pattern.name, pattern.place, pattern.source, pattern.result)
            )
        ]
        if text and not found:
            raise MirtoolError(f"no pattern of {self.target.name} holds '{text}'")
        return found

    def unsupported(self, pattern: Pattern) -> str:
        """Why mirtool cannot select with a pattern; nothing if it can with one of its forms."""
        reasons = [obstacle(self.catalog, *trees) for trees in self._trees(pattern)]
        return "" if "" in reasons else next(iter(reasons), "null_frag turns it off")

    def condition(self, pattern: Pattern, values: Values = ()) -> Condition:
        """When a pattern applies."""
        given = {name: all_of(()) if value else any_of(()) for name, value in values}
        known = self._predicates.by_name
        return all_of(given.get(name) or known[name].selects for name in pattern.predicates)

    def result_condition(self, pattern: Pattern) -> Condition:
        """When the instructions that a pattern makes exist."""
        heads = (str(dag.head) for dag in parse_dag(pattern.result).walk())
        names = (name for head in heads for name in self._predicates.required.get(head, ()))
        return all_of(self._predicates.by_name[name].allows for name in dict.fromkeys(names))

    def rules(self, pattern: Pattern, subtarget: Subtarget) -> list[Rule]:
        """The forms of a pattern for which there is generic MIR, whether they need C++ or not."""
        modes = self.catalog.modes.items()
        mode = next((name for name, on in modes if on.value(subtarget.features)), "DefaultMode")
        return self._rules(pattern, mode, subtarget.pointer_size)

    def why_no_rules(self, pattern: Pattern) -> str:
        """Why `rules` gives none."""
        reasons = [why_not_generic(self.catalog, source) for source, _ in self._trees(pattern)]
        if "" in reasons:
            return "its types do not fit this subtarget"
        return next(iter(reasons), "null_frag turns it off")

    def _make_rules(self, pattern: Pattern, mode: str, word: int) -> list[Rule]:
        system = self._system(mode)
        typed = (
            system.infer(source, result, word)
            for source, result in self._trees(pattern)
            if not why_not_generic(self.catalog, source)
        )
        return [Rule(pattern, *trees, system) for trees in typed if trees]

    def _rules_by_opcode(self, subtarget: Subtarget, values: Values) -> Mapping[str, list[Rule]]:
        usable: Iterable[Rule] = (
            rule
            for pattern in self.patterns
            if self.condition(pattern, values).value(subtarget.features)
            for rule in self.rules(pattern, subtarget)
            if rule.is_supported
        )
        by_opcode = defaultdict(list)
        for rule in sorted(usable, key=lambda rule: rule.rank, reverse=True):
            by_opcode[rule.opcode(rule.source)].append(rule)
        return dict(by_opcode)

    def _trees(self, pattern: Pattern) -> Iterator[tuple[Tree, Tree]]:
        if result := result_tree(self.catalog, pattern.result):
            for source in source_trees(self.catalog, pattern.source):
                yield source, result
