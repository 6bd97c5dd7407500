"""The built-in rules. Within a stage they run in the order of `COMMON`, then in source order."""

from collections.abc import Iterator
from importlib import import_module
from typing import Any

from mirtool.backends import all_target_rules, target_rules
from mirtool.rulekit.rule import Rule, rules_in

COMMON = (
    "documents",
    "embedded_ir",
    "header",
    "dialect",
    "names",
    "references",
    "ir_references",
    "metadata",
    "virtual_registers",
    "properties",
    "operands",
    "register_classes",
    "instructions",
    "bundles",
    "generic",
    "generic_memory",
    "intrinsics",
    "copies",
    "inline_asm",
    "statepoints",
    "convergence",
    "target_info",
    "target_syntax",
    "blocks",
    "branches",
    "frames",
    "physical_liveness",
    "virtual_liveness",
    "predicates",
)
"""The modules of this package. Their rules apply to every target."""


def _common_rules() -> Iterator[Rule[Any]]:
    return rules_in(import_module(f"{__name__}.{name}") for name in COMMON)


def rules_for(target: str | None) -> list[Rule[Any]]:
    """The common rules, followed by the target's own."""
    return [*_common_rules(), *target_rules(target)]


def all_rules() -> list[Rule[Any]]:
    """Every built-in rule."""
    return [*_common_rules(), *all_target_rules()]
