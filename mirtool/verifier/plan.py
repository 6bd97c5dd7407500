"""Which rules hold for a target and version, sorted for the engine."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from operator import attrgetter
from typing import Any, NamedTuple

from mirtool.plugins import plugin_error
from mirtool.target import Opcode, Subtarget
from mirtool.verifier.rule import FunctionRule, InstructionRule, ModuleRule, Rule, Topic
from mirtool.verifier.rules import rules_for

_SHAPES_KEPT = 2**16


class OpcodeRules(NamedTuple):
    """The rules about one opcode, in order."""

    every: list[InstructionRule]
    inseparable: list[InstructionRule]
    """Those that must run on a new shape whose parts have all passed before."""
    contextual: list[InstructionRule]
    """Those that must run even on a shape that has passed before."""


class Memory(NamedTuple):
    """What has passed the rules on one subtarget."""

    shapes: dict[object, list[InstructionRule]]
    """Each with the rules that must run even so."""
    parts: set[object]
    kept: list[object]
    """The objects whose `id` is in a shape. It stays theirs for as long as they live."""


class Plan:
    """The rules to run, and the shapes of instructions that are known to pass them."""

    def __init__(self, rules: list[Rule[Any]]) -> None:
        rules = sorted(rules, key=attrgetter("stage"))
        self.module_rules = [rule for rule in rules if isinstance(rule, ModuleRule)]
        self._function_rules = [rule for rule in rules if isinstance(rule, FunctionRule)]
        self._topics = frozenset().union(*(rule.about for rule in self._function_rules))
        self._by_topics: dict[frozenset[Topic], list[FunctionRule]] = {}
        self._instruction_rules = [rule for rule in rules if isinstance(rule, InstructionRule)]
        self._by_opcode: dict[tuple[str, bool], OpcodeRules] = {}
        self._parts: dict[object, tuple[set[object], list[object]]] = {}
        self._memories: dict[object, Memory] = {}

    def function_rules(self, topics: Iterable[Topic]) -> list[FunctionRule]:
        key = self._topics.intersection(topics)
        if key not in self._by_topics:
            rules = self._function_rules
            self._by_topics[key] = [rule for rule in rules if not rule.about or rule.about & key]
        return self._by_topics[key]

    def opcode_rules(self, opcode: str, description: Opcode | None) -> OpcodeRules:
        key = opcode, description is None
        if key not in self._by_opcode:
            named = (
                each for each in self._instruction_rules if opcode in (each.opcodes or (opcode,))
            )
            rules = [each for each in named if each.applies_to(description)]
            self._by_opcode[key] = OpcodeRules(
                every=rules,
                inseparable=[rule for rule in rules if not rule.separable],
                contextual=[rule for rule in rules if rule.contextual],
            )
        return self._by_opcode[key]

    def memory(self, subtarget: Subtarget | None, is_ssa: bool) -> Memory:
        """Subtargets that differ only in how their triple is spelt have one memory."""
        triple = subtarget and subtarget.triple.facts
        key = (
            subtarget and (triple, subtarget.cpu, subtarget.features, id(subtarget.opcodes)),
            is_ssa,
        )
        if key not in self._memories or len(self._memories[key].shapes) > _SHAPES_KEPT:
            # A part depends on the classes and the DWARF numbers alone.
            family = subtarget and (triple, id(subtarget.classes))
            if family not in self._parts or len(self._parts[family][0]) > _SHAPES_KEPT:
                self._parts[family] = set(), []
            self._memories[key] = Memory({}, *self._parts[family])
        return self._memories[key]


@lru_cache(maxsize=128)
def plan_for(tables: object, target: str | None, llvm: int, extra: tuple[Rule[Any], ...]) -> Plan:
    """`tables` only tells plans apart, since each remembers what it has learnt from them."""
    rules = [*rules_for(target), *map(_guarded, extra)]
    return Plan([rule for rule in rules if rule.holds_for(target, llvm)])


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
