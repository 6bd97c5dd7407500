"""Lazy regular expressions and imports, which keep start-up quick."""

import re
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import AnyStr, cast


class _Regex:
    def __init__(self, pattern: AnyStr, flags: int) -> None:
        self._compile = partial(re.compile, pattern, flags)

    def __getattr__(self, name: str) -> object:
        value = self.__dict__[name] = getattr(self._compile(), name)
        return value


def regex(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Like `re.compile`, but the pattern is compiled when one of its methods is first used."""
    return cast("re.Pattern[AnyStr]", _Regex(pattern, flags))


def exports(package: str, homes: dict[str, tuple[str, ...]]) -> Callable[[str], object]:
    """A package's `__getattr__`, which imports each name from the module that `homes` gives."""

    def find(name: str) -> object:
        for home, names in homes.items():
            if name in names:
                value = getattr(import_module(f"{package}.{home}"), name)
                setattr(import_module(package), name, value)
                return value
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return find
