"""Which rules hold for a target and version, sorted for the engine."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from operator import attrgetter
from typing import Any, NamedTuple

from mirtool.dialect import Dialect
from mirtool.plugins import plugin_error
from mirtool.rulekit.rule import FunctionRule, InstructionRule, ModuleRule, Rule, Topic
from mirtool.target import Opcode, Subtarget
from mirtool.verifier.rules import rules_for
from mirtool.verifier.shapes import Family, Memory, family_of


class OpcodeRules(NamedTuple):
    """The rules about one opcode, in order."""

    every: list[InstructionRule]
    inseparable: list[InstructionRule]
    """Those that must run on a new shape whose parts have all passed before."""
    particular: list[InstructionRule]
    """Those that must run on a shape that has passed on another subtarget of the family."""
    contextual: list[InstructionRule]
    """Those that must run even on a shape that has passed before."""


class Plan:
    """The rules to run, and the shapes of instructions that are known to pass them."""

    def __init__(self, rules: list[Rule[Any]]) -> None:
        rules = sorted(rules, key=attrgetter("stage"))
        self.module_rules = [rule for rule in rules if isinstance(rule, ModuleRule)]
        self._function_rules = [rule for rule in rules if isinstance(rule, FunctionRule)]
        self._topics = frozenset().union(*(rule.about for rule in self._function_rules))
        self._by_topics: dict[frozenset[Topic], list[FunctionRule]] = {}
        self._general: list[InstructionRule] = []
        """The instruction rules that name no opcode."""
        self._by_name: dict[str, list[InstructionRule]] = {}
        """Those, and the ones that name an opcode, for each that any does."""
        for rule in rules:
            if isinstance(rule, InstructionRule):
                self._add(rule)
        self._by_opcode: dict[tuple[str, bool], OpcodeRules] = {}
        self._families: dict[object, Family] = {}
        self._memories: dict[object, Memory] = {}

    def _add(self, rule: InstructionRule) -> None:
        for opcode in rule.opcodes or self._by_name:
            self._by_name.setdefault(opcode, [*self._general]).append(rule)
        if not rule.opcodes:
            self._general.append(rule)

    def function_rules(self, topics: Iterable[Topic]) -> list[FunctionRule]:
        key = self._topics.intersection(topics)
        if key not in self._by_topics:
            rules = self._function_rules
            self._by_topics[key] = [rule for rule in rules if not rule.about or rule.about & key]
        return self._by_topics[key]

    def opcode_rules(self, opcode: str, description: Opcode | None) -> OpcodeRules:
        key = opcode, description is None
        if key not in self._by_opcode:
            named = self._by_name.get(opcode, self._general)
            rules = [each for each in named if each.applies_to(description)]
            self._by_opcode[key] = OpcodeRules(
                every=rules,
                inseparable=[rule for rule in rules if not rule.separable],
                particular=[rule for rule in rules if rule.target or rule.contextual],
                contextual=[rule for rule in rules if rule.contextual],
            )
        return self._by_opcode[key]

    def memory(self, subtarget: Subtarget | None, is_ssa: bool) -> Memory:
        memory = self._memories.get((subtarget, is_ssa))
        if memory is None or memory.family.is_full:
            key = subtarget and family_of(subtarget)
            if key not in self._families or self._families[key].is_full:
                self._families[key] = Family()
            memory = self._memories[subtarget, is_ssa] = Memory({}, self._families[key])
        return memory


@lru_cache(maxsize=128)
def plan_for(
    tables: object, target: str | None, dialect: Dialect, extra: tuple[Rule[Any], ...]
) -> Plan:
    """`tables` only tells plans apart, since each remembers what it has learnt from them."""
    rules = [*rules_for(target), *map(_guarded, extra)]
    return Plan([rule for rule in rules if rule.holds_for(target, dialect)])


def _guarded(rule: Rule[Any]) -> Rule[Any]:
    """A user's rule sees every instruction, and what it raises is shown without a traceback."""

    def check(context: Any) -> list[Any]:
        try:
            return list(rule.check(context) or ())
        except Exception as error:
            raise plugin_error(rule.check.__code__.co_filename, error) from error

    check.__name__ = rule.check.__name__
    guarded = replace(rule, check=check)
    return (
        replace(guarded, contextual=True, separable=False)
        if isinstance(guarded, InstructionRule)
        else guarded
    )
