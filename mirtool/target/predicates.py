"""A target's TableGen predicates, and the instructions that require them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import field
from functools import lru_cache
from itertools import islice

from mirtool.diagnostics import MirtoolError, did_you_mean
from mirtool.records import dataclass
from mirtool.target.conditions import Condition
from mirtool.target.features import apply_features
from mirtool.target.sections import decode_section
from mirtool.target.subtarget import Subtarget
from mirtool.target.target import Target

SECTION = "predicates"
_MOST_TRIES = 64
_MOST_NAMED = 3


@dataclass(frozen=True, slots=True)
class TargetPredicate:
    """An entry of `Requires<>` or `let Predicates`."""

    code: str
    """The condition as C++."""
    allows: Condition
    """The condition under which an instruction exists: the assembler predicate, if there is one."""
    selects: Condition
    """The condition under which a pattern applies: the C++ one, if features alone decide it."""


@dataclass(frozen=True, slots=True)
class Predicates:
    """What `mirtool target import --tablegen` adds to a target for the verifier."""

    by_name: Mapping[str, TargetPredicate] = field(default_factory=dict)
    required: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Each opcode's own predicates, without those of the patterns that select it."""


@lru_cache(maxsize=64)
def predicates_of(target: Target) -> Predicates | None:
    """The target's predicates. Only tables that were imported from TableGen have them."""
    return decode_section(target, SECTION, Predicates)


def check_predicate_names(target: Target, names: Iterable[str]) -> None:
    """Refuse a name that the user gave, if the target has no such predicate."""
    predicates = predicates_of(target)
    for name in names:
        if predicates is None:
            raise MirtoolError(
                f"these tables of {target.name} have no predicates, so not '{name}'; "
                "give --target with a file from 'mirtool target import --tablegen'"
            )
        if name not in predicates.by_name:
            hint = did_you_mean(name, predicates.by_name)
            raise MirtoolError(f"{target.name} has no predicate '{name}'{hint}")


def remedies(condition: Condition, subtarget: Subtarget) -> Iterator[tuple[str, ...]]:
    """Changes to the features, such as `("+mul",)`, after which the condition is not false."""
    for entries in islice(condition.changes(subtarget.features), _MOST_TRIES):
        # An entry also changes the features that imply it, or that it implies.
        features = apply_features(subtarget.features, entries, subtarget.target.features)
        if condition.value(features) is not False:
            yield entries


def why_false(condition: Condition, subtarget: Subtarget) -> str:
    """The end of a message that starts "is false", naming the CPU and features that would help."""
    cpu = subtarget.cpu if subtarget.cpu in subtarget.target.cpus else "generic"
    ways = [",".join(way) for way in islice(remedies(condition, subtarget), _MOST_NAMED)]
    implying = [
        f"+{feature.name}"
        for feature in subtarget.target.features.values()
        if any(f"+{implied}" in ways for implied in feature.implies)
    ]
    if len(ways) + len(implying) <= _MOST_NAMED:
        ways = list(dict.fromkeys(ways + implying))
    is_plain = subtarget.features == subtarget.target.subtarget(subtarget.triple.text, cpu).features
    where = f"on the CPU '{cpu}'{'' if is_plain else ' with these features'}"
    return f"is false {where}; {' or '.join(ways) or 'no feature'} would allow it"
