"""Conditions on a subtarget's features, in three-valued logic."""

from collections.abc import Container, Iterable, Iterator
from itertools import chain, product
from typing import Literal

from mirtool.records import dataclass


@dataclass(frozen=True, slots=True)
class Condition:
    """A feature test, a combination of conditions, or an unknown that only C++ can decide."""

    kind: Literal["has", "not", "all", "any", "unknown"]
    parts: tuple["Condition", ...] = ()
    feature: str = ""

    def value(self, features: Container[str]) -> bool | None:
        """Whether it holds with these features; None if that depends on an unknown part."""
        if self.kind == "has":
            return self.feature in features
        values = {part.value(features) for part in self.parts}
        deciding = self.kind == "any"
        if self.kind != "not" and deciding in values:
            return deciding
        if self.kind == "unknown" or None in values:
            return None
        return not values.pop() if self.kind == "not" else not deciding

    @property
    def is_known(self) -> bool:
        """Whether features alone always decide it."""
        return self.kind != "unknown" and all(part.is_known for part in self.parts)

    def changes(self, features: Container[str], wanted: bool = True) -> Iterator[tuple[str, ...]]:
        """Each set of feature changes, such as `+mul`, that may make the condition `wanted`."""
        if self.value(features) in (wanted, None):
            yield ()
        elif self.kind == "has":
            yield (f"{'+' if wanted else '-'}{self.feature}",)
        elif self.kind == "not":
            yield from self.parts[0].changes(features, not wanted)
        elif wanted == (self.kind == "any"):
            for part in self.parts:
                yield from part.changes(features, wanted)
        else:
            for ways in product(*(part.changes(features, wanted) for part in self.parts)):
                yield tuple(dict.fromkeys(chain(*ways)))

    def __invert__(self) -> "Condition":
        return Condition("not", (self,))


UNKNOWN = Condition("unknown")


def has(feature: str) -> Condition:
    """The condition that a feature is on."""
    return Condition("has", feature=feature)


def all_of(parts: Iterable[Condition]) -> Condition:
    """The condition that all parts hold, which is true if there are none."""
    return Condition("all", tuple(parts))


def any_of(parts: Iterable[Condition]) -> Condition:
    """The condition that some part holds, which is false if there are none."""
    return Condition("any", tuple(parts))
