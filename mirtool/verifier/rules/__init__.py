"""The built-in rules. Within a stage they run in the order in which they stand."""

from collections.abc import Iterator
from importlib import import_module
from typing import Any

from mirtool.verifier.rule import Rule

COMMON = (
    "documents",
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
    "generic_operands",
    "generic_types",
    "generic_vectors",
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
"""The modules here whose rules hold for every target."""

BY_TARGET: dict[str, tuple[str, ...]] = {
    "AArch64": ("aarch64",),
    "AMDGPU": ("amdgpu_operands", "amdgpu_sources", "amdgpu_lanes", "amdgpu_memory"),
    "ARM": ("arm",),
    "Mips": ("mips",),
    "RISCV": ("riscv",),
    "SystemZ": ("systemz",),
    "X86": ("x86",),
}
"""The modules that only one target needs, and so only it pays for."""


def rules_in(modules: tuple[str, ...]) -> Iterator[Rule[Any]]:
    for name in modules:
        module = import_module(f"{__name__}.{name}")
        for value in vars(module).values():
            if isinstance(value, Rule) and value.check.__module__ == module.__name__:
                yield value


def rules_for(target: str | None) -> list[Rule[Any]]:
    """The rules that can hold for a target."""
    return list(rules_in(COMMON + BY_TARGET.get(target or "", ())))


def all_rules() -> list[Rule[Any]]:
    """Every built-in rule."""
    modules = (*COMMON, *(name for names in BY_TARGET.values() for name in names))
    return list(rules_in(tuple(dict.fromkeys(modules))))
