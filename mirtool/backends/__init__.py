"""What LLVM's verifier asks a target's C++ code, and the tables cannot say."""

from functools import cache
from importlib import import_module
from typing import Any

from mirtool.backends.base import Backend as Backend
from mirtool.rulekit.rule import Rule, rules_in

_MODULES = {
    **{name: name.lower() for name in ("AArch64", "AMDGPU", "ARM", "Hexagon", "Mips", "X86")},
    **dict.fromkeys(("AVR", "BPF", "Lanai", "LoongArch", "M68k", "MSP430", "NVPTX"), "others"),
    **dict.fromkeys(("PowerPC", "RISCV", "Sparc", "SystemZ", "VE", "WebAssembly"), "others"),
}


@cache
def backend_for(target: str | None) -> Backend:
    """The class that is named after the target, else the one that assumes nothing."""
    if target is None or target not in _MODULES:
        return Backend()
    backend: Backend = getattr(import_module(f"{__name__}.{_MODULES[target]}"), target)()
    return backend


_RULES = {
    **dict.fromkeys(("AArch64", "ARM", "Mips", "RISCV", "SystemZ", "X86"), ("rules",)),
    "AMDGPU": ("rules.operands", "rules.sources", "rules.lanes", "rules.memory"),
}


def target_rules(target: str | None) -> list[Rule[Any]]:
    """The rules that hold for one target alone."""
    names = (f"{__name__}.{str(target).lower()}.{name}" for name in _RULES.get(target or "", ()))
    return list(rules_in(map(import_module, names)))


def all_target_rules() -> list[Rule[Any]]:
    """The rules of every back end."""
    return [rule for target in _RULES for rule in target_rules(target)]
