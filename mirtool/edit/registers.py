"""A virtual register's class and type, which MIR may state in the table or on any operand."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from mirtool.edit.comments import all_comments, drop_key, leave_in_header
from mirtool.model import Function, Instruction, LowLevelType, Register, VirtualRegister
from mirtool.model.fields import Refers
from mirtool.model.mapping import YamlMapping
from mirtool.model.references import header_references


class Declaration(NamedTuple):
    """What is known of a virtual register."""

    register_class: str | None = None
    """Its class or bank; `_` for a generic register that has neither."""
    type: LowLevelType | None = None


def virtual_operands(
    instructions: Iterable[Instruction],
) -> Iterator[tuple[Instruction, int, Register]]:
    """Each operand that is a virtual register, after its instruction and its index there."""
    for instruction in instructions:
        for index, operand in enumerate(instruction.operands):
            if type(operand) is Register and operand.name[0] == "%":
                yield instruction, index, operand


def written_on(instructions: Iterable[Instruction]) -> dict[str, Declaration]:
    """The class and type that the operands state for each register, in order of first mention."""
    found: dict[str, Declaration] = {}
    for _, _, operand in virtual_operands(instructions):
        register_class, llt = found.get(operand.name, (None, None))
        found[operand.name] = Declaration(
            register_class or operand.register_class, llt or operand.type
        )
    return found


def declarations(function: Function) -> dict[str, Declaration]:
    """The class and type of each virtual register, from the `registers` table and the operands."""
    found = written_on(function.instructions())
    for entry in function.registers or ():
        name = entry.reference
        found[name] = Declaration(entry.register_class, found.get(name, Declaration()).type)
    return found


def declare(instructions: Iterable[Instruction], missing: Mapping[str, Declaration]) -> None:
    """Write each register's class and type on its definitions, or else on its first use."""
    first_use: dict[str, tuple[Instruction, int, Register]] = {}
    places = []
    for place in virtual_operands(instructions):
        if place[2].name in missing:
            if place[2].is_def:
                places.append(place)
            else:
                first_use.setdefault(place[2].name, place)
    defined = {operand.name for _, _, operand in places}
    places += (place for name, place in first_use.items() if name not in defined)
    for instruction, index, operand in places:
        register_class, llt = missing[operand.name]
        instruction.operands[index] = replace(
            operand,
            register_class=operand.register_class or register_class,
            type=operand.type or llt,
        )


def header_registers(function: Function) -> Iterator[str]:
    """The virtual registers that the header names, in the order in which llc meets them."""
    for entry in function.registers or ():
        yield entry.reference
        yield from _virtual_references(entry)
    yield from _virtual_references(function.model_copy(update={"registers": None}))


def _virtual_references(mapping: YamlMapping) -> list[str]:
    return [
        text
        for _, _, key, text in header_references(mapping)
        if key.refers in (Refers.VIRTUAL, Refers.REGISTER) and text.startswith("%")
    ]


def creation_order(function: Function) -> list[str]:
    """Every virtual register, in the order in which llc creates, and so numbers, them."""
    in_body = (operand.name for _, _, operand in virtual_operands(function.instructions()))
    return list(dict.fromkeys((*header_registers(function), *in_body)))


def is_numbered(register: str) -> bool:
    return re.fullmatch(r"%\d+", register) is not None


def says_only_the_class(entry: VirtualRegister) -> bool:
    """Whether an entry of `registers` states only a class, and no hint, flag or unknown key."""
    return not (header_references(entry) or entry.flags or entry.unknown)


def inline_entries(function: Function, entries: Iterable[VirtualRegister]) -> None:
    """Take entries out of the table, and state their classes on the operands."""
    going = {id(entry): entry for entry in entries}
    if not going:
        return
    classes = {entry.reference: Declaration(entry.register_class) for entry in going.values()}
    declare(function.instructions(), classes)
    kept = [entry for entry in function.registers or () if id(entry) not in going]
    if kept:
        leave_in_header(function, all_comments(list(going.values())))
        function.registers = kept
    else:
        drop_key(function, function, "registers")


def drop_unused_registers(function: Function) -> None:
    """Drop the entries of `registers` that nothing else names. The others keep their order."""
    used = {*_virtual_references(function), *written_on(function.instructions())}
    inline_entries(
        function, (each for each in function.registers or () if each.reference not in used)
    )


def drop_register_table(function: Function) -> None:
    """Move the classes from `registers` to the operands. Only entries with a hint or a flag stay.

    Unlike `drop_inferred`, this can change the order in which llc numbers the registers.
    """
    if not function.registers:
        return
    drop_unused_registers(function)
    in_body = written_on(function.instructions())
    plain = filter(says_only_the_class, function.registers or ())
    inline_entries(function, (entry for entry in plain if entry.reference in in_body))
