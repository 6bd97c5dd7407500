"""The patterns of one imported target."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache, cached_property, lru_cache

from mirtool.diagnostics import MirtoolError
from mirtool.model import Module
from mirtool.patterns.inference import TypeSystem
from mirtool.patterns.rules import SelectionRule, obstacle, why_not_generic
from mirtool.patterns.trees import Tree, result_tree, source_trees
from mirtool.selection import TargetOptions, select_target
from mirtool.tablegen.catalog import SECTION, Catalog, Pattern
from mirtool.tablegen.dag import parse_dag
from mirtool.target import Subtarget, Target
from mirtool.target.conditions import Condition, all_of, any_of
from mirtool.target.predicates import Predicates, predicates_of, why_false
from mirtool.target.sections import decode_section

_HOW = "give --target with a file from 'mirtool target import --tablegen'"
_WORD = re.compile(r"(?<![$\w])\w+")

PredicateValues = tuple[tuple[str, bool], ...]
"""Predicates whose value the user gives."""


def subtarget_of(options: TargetOptions) -> Subtarget:
    """The subtarget of a command that reads no MIR."""
    subtarget = select_target(Module.model_construct(), options).subtarget()
    if subtarget is None:
        raise MirtoolError(f"the tables are of several targets; {_HOW}")
    return subtarget


class PatternLibrary:
    """A target's patterns, and the rules made of them on demand. `of` gives a cached one."""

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
        self._opcodes_of = cache(self._find_opcodes)
        self.usable_rules = lru_cache(maxsize=4096)(self._usable_rules)
        """The rules for a generic opcode that a subtarget can use, the most specific first."""

    @staticmethod
    @lru_cache(maxsize=4)
    def of(target: Target) -> "PatternLibrary":
        """The library of a target from `mirtool target import --tablegen`."""
        return PatternLibrary(target)

    def find(self, text: str = "") -> list[Pattern]:
        """The patterns that have `text` in their name, place, source or result."""
        found = [each for each in self.patterns if text in f"{each.place}: {each.name}\n{each}"]
        if text and not found:
            raise MirtoolError(f"no pattern of {self.target.name} holds '{text}'")
        return found

    def unsupported(self, pattern: Pattern) -> str:
        """Why mirtool cannot select with a pattern; nothing if it can with one of its forms."""
        reasons = [obstacle(self.catalog, *trees) for trees in self._trees(pattern)]
        return "" if "" in reasons else next(iter(reasons), "null_frag turns it off")

    def condition(self, pattern: Pattern, values: PredicateValues = ()) -> Condition:
        """The condition on features under which a pattern applies."""
        given = {name: all_of(()) if value else any_of(()) for name, value in values}
        known = self._predicates.by_name
        return all_of(given.get(name) or known[name].selects for name in pattern.predicates)

    def result_condition(self, pattern: Pattern) -> Condition:
        """The condition on features under which the instructions of a pattern's result exist."""
        heads = (str(dag.head) for dag in parse_dag(pattern.result).walk())
        names = (name for head in heads for name in self._predicates.required.get(head, ()))
        return all_of(self._predicates.by_name[name].allows for name in dict.fromkeys(names))

    def rules(self, pattern: Pattern, subtarget: Subtarget) -> list[SelectionRule]:
        """A pattern's alternatives that generic MIR can express, even those that need C++."""
        modes = self.catalog.modes.items()
        mode = next((name for name, on in modes if on.value(subtarget.features)), "DefaultMode")
        return self._rules(pattern, mode, subtarget.pointer_size)

    def unusable_rules(
        self, opcode: str, subtarget: Subtarget, values: PredicateValues
    ) -> Iterator[tuple[SelectionRule, str]]:
        """Each rule for an opcode that cannot be used, with the reason. Near misses come first."""
        usable = set(map(id, self.usable_rules(opcode, subtarget, values)))
        by_value = defaultdict(list)
        for pattern in self._mentioning[opcode]:
            by_value[self.condition(pattern, values).value(subtarget.features)].append(pattern)
        for value in (None, True, False):
            for rule in self._ranked(opcode, by_value[value], subtarget):
                if id(rule) not in usable:
                    yield rule, rule.obstacle or self._unmet(rule.pattern, subtarget, values)

    def why_no_rules(self, pattern: Pattern) -> str:
        """The reason why `rules` gives no rule for a pattern."""
        reasons = [why_not_generic(self.catalog, source) for source, _ in self._trees(pattern)]
        if "" in reasons:
            return "its types do not fit this subtarget"
        return next(iter(reasons), "null_frag turns it off")

    def _make_rules(self, pattern: Pattern, mode: str, word: int) -> list[SelectionRule]:
        system = self._system(mode)
        typed = (
            system.infer(source, result, word)
            for source, result in self._trees(pattern)
            if not why_not_generic(self.catalog, source)
        )
        return [SelectionRule(pattern, *trees, system) for trees in typed if trees]

    def _usable_rules(
        self, opcode: str, subtarget: Subtarget, values: PredicateValues
    ) -> list[SelectionRule]:
        patterns = [
            pattern
            for pattern in self._mentioning[opcode]
            if self.condition(pattern, values).value(subtarget.features)
        ]
        return [rule for rule in self._ranked(opcode, patterns, subtarget) if not rule.obstacle]

    def _ranked(
        self, opcode: str, patterns: list[Pattern], subtarget: Subtarget
    ) -> list[SelectionRule]:
        rules = (rule for pattern in patterns for rule in self.rules(pattern, subtarget))
        rooted = (rule for rule in rules if rule.opcode(rule.source) == opcode)
        return sorted(rooted, key=lambda rule: rule.rank, reverse=True)

    @cached_property
    def _mentioning(self) -> Mapping[str, list[Pattern]]:
        """The patterns by generic opcode, told from their text, as building all rules is slow."""
        found = defaultdict(list)
        for pattern in self.patterns:
            for opcode in self._opcodes_in(pattern.source):
                found[opcode].append(pattern)
        return found

    def _opcodes_in(self, dag: str) -> frozenset[str]:
        return frozenset().union(*map(self._opcodes_of, _WORD.findall(dag)))

    def _find_opcodes(self, word: str) -> frozenset[str]:
        if operator := self.catalog.operators.get(word):
            return frozenset({operator.opcode, *operator.variants.values()})
        if fragment := self.catalog.fragments.get(word):
            return self._opcodes_in(" ".join(fragment.alternatives))
        return frozenset({"G_CONSTANT"} if word.isdecimal() else ())

    def _unmet(self, pattern: Pattern, subtarget: Subtarget, values: PredicateValues) -> str:
        given, known = dict(values), self._predicates.by_name
        by_value = {
            given.get(name, known[name].selects.value(subtarget.features)): name
            for name in reversed(pattern.predicates)
        }
        if name := by_value.get(False):
            why = (
                "is given as false" if name in given else why_false(known[name].selects, subtarget)
            )
            return f"requires {name}, which {why}"
        name = by_value[None]
        return f"requires {name}, which features do not decide; give --predicate {name}=true"

    def _trees(self, pattern: Pattern) -> Iterator[tuple[Tree, Tree]]:
        if result := result_tree(self.catalog, pattern.result):
            for source in source_trees(self.catalog, pattern.source):
                yield source, result
