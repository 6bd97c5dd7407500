"""What is written by hand about each target, in a folder that has its name in lower case.

A folder's `__init__.py` holds a `Backend` that is named after the target. It answers what LLVM
asks the target's C++ code, and the tables cannot say. These modules may stand beside it:

    rules       the verifier's rules for this target alone
    features    what its llc checks or reserves in some versions and not in others
    idioms      how ordinary code for it is written, which the fuzzer needs
    meanings    what its own generic opcodes compute, for `eval` and `prove`
    history     how its opcodes and flags were respelt between releases, for `migrate`
    emulation   its processor and its relocations, for running compiled code

`features` is imported with the `Backend`, and each of the others only when it is needed.
"""

from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pkgutil import iter_modules
from types import ModuleType
from typing import Any

from mirtool.backends.base import Backend as Backend
from mirtool.dialect.feature import FeatureRow
from mirtool.dialect.table import FEATURES
from mirtool.rulekit.rule import Rule, rules_in


@cache
def backend_names() -> tuple[str, ...]:
    """The names of the targets' folders."""
    return tuple(each.name for each in iter_modules(__path__) if each.ispkg)


@cache
def backend_for(target: str | None) -> Backend:
    """The hooks of a target. One that has no folder gets those that assume nothing."""
    if target is None or target.lower() not in backend_names():
        return Backend()
    backend: Backend = getattr(import_module(f"{__name__}.{target.lower()}"), target, Backend)()
    return backend


def backend_module(target: str, name: str) -> ModuleType | None:
    """Import a module of a target's folder, such as `idioms`, if the target has it."""
    path = f"{__name__}.{target.lower()}.{name}"
    return import_module(path) if target.lower() in backend_names() and find_spec(path) else None


def target_rules(target: str | None) -> list[Rule[Any]]:
    """The rules that hold for one target alone."""
    return list(rules_in(_rule_modules(target))) if target else []


def all_target_rules() -> list[Rule[Any]]:
    """The rules of every back end."""
    return [rule for folder in backend_names() for rule in target_rules(folder)]


def all_features() -> Mapping[str, FeatureRow]:
    """The whole dialect table, with the features of every back end."""
    for folder in backend_names():
        import_module(f"{__name__}.{folder}")
    return FEATURES


def _rule_modules(target: str) -> Iterator[ModuleType]:
    """A folder's `rules`, and the modules that it lists in `PARTS` if it is a package."""
    if module := backend_module(target, "rules"):
        yield module
        for part in getattr(module, "PARTS", ()):
            yield import_module(f"{module.__name__}.{part}")
