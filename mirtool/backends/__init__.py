"""What we have written by hand about each target, in a folder that has its name in lower case.

A folder's `__init__.py` holds a `Backend` that is named after the target, with what LLVM asks the
target's C++ code and the tables cannot say. `rules` holds the target's own rules, and `idioms` what
the fuzzer needs to write code for it. Only the folder of the target in hand is loaded.
"""

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pkgutil import iter_modules
from types import ModuleType
from typing import Any

from mirtool.backends.base import Backend as Backend
from mirtool.rulekit.rule import Rule, rules_in


@cache
def _folders() -> tuple[str, ...]:
    return tuple(each.name for each in iter_modules(__path__) if each.ispkg)


@cache
def backend_for(target: str | None) -> Backend:
    """The hooks of a target. One that has no folder gets those that assume nothing."""
    if target is None or target.lower() not in _folders():
        return Backend()
    backend: Backend = getattr(import_module(f"{__name__}.{target.lower()}"), target, Backend)()
    return backend


def target_rules(target: str | None) -> list[Rule[Any]]:
    """The rules that hold for one target alone."""
    return list(rules_in(_rule_modules(target.lower()))) if target else []


def all_target_rules() -> list[Rule[Any]]:
    """The rules of every back end."""
    return [rule for folder in _folders() for rule in target_rules(folder)]


def _rule_modules(folder: str) -> Iterator[ModuleType]:
    """A folder's `rules`, or the modules that it lists in `PARTS` if it is a package."""
    name = f"{__name__}.{folder}.rules"
    if folder in _folders() and find_spec(name):
        yield (module := import_module(name))
        yield from (import_module(f"{name}.{part}") for part in getattr(module, "PARTS", ()))
