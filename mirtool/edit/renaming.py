"""New names and numbers for registers, blocks and the entries of the header's tables."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace

from mirtool.diagnostics import MirtoolError, did_you_mean
from mirtool.edit import registers
from mirtool.model import (
    BlockRef,
    ConstantRef,
    FixedStackRef,
    Function,
    Instruction,
    JumpTableRef,
    MemoryOperand,
    Operand,
    Pointer,
    Register,
    StackRef,
)
from mirtool.model.fields import Refers
from mirtool.model.references import LOCAL_KINDS, rewrite_references, table_entries

Names = Mapping[str, str]

NUMBERED_KINDS = "bb|stack|fixed-stack|const|jump-table"
"""A pattern for the word in a reference that has a number, such as `%bb.1` or `%stack.0`."""

_TABLE_OF: dict[type, str] = {
    StackRef: "%stack",
    FixedStackRef: "%fixed-stack",
    ConstantRef: "%const",
    JumpTableRef: "%jump-table",
}
_NUMBERED = rf"%(?:{NUMBERED_KINDS})\.\d+"
# A name such as `%stack` or `%bb` is fine, since the lexer looks for `%stack.` and `%bb.`.
_REGISTER = r"%(?:0|[1-9]\d{0,8}|[A-Za-z_][-\w$]*)"


class EditError(MirtoolError):
    """An edit that cannot be made. The function is left as it was."""


def rename(function: Function, names: Names) -> None:
    """Rename registers, blocks and table entries, all at once, so that two can swap their names.

    `names` is a mapping such as `{"%0": "%sum", "%bb.4": "%bb.1", "%stack.2": "%stack.0"}`.
    """
    present = [*registers.creation_order(function), *_numbered_names(function)]
    known = set(present)
    for old, new in names.items():
        if old not in known:
            raise EditError(f"'{function.name}' has no {old}{did_you_mean(old, known)}")
        check_new_name(old, new)
    taken = Counter(names.get(name, name) for name in known)
    if clash := next((new for new in names.values() if taken[new] > 1), None):
        raise EditError(f"'{function.name}' would have {clash} twice")

    named = {old for old, new in names.items() if "." not in new and not registers.is_numbered(new)}
    if stuck := named & _must_stay_numbered(function):
        raise EditError(f"{min(stuck)} must keep a number, since the header refers to it")
    table = function.registers or ()
    registers.inline_entries(function, (entry for entry in table if entry.reference in named))
    _apply(function, names)


def check_new_name(old: str, new: str) -> None:
    """Raise `EditError` unless `new` is a name of the same kind as `old`."""
    table = old.rpartition(".")[0]
    pattern = rf"{table}\.(?:0|[1-9]\d{{0,8}})" if table else _REGISTER
    if not re.fullmatch(pattern, new, re.ASCII):
        example = f"{table}.7" if table else "%7 or %sum"
        raise EditError(f"'{new}' cannot be the name of {old}; write one like {example}")


def renumber(function: Function) -> None:
    """Number registers, blocks and table entries from 0 without gaps. llc sees no difference."""
    numbered = filter(registers.is_numbered, registers.creation_order(function))
    names = {name: f"%{index}" for index, name in enumerate(numbered)}
    counts: Counter[str] = Counter()
    for name in dict.fromkeys(_numbered_names(function)):
        table = name.rpartition(".")[0]
        names[name] = f"{table}.{counts[table]}"
        counts[table] += 1
    _apply(function, {old: new for old, new in names.items() if old != new})


def name_registers(function: Function) -> None:
    """Name numbered registers after what defines them: `%add`, `%add1`, or `%x0` for its copy."""
    stuck = _must_stay_numbered(function)
    taken = set(registers.creation_order(function))
    counts: Counter[str] = Counter()
    names: dict[str, str] = {}
    for instruction, _, operand in registers.virtual_operands(function.instructions()):
        old = operand.name
        if operand.is_def and registers.is_numbered(old) and old not in stuck and old not in names:
            new = stem = f"%{_stem(instruction)}"
            while new in taken:
                counts[stem] += 1
                new = f"{stem}{'_' * stem[-1].isdigit()}{counts[stem]}"
            taken.add(new)
            names[old] = new
    rename(function, names)


def _stem(instruction: Instruction) -> str:
    sources = instruction.uses
    if instruction.opcode == "COPY" and sources and sources[0].is_physical:
        return re.sub(r"^(?=\d)|\W", "_", sources[0].name[1:])
    # The first run of capitals names the operation, as in `ADD32rr` and `PseudoCALL`.
    word = re.search(r"[A-Z]{2}[A-Z_]*", re.sub(r"^G_", "", instruction.opcode))
    return word[0].rstrip("_").lower() if word else "value"


def _must_stay_numbered(function: Function) -> set[str]:
    """The registers that the header refers to. A header cannot spell a named register."""
    table = function.registers or ()
    mentions = Counter(registers.header_registers(function))
    mentions.subtract(entry.reference for entry in table if registers.says_only_the_class(entry))
    return set(+mentions)


def _numbered_names(function: Function) -> Iterable[str]:
    """The blocks and table entries. Undefined ones count too, so their numbers are not reused."""
    yield from (f"%bb.{block.number}" for block in function.blocks)
    yield from (entry.reference for entry in table_entries(function) if "." in entry.prefix)
    for block in function.blocks:
        yield from (f"%bb.{edge.number}" for edge in block.successors or ())
        for instruction in block.instructions:
            pointers = (memory.pointer for memory in instruction.memory)
            yield from filter(None, map(_name_of, (*instruction.operands, *pointers)))


def _name_of(reference: Operand | Pointer | None) -> str | None:
    if isinstance(reference, BlockRef):
        return f"%bb.{reference.number}"
    if isinstance(reference, StackRef | FixedStackRef | ConstantRef | JumpTableRef):
        return f"{_TABLE_OF[type(reference)]}.{reference.id}"
    return None


def _number(names: Names, table: str, number: int) -> int:
    new = names.get(f"{table}.{number}")
    return number if new is None else int(new.rpartition(".")[2])


def _renamed(names: Names, reference: Operand) -> Operand:
    if isinstance(reference, Register):
        new = names.get(reference.name)
        return replace(reference, name=new) if new else reference
    if isinstance(reference, BlockRef):
        return replace(reference, number=_number(names, "%bb", reference.number))
    if isinstance(reference, StackRef | FixedStackRef | ConstantRef | JumpTableRef):
        return replace(reference, id=_number(names, _TABLE_OF[type(reference)], reference.id))
    return reference


def _renamed_memory(names: Names, memory: MemoryOperand) -> MemoryOperand:
    pointer = memory.pointer
    if not isinstance(pointer, StackRef | FixedStackRef):
        return memory
    number = _number(names, _TABLE_OF[type(pointer)], pointer.id)
    return replace(memory, pointer=replace(pointer, id=number))


def _apply(function: Function, names: Names) -> None:
    if not names:
        return
    for block in function.blocks:
        block.number = _number(names, "%bb", block.number)
        if block.successors:
            block.successors = [
                replace(e, number=_number(names, "%bb", e.number)) for e in block.successors
            ]
        for instruction in block.instructions:
            instruction.operands = [_renamed(names, each) for each in instruction.operands]
            instruction.memory = tuple(_renamed_memory(names, each) for each in instruction.memory)
    for entry in table_entries(function):
        entry.id = int(names.get(entry.reference, entry.reference).removeprefix(entry.prefix))
    rename_in_header(function, names)


def rename_in_header(function: Function, names: Names, keep_ir_names: bool = True) -> None:
    """Rewrite the references that the header holds as text, such as `'%stack.0.guard'`."""

    def renamed(kind: Refers, text: str) -> str:
        match = re.match(rf"\s*({_NUMBERED}|%[-\w$]+)(.*)", text) if kind in LOCAL_KINDS else None
        if match is None:
            return text
        return names.get(match[1], match[1]) + (match[2] if keep_ir_names else "")

    rewrite_references(function, renamed)
