"""Drawing, at random, operands that fit the signature of a generic opcode."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from mirtool.generic.operands import GenericOperands
from mirtool.generic.signature import Aspect, Domain, OtherSlot, RegisterSlot, Signature
from mirtool.generic.table import SIGNATURES
from mirtool.generic.types import TypeFacts
from mirtool.model import LowLevelType, Operand
from mirtool.model.types import TypeKind
from mirtool.target import Opcode

Pick = Callable[[Sequence[Any]], Any]
"""A function that chooses an item at random, as `random.choice` does."""

_MOST_TRIES = 400
_FLOAT_WIDTHS = (16, 32, 64, 128)


def draw(
    opcode: Opcode,
    facts: TypeFacts,
    pick: Pick,
    *,
    widths: tuple[int, ...] = (16, 32, 64),
    lanes: tuple[int | None, ...] = (None, None, None, 2, 4),
) -> list[LowLevelType | Operand | type] | None:
    """Draw operands, results first, that pass llc's verifier and have a defined meaning.

    A register is given by its type. An operand that refers to something, such as a stack object, is
    given by its class. `widths` are the allowed scalar sizes, and `lanes` the allowed vector
    lengths, with None for a scalar. Return None if the opcode has no signature, or if no such types
    fit it.
    """
    signature = SIGNATURES.get(opcode.name)
    if signature is None:
        return None
    for _ in range(_MOST_TRIES):
        slots = list(signature.operands)
        if signature.repeated is not None:
            at = signature.repeated
            slots[at:at] = [slots[at]] * pick((1, 1, 3))
        types = _draw_types(signature, opcode, slots, facts, pick, widths, lanes)
        if types is None:
            continue
        values: list[Any] = [types.get(index) for index in range(len(slots))]
        operands = GenericOperands(opcode.name, values, facts)
        for index, slot in enumerate(slots):
            if isinstance(slot, OtherSlot):
                values[index] = pick(slot.examples(operands)) if slot.examples else slot.kind
        if not any(next(signature.faults(operands, each), None) for each in (*Aspect, None)):
            return values
    return None


def _draw_types(
    signature: Signature,
    opcode: Opcode,
    slots: list[RegisterSlot | OtherSlot],
    facts: TypeFacts,
    pick: Pick,
    widths: tuple[int, ...],
    lanes: tuple[int | None, ...],
) -> dict[int, LowLevelType] | None:
    """A type for each register, by index. The first slot of a group decides the group's type."""
    groups, common_lanes = signature.type_groups(opcode, len(slots)), pick(lanes)
    chosen: dict[object, LowLevelType] = {}
    types = {}
    for index, slot in enumerate(slots):
        if isinstance(slot, RegisterSlot):
            group = groups.get(index, (index,))
            if group not in chosen:
                by_lanes = _candidates(slot, facts, widths, lanes)
                if not by_lanes:
                    return None
                is_lanewise = signature.lanewise and None in by_lanes and common_lanes in by_lanes
                chosen[group] = pick(by_lanes[common_lanes if is_lanewise else pick([*by_lanes])])
            types[index] = chosen[group]
    return types


@lru_cache(maxsize=4096)
def _candidates(
    slot: RegisterSlot, facts: TypeFacts, widths: tuple[int, ...], lanes: tuple[int | None, ...]
) -> dict[int | None, list[LowLevelType]]:
    """The types that a slot can have, by lane count. Scalable types are a last resort."""
    checked = (each for each in slot.checked if not each.needs or facts.dialect.has(each.needs))
    sets = (*checked, *slot.meant)
    found: dict[int | None, list[LowLevelType]] = {}
    for scalable in (False, True):
        for count in dict.fromkeys(filter(None, lanes) if scalable else (None, *lanes)):
            for kind, number in _elements(slot, facts, widths):
                candidate = LowLevelType(kind, number, count, scalable)
                if all(each.holds(candidate) for each in sets):
                    found.setdefault(count, []).append(candidate)
        if found:
            break
    return found


def _elements(
    slot: RegisterSlot, facts: TypeFacts, widths: tuple[int, ...]
) -> Iterator[tuple[TypeKind, int]]:
    """The kinds and numbers of the types that one lane can have."""
    number = slot.number(facts) if slot.number else None
    if slot.domain is Domain.POINTER:
        yield "p", number or 0
    elif slot.domain is Domain.BOOLEAN:
        yield "i" if facts.typed else "s", 1
    else:
        for width in (number,) if number else widths:
            if slot.domain is not Domain.FLOAT:
                yield "i" if facts.typed else "s", width
            if slot.domain is not Domain.INTEGER and width in _FLOAT_WIDTHS:
                yield "f" if facts.typed else "s", width
