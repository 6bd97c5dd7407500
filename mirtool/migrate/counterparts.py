"""Deriving, from two sets of tables, what became of a name that the goal no longer has.

The counterpart of a name that is gone is a name that is new and describes the same thing. Many
opcodes have equal operands, so unless a description fits only one, the new name must also be a
respelling of the old. A wrong guess would change what a test means, so any doubt gives no answer.
"""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from difflib import SequenceMatcher
from functools import lru_cache
from operator import attrgetter
from typing import Generic, TypeVar

from mirtool.target import Opcode, OpcodeFlag, Subtarget, Tables

Record = TypeVar("Record")

_LEAST_LIKENESS = 0.75
_BEHAVIOUR = (
    OpcodeFlag.VARIADIC
    | OpcodeFlag.CALL
    | OpcodeFlag.RETURN
    | OpcodeFlag.BRANCH
    | OpcodeFlag.MAY_LOAD
    | OpcodeFlag.MAY_STORE
)


class Counterparts(Generic[Record]):
    """Pairs the names that only the old table has with those that only the new one has."""

    def __init__(
        self,
        old: Mapping[str, Record],
        new: Mapping[str, Record],
        describe: Callable[[Record], Hashable],
        trusts_description: bool,
    ) -> None:
        """`describe` gives what a renaming leaves unchanged, such as an opcode's operands.

        With `trusts_description`, a description that fits one old and one new name is proof enough.
        """
        self._old, self._describe, self._trusts_description = old, describe, trusts_description
        self._gone = _grouped(old, set(old) - set(new), describe)
        self._come = _grouped(new, set(new) - set(old), describe)

    def find(self, name: str) -> str | None:
        """The new name of one that is gone, if there is no doubt about it."""
        description = self._describe(self._old[name])
        rivals, candidates = self._gone[description], self._come.get(description, [])
        if len(rivals) == len(candidates) == 1 and self._trusts_description:
            return candidates[0]
        respellings = (each for each in candidates if _is_respelling(name, each))
        found = [each for each in respellings if _nearest(each, rivals) == name]
        return found[0] if len(found) == 1 else None


def _grouped(
    table: Mapping[str, Record], names: Iterable[str], describe: Callable[[Record], Hashable]
) -> dict[Hashable, list[str]]:
    groups: dict[Hashable, list[str]] = {}
    for name in sorted(names):
        groups.setdefault(describe(table[name]), []).append(name)
    return groups


def _is_respelling(old: str, new: str) -> bool:
    """Whether letters were only added or moved, or just one was lost, and no number changed."""
    before, after = Counter(_letters(old)), Counter(_letters(new))
    lost, gained = (before - after).total(), (after - before).total()
    return (
        (not lost or (lost == 1 and not gained))
        and re.findall(r"\d+", old) == re.findall(r"\d+", new)
        and _likeness(old, new) >= _LEAST_LIKENESS
    )


def _nearest(new: str, olds: list[str]) -> str | None:
    """The one old name of which a new name is the closest respelling."""
    scored = sorted((_likeness(old, new), old) for old in olds if _is_respelling(old, new))
    is_clear = len(scored) == 1 or (len(scored) > 1 and scored[-2][0] < scored[-1][0])
    return scored[-1][1] if is_clear else None


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one.lower(), other.lower()).ratio()


def _signature(opcode: Opcode) -> Hashable:
    operands = tuple((each.register_class, each.tied_to) for each in opcode.operands)
    return opcode.num_defs, operands, opcode.flags & _BEHAVIOUR


@lru_cache(maxsize=32)
def in_target(
    kind: str, old: Subtarget, new: Subtarget, is_one_release: bool
) -> Callable[[str], str | None]:
    """A function that finds the new name of one of a target's `opcodes`, `classes` or `registers`.

    Two sets of tables of one release, such as two states of a fork, differ so little that an equal
    description is enough.
    """
    if kind == "opcodes":
        return Counterparts(old.opcodes, new.opcodes, _signature, is_one_release).find
    if kind == "classes":
        return Counterparts(old.classes, new.classes, attrgetter("member_set"), True).find
    place = attrgetter("encoding", "units") if is_one_release else attrgetter("encoding")
    return Counterparts(old.registers, new.registers, place, is_one_release).find


@lru_cache(maxsize=8)
def in_tables(kind: str, old: Tables, new: Tables) -> Callable[[str], str | None]:
    """A function that finds the new name among the `passes`, `pipeline_passes` or `intrinsics`."""
    before, after = ({name: name for name in getattr(tables, kind)} for tables in (old, new))
    by_name = Counterparts(before, after, _letters, True)
    if kind != "passes":
        return by_name.find
    by_title = Counterparts(old.passes, new.passes, lambda each: each.title or each.name, True)
    return lambda name: by_name.find(name) or by_title.find(name)


def respelt(name: str, names: Iterable[str]) -> str | None:
    """The only one of `names` that differs from `name` just in case and punctuation, if any."""
    found = [each for each in names if _letters(each) == _letters(name)]
    return found[0] if len(found) == 1 else None


def _letters(name: str) -> str:
    """A name in lower case, without punctuation and without `experimental.`."""
    return re.sub(r"experimental\.|[-_.]", "", name.lower())
