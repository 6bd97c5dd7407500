"""The form in which a target's `history` module says how its opcodes changed between releases."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from mirtool.backends import backend_module

Substitution = tuple[str, Callable[[re.Match[str]], str]]
"""A regular expression over a line of code or a CHECK line, and what replaces a match."""


class Renamed(NamedTuple):
    """The names that one release changed, each old one with its new one."""

    release: int
    names: Mapping[str, str]
    reuses_old_names: bool = False
    """Whether the old names still exist with another meaning, so that no table misses them."""


class Respelled(NamedTuple):
    """A change of one release to how some instructions are written, in both directions."""

    release: int
    up: Sequence[Substitution]
    down: Sequence[Substitution]


def history_of(target: str | None) -> Sequence[Renamed | Respelled]:
    """The changes to a target's opcodes that two sets of tables do not show, oldest first."""
    module = backend_module(target, "history") if target else None
    return module.CHANGES if module else ()
