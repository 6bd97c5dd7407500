"""Which rules hold for a target and version, sorted for the engine."""

from dataclasses import replace
from functools import lru_cache
from operator import attrgetter
from typing import Any, NamedTuple

from mirtool.plugins import plugin_error
from mirtool.target import Opcode, Subtarget
from mirtool.verifier.context import Properties
from mirtool.verifier.rule import FunctionRule, InstructionRule, ModuleRule, Rule
from mirtool.verifier.rules import rules_for

_SHAPES_KEPT = 2**16


class OpcodeRules(NamedTuple):
    """The rules about one opcode, in order."""

    every: list[InstructionRule]
    contextual: list[InstructionRule]
    """Those that must run even on a shape that has passed before."""


class Plan:
    """The rules to run, and the shapes of instructions that are known to pass them."""

    def __init__(self, rules: list[Rule[Any]]) -> None:
        rules = sorted(rules, key=attrgetter("stage"))
        self.module_rules = [rule for rule in rules if isinstance(rule, ModuleRule)]
        self.function_rules = [rule for rule in rules if isinstance(rule, FunctionRule)]
        self._instruction_rules = [rule for rule in rules if isinstance(rule, InstructionRule)]
        self._by_opcode: dict[tuple[str, bool], OpcodeRules] = {}
        self._sound: dict[object, dict[object, tuple[object, list[InstructionRule]]]] = {}

    def opcode_rules(self, opcode: str, description: Opcode | None) -> OpcodeRules:
        key = opcode, description is None
        if key not in self._by_opcode:
            every = [
                rule for rule in self._instruction_rules if rule.applies_to(opcode, description)
            ]
            self._by_opcode[key] = OpcodeRules(every, [rule for rule in every if rule.contextual])
        return self._by_opcode[key]

    def sound_shapes(
        self, subtarget: Subtarget | None, properties: Properties
    ) -> dict[object, tuple[object, list[InstructionRule]]]:
        """By shape: the objects whose `id` is part of it, and the rules that must run even so."""
        shapes = self._sound.setdefault((subtarget, properties), {})
        if len(shapes) > _SHAPES_KEPT:
            shapes.clear()
        return shapes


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
    return replace(guarded, contextual=True) if isinstance(guarded, InstructionRule) else guarded
