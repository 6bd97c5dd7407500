"""Translating llc's complaints about one function to the user's lines and register names.

llc's verifier gives no line, and numbers blocks and registers anew. So llc is given a copy in
which each instruction carries its line as a symbol, which the complaint then quotes.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from itertools import takewhile

from mirtool.diagnostics import Diagnostic, Severity
from mirtool.edit.registers import creation_order
from mirtool.llvm.complaints import Complaint, ComplaintKind
from mirtool.llvm.llc import Llc, LlcResult
from mirtool.model import Function, Module, Register
from mirtool.syntax import dumps
from mirtool.syntax.parse_instructions import locate

_MARK = "mirtool.line."
_UNJUDGED = (ComplaintKind.USAGE, ComplaintKind.TIMEOUT, ComplaintKind.MEMORY)


def diagnostic_for(llc: Llc, complaint: Complaint, line: int = 0) -> Diagnostic:
    """A complaint as a diagnostic, on `line` if it has none of its own."""
    message = f"llc {llc.version}: {complaint.message.removeprefix('llc ')}"
    severity, code = Severity.ERROR, "llc"
    if complaint.kind in _UNJUDGED:
        severity, code = Severity.NOTE, "llc-not-asked"
    line = complaint.line or line
    return Diagnostic(severity, code, message, line, complaint.column, complaint.function)


def place_complaints(
    llc: Llc, module: Module, function: Function | None, result: LlcResult
) -> Iterator[Diagnostic]:
    """The complaints of `result`, which are all about `function`."""
    if function is None:
        yield from (diagnostic_for(llc, complaint) for complaint in result.complaints)
        return
    registers = _first_mentions(function)
    lines = _lines_of_instructions(llc, module, function, result)
    for complaint, line in zip(result.complaints, lines, strict=True):
        register = _register_in(complaint, list(registers))
        if complaint.block is not None and complaint.block < len(function.blocks):
            line = line or function.blocks[complaint.block].line
        line = line or registers.get(register or "") or function.line_of("name")
        message = complaint.message
        if register and complaint.kind is ComplaintKind.VERIFIER:
            message += f" ({register})"
        placed = replace(complaint, message=message, function=function.name)
        found = diagnostic_for(llc, placed, line)
        if not complaint.line and module.source:
            found = _on_operand(found, module.source.line(line), complaint.operand)
        yield found


def _on_operand(found: Diagnostic, text: str, operand: int | None) -> Diagnostic:
    if operand is not None and (token := locate(text, operand)):
        return replace(found, column=token.start + 1, length=len(token.text))
    return replace(found, column=len(text) - len(text.lstrip()) + 1)


def _lines_of_instructions(
    llc: Llc, module: Module, function: Function, result: LlcResult
) -> list[int]:
    """The line of each complaint's instruction; 0 where that is not known."""
    complaints = result.complaints
    if complaints[0].kind in (ComplaintKind.CRASH, ComplaintKind.FATAL):
        return [_line_of_crash(llc, module, function, complaints[0].signature)] * len(complaints)
    if any(complaint.instruction for complaint in complaints):
        marked = deepcopy(function)
        for instruction in marked.instructions():
            instruction.pre_instr_symbol = f"{_MARK}{instruction.line}"
        again = _reprint(llc, module, marked).complaints
        if [each.message for each in again] == [each.message for each in complaints]:
            marks = (re.search(rf"{_MARK}(\d+)", each.instruction or "") for each in again)
            return [int(mark[1]) if mark else 0 for mark in marks]
    return [0] * len(complaints)


def _line_of_crash(llc: Llc, module: Module, function: Function, signature: str) -> int:
    """The first line at which the body, cut off after that line, makes llc fail in this way."""
    lines = [0, *(instruction.line for instruction in function.instructions())]

    def fails_up_to(line: int) -> bool:
        start = deepcopy(function)
        for block in start.blocks:
            block.instructions = [each for each in block.instructions if each.line <= line]
        return _reprint(llc, module, start).shows(signature)

    index = bisect_left(lines, True, key=fails_up_to)
    return lines[index] if index < len(lines) else 0


def _reprint(llc: Llc, module: Module, function: Function) -> LlcResult:
    """llc's verdict on `function` alone. A module with no IR keeps earlier names, for calls."""
    earlier = takewhile(lambda each: each.name != function.name, module.functions)
    names = dict.fromkeys(each.name for each in earlier if module.ir is None)
    functions = [*(Function.model_construct(name=name) for name in names), function]
    return llc.reprint(dumps(module.model_copy(update={"functions": functions}), "canonical"))


def _first_mentions(function: Function) -> dict[str, int]:
    """The virtual registers, in the order in which llc numbers them, with a line for each."""
    lines = dict.fromkeys(creation_order(function), 0)
    for instruction in function.instructions():
        for operand in instruction.operands:
            if isinstance(operand, Register) and lines.get(operand.name) == 0:
                lines[operand.name] = instruction.line
    return lines


def _register_in(complaint: Complaint, registers: list[str]) -> str | None:
    """The user's name for the register that a complaint is about."""
    if named := re.search(r"virtual register (\S+) in function", complaint.message):
        return f"%{named[1]}"
    for detail in complaint.details:
        if named := re.fullmatch(r"[pv]\. register: (\S+)", detail):
            number = named[1][1:]
            is_renumbered = number.isdecimal() and int(number) < len(registers)
            return registers[int(number)] if is_renumbered else named[1]
    return None
