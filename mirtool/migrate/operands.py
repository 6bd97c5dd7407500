"""The operands that opcodes gain and lose, as two sets of tables show them."""

import re
from collections.abc import Hashable, Iterator, Sequence

from mirtool.backends import backend_for
from mirtool.migrate.migration import Migration
from mirtool.model import Instruction, Register
from mirtool.rewrite.changes import DropOperand, InsertOperand, OperandChange
from mirtool.rewrite.instruction_text import InstructionText, instructions_in
from mirtool.rewrite.operands import append_operand, change_operands
from mirtool.target import Opcode, OpcodeFlag, OperandInfo, OperandKind, Subtarget

_ZERO = re.compile(r"0\W*")


def opcodes_used(test: Migration, subtarget: Subtarget) -> list[str]:
    """The opcodes of a subtarget that the code or a CHECK line names."""
    text = "\n".join(test.edits[number] for number in (*test.code, *test.checks))
    return sorted(word for word in set(re.findall(r"\w+", text)) if word in subtarget.opcodes)


def translate_explicit_operands(test: Migration) -> None:
    """Drop the operands that an opcode has lost, and give those it has gained a neutral value."""
    old, new = test.old, test.new
    if old is None or new is None:
        return
    for name in opcodes_used(test, new):
        before, after = old.opcodes.get(name), new.opcodes[name]
        # `history.py` translates SUBREG_TO_REG, since a version without tables needs that too.
        if before and len(before.operands) != len(after.operands) and name != "SUBREG_TO_REG":
            _translate(test, before, after)


def _translate(test: Migration, before: Opcode, after: Opcode) -> None:
    name = after.name
    uses = [
        (number, each)
        for number in test.lines_with(name)
        for each in instructions_in(test.mask(number), name)
    ]
    in_code = [each for number, each in uses if number not in test.checks]
    if not uses or (before.flags | after.flags) & OpcodeFlag.VARIADIC:
        return
    if any(each.explicit_count != len(before.operands) for each in in_code):
        return
    changes = _changes(before, after, [each for _, each in uses])
    for change in changes:
        change_operands(test, change, lambda each: each.explicit_count != len(after.operands))
    if changes:
        message = f"going by the tables, {name} {' and '.join(map(_described, changes))}"
        test.warn("derived-change", uses[0][0], message)


def _described(change: OperandChange) -> str:
    if isinstance(change, InsertOperand):
        return f"has gained operand {change.index}, which was given the value {change.text}"
    return f"has lost operand {change.index}"


def _changes(before: Opcode, after: Opcode, uses: list[InstructionText]) -> list[OperandChange]:
    """The changes that turn the old operands into the new ones, or none if there is any doubt."""
    fewer, more = sorted((before.operands, after.operands), key=len)
    places = _extra_by_name(fewer, more) or _extra_by_kind(fewer, more, uses)
    if more is before.operands:
        return [DropOperand(after.name, index) for index in reversed(places)]
    values = [_neutral_value(more[index]) if index >= after.num_defs else None for index in places]
    if None in values:
        return []
    return [
        InsertOperand(after.name, *each) for each in zip(places, filter(None, values), strict=True)
    ]


def _extra_by_name(fewer: Sequence[OperandInfo], more: Sequence[OperandInfo]) -> list[int]:
    """The indices of the operands that only the longer list has, by their names in TableGen."""
    names = [each.name for each in fewer]
    extra = [index for index, each in enumerate(more) if each.name not in names]
    shared = [each.name for each in more if each.name in names]
    return extra if None not in names and shared == names else []


