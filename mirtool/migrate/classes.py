"""Narrowing the class of a virtual register where the goal's opcode takes fewer registers."""

import re
from collections import Counter

from mirtool.edit.registers import declarations, virtual_operands
from mirtool.migrate.migration import Migration
from mirtool.model import Function, Instruction
from mirtool.rewrite.instruction_text import instructions_in
from mirtool.target import RegisterClass, Subtarget


def narrow_classes(test: Migration) -> None:
    """Give each register the largest subclass that suits all of its operands, as LLVM would."""
    if test.new is None:
        return
    functions = test.module.functions
    ends = [*(function.line_of("name") for function in functions[1:]), len(test.edits.lines) + 1]
    for function, end in zip(functions, ends, strict=False):
        subtarget = test.selection.subtarget(function)
        assert subtarget is not None
        classes = {name: each for name, (each, _) in declarations(function).items() if each}
        narrowed = _narrowed(test, function, subtarget, classes)
        if narrowed:
            lines = range(function.line_of("name"), end)
            _narrow_checks(test, function, lines, classes, narrowed)
            _narrow_code(test, function, narrowed)


def _narrowed(
    test: Migration, function: Function, subtarget: Subtarget, classes: dict[str, str]
) -> dict[str, str]:
    """The new class of each register that needs a narrower one."""
    found: dict[str, RegisterClass] = {}
    for instruction, index, operand in virtual_operands(function.instructions()):
        wanted = _wanted(subtarget, instruction, index)
        actual = found.get(operand.name) or subtarget.classes.get(classes.get(operand.name, ""))
        if wanted is None or actual is None or (not operand.subreg and wanted.has_subclass(actual)):
            continue
        former = _wanted(test.old, instruction, index) if test.old else None
        if former and former.name == wanted.name:
            continue  # The source asked for the same class, so the test may be wrong on purpose.
        if operand.subreg:
            fitting = subtarget.matching_superreg_class(actual, wanted, operand.subreg)
        else:
            fitting = subtarget.common_subclass(actual, wanted)
        if fitting and fitting.is_allocatable and fitting.name != actual.name:
            found[operand.name] = fitting
    return {name: each.name for name, each in found.items()}


def _wanted(subtarget: Subtarget, instruction: Instruction, index: int) -> RegisterClass | None:
    opcode = subtarget.opcodes.get(instruction.opcode)
    operands = opcode.operands if opcode else ()
    name = operands[index].register_class if index < len(operands) else None
    return subtarget.classes[name] if name else None


def _narrow_code(test: Migration, function: Function, narrowed: dict[str, str]) -> None:
    def with_class(match: re.Match[str]) -> str:
        return match[1] + (narrowed[match[2]] if match[2] in narrowed else match[3])

    operands = virtual_operands(function.instructions())
    for number in {each.line for each, _, operand in operands if operand.name in narrowed}:
        test.substitute_in(number, r"((%[-\w$]+)(?:\.\w+)?: *)(\w+)", with_class)
    for entry in function.registers or ():
        if name := narrowed.get(entry.reference):
            test.substitute_in(
                entry.line_of("class"), rf"(\bclass\s*:\s*'?){entry.register_class}\b", rf"\1{name}"
            )


def _narrow_checks(
    test: Migration,
    function: Function,
    lines: range,
    classes: dict[str, str],
    narrowed: dict[str, str],
) -> None:
    """Put the new classes into the CHECK lines.

    llc renumbers registers, so their names do not help. The nth CHECK line that defines a class
    with an opcode is taken to match the nth such instruction.
    """
    definitions: dict[tuple[str, str], list[str]] = {}
    for instruction, index, operand in virtual_operands(function.instructions()):
        if index == 0 and operand.is_def and operand.name in classes:
            key = instruction.opcode, classes[operand.name]
            definitions.setdefault(key, []).append(operand.name)
    for (opcode, old), names in definitions.items():
        if narrowed.keys().isdisjoint(names):
            continue
        checks = [
            (number, each.defs[0])
            for number in lines
            if number in test.checks and opcode in test.edits[number]
            for each in instructions_in(test.mask(number), opcode)
            if each.defs and each.defs[0].text.endswith(f":{old}")
        ]
        counts = Counter(test.checks[number].prefix for number, _ in checks)
        seen: Counter[str] = Counter()
        for number, item in checks:
            prefix = test.checks[number].prefix
            if counts[prefix] != len(names):
                test.give_up(
                    number, f"some '{old}' that a {opcode} defines has a narrower class now"
                )
            elif new := narrowed.get(names[seen[prefix]]):
                test.splice(number, item.end - len(old), item.end, new)
            seen[prefix] += 1
