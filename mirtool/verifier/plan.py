"""The rules that apply to a target and an LLVM version, indexed for the engine."""

from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import compress
from operator import attrgetter, itemgetter
from typing import Any

from mirtool.analysis.survey import Survey
from mirtool.diagnostics import Severity
from mirtool.dialect import Dialect
from mirtool.generic import UnknownFactError
from mirtool.model import Function
from mirtool.plugins import plugin_error
from mirtool.records import getter
from mirtool.rulekit.context import FunctionContext
from mirtool.rulekit.instruction import SAW_FUNCTION, InstructionContext
from mirtool.rulekit.rule import FunctionRule, InstructionRule, ModuleRule, Rule, Topic
from mirtool.target import Opcode
from mirtool.verifier.rules import rules_for
from mirtool.verifier.shapes import PendingRules, Shape

_MOST_SHAPES = 2**15


class Plan:
    """The rules to run, and the shapes of instructions that are known to pass them."""

    def __init__(self, rules: list[Rule[Any]]) -> None:
        rules = sorted(rules, key=attrgetter("stage"))
        self.module_rules = [rule for rule in rules if isinstance(rule, ModuleRule)]
        self._function_rules = [rule for rule in rules if isinstance(rule, FunctionRule)]
        self._topics = frozenset().union(*(rule.about for rule in self._function_rules))
        fields = [name for name in Function.model_fields if name in self._topics]
        facts = [name for name in Survey.__slots__ if name in self._topics]
        self._attributes = (*fields, *facts)
        self._read_fields, self._read_facts = itemgetter(*fields), getter(*facts)
        self._by_topics: dict[frozenset[Topic], list[FunctionRule]] = {}
        self._general: list[InstructionRule] = []
        """The instruction rules that name no opcode."""
        self._by_name: dict[str, list[InstructionRule]] = {}
        """For each opcode that some rule names: the rules that name it and the general rules."""
        for rule in rules:
            if isinstance(rule, InstructionRule):
                self._add(rule)
        self._by_opcode: dict[tuple[str, int], list[InstructionRule]] = {}
        self._memos: dict[object, dict[Shape, PendingRules]] = {}

    def _add(self, rule: InstructionRule) -> None:
        for opcode in rule.opcodes or self._by_name:
            self._by_name.setdefault(opcode, [*self._general]).append(rule)
        if not rule.opcodes:
            self._general.append(rule)

    def function_rules(self, context: FunctionContext) -> list[FunctionRule]:
        """The function rules that have no topics, or a topic that this function contains."""
        survey = context.survey
        values = self._read_fields(vars(context.function)) + self._read_facts(survey)
        given = compress(self._attributes, values)
        key = self._topics.intersection([*given, *survey.others, *survey.opcodes])
        if key not in self._by_topics:
            rules = self._function_rules
            self._by_topics[key] = [
                rule for rule in rules if not rule.about or not rule.about.isdisjoint(key)
            ]
        return self._by_topics[key]

    def instruction_rules(self, opcode: str, description: Opcode | None) -> list[InstructionRule]:
        """The rules for an opcode, whose description can differ from subtarget to subtarget."""
        key = opcode, id(description)  # The tables keep each description alive.
        if key not in self._by_opcode:
            named = self._by_name.get(opcode, self._general)
            self._by_opcode[key] = [each for each in named if each.applies_to(description)]
        return self._by_opcode[key]

    def memo(self, context: FunctionContext) -> dict[Shape, PendingRules]:
        """The shapes seen so far in functions that have this family and are, or are not, SSA."""
        key = context.family, context.properties.is_ssa
        memo = self._memos.get(key)
        if memo is None or len(memo) > _MOST_SHAPES:
            memo = self._memos[key] = {}
        return memo


@lru_cache(maxsize=128)
def plan_for(
    tables: object,
    target: str | None,
    dialect: Dialect,
    extra: tuple[Rule[Any], ...],
    errors_only: bool,
) -> Plan:
    """The plan for a target and dialect, with the user's `extra` rules.

    `tables` is only part of the cache's key, since a plan's memos hold for one set of tables.
    """
    applicable = []
    for rule in (*rules_for(target), *map(_guarded, extra)):
        with suppress(UnknownFactError):
            applicable += [rule] if rule.applies_on(target, dialect) else []
    return Plan([rule for rule in applicable if rule.severity is Severity.ERROR or not errors_only])


def _guarded(rule: Rule[Any]) -> Rule[Any]:
    """Wrap a plugin's rule so that it bypasses the memo, and its exceptions become messages."""

    def check(context: Any) -> list[Any]:
        if isinstance(context, InstructionContext):
            context.saw |= SAW_FUNCTION
        try:
            return list(rule.check(context) or ())
        except UnknownFactError:
            raise
        except Exception as error:
            raise plugin_error(rule.check.__code__.co_filename, error) from error

    check.__name__ = rule.check.__name__
    return replace(rule, check=check)