def _extra_by_kind(
    fewer: Sequence[OperandInfo], more: Sequence[OperandInfo], uses: list[InstructionText]
) -> list[int]:
    """The indices of the operands that only the longer list has, by the kinds of the operands.

    The extra ones must be adjacent. Next to others of the same kind their place is ambiguous, which
    is accepted only if all of those operands are 0 in every use.
    """
    short, long = list(map(_kind, fewer)), list(map(_kind, more))
    count = len(long) - len(short)
    starts = [at for at in range(len(short) + 1) if long[:at] + long[at + count :] == short]
    # Several new operands with a register among them mean that the list was laid out anew.
    if not starts or (count > 1 and any(each.register_class for each in more[starts[0] :][:count])):
        return []
    for each in uses if len(starts) > 1 else ():
        operands = (*each.defs, *each.operands)
        end = starts[-1] + (count if each.explicit_count == len(long) else 0)
        if not all(_ZERO.fullmatch(item.text) for item in operands[starts[0] : end]):
            return []
    return list(range(starts[-1], starts[-1] + count))


def _kind(operand: OperandInfo) -> Hashable:
    is_register = operand.register_class is not None or operand.kind is OperandKind.GENERIC
    return (
        is_register,
        operand.is_predicate,
        operand.is_optional_def,
        operand.kind is OperandKind.PCREL,
    )


def _neutral_value(operand: OperandInfo) -> str | None:
    """`0` for an immediate, `$noreg` for an optional register, and None for anything else."""
    if operand.register_class is not None:
        return "$noreg" if operand.is_predicate or operand.is_optional_def else None
    is_immediate = operand.kind in (OperandKind.IMMEDIATE, OperandKind.TARGET, OperandKind.UNKNOWN)
    return "0" if is_immediate and not operand.is_predicate else None


def add_implicit_operands(test: Migration) -> None:
    """Add the implicit operands that the goal's llc insists on, such as `$mxcsr` and `$fpcr`."""
    old, new = test.old, test.new
    if new is None:
        return
    written = {
        each.line: each for function in test.module.functions for each in function.instructions()
    }
    for name in opcodes_used(test, new):
        opcode = new.opcodes[name]
        # If the source needed an operand too, the test omits it on purpose. Calls are not checked.
        former = set(_implicit(old.opcodes.get(name) if old else None))
        gained = [each for each in _implicit(opcode) if each not in former]
        if not gained or opcode.flags & OpcodeFlag.CALL:
            continue
        for number in list(test.lines_with(name)):
            instruction = written.get(number)
            if number in test.checks or (instruction and instruction.opcode == name):
                _add(test, new, number, name, _missing(test, number, instruction, gained))


def _implicit(opcode: Opcode | None) -> Iterator[tuple[str, bool]]:
    """An opcode's implicit registers, each with whether it is a def."""
    if opcode is not None:
        yield from ((register, True) for register in opcode.implicit_defs)
        yield from ((register, False) for register in opcode.implicit_uses)


def _missing(
    test: Migration, number: int, instruction: Instruction | None, gained: list[tuple[str, bool]]
) -> list[tuple[str, bool]]:
    if instruction is None:
        # Without the source's tables there is no telling what a pattern leaves out on purpose.
        line = test.edits[number]
        return [each for each in gained if test.old and not re.search(rf"\${each[0]}\b", line)]
    renamings = backend_for(test.target_name).implicit_renamings
    declared_as = {new: old for old, new in renamings.items()}
    present = {
        (declared_as.get(operand.name, operand.name)[1:], operand.is_def)
        for operand in instruction.operands
        if isinstance(operand, Register) and operand.implicit
    }
    return [each for each in gained if each not in present]


def _add(
    test: Migration, new: Subtarget, number: int, opcode: str, missing: list[tuple[str, bool]]
) -> None:
    for register, is_def in missing:
        is_free = register not in new.reserved
        flags = "implicit-def" if is_def else "implicit undef" if is_free else "implicit"
        if is_free and number in test.checks:
            continue
        append_operand(test, number, opcode, f"{flags} ${register}")
        if is_free:
            message = f"{opcode} now {'writes' if is_def else 'reads'} ${register}, which was added"
            test.warn("derived-change", number, f"{message}; see that this suits what is live")
