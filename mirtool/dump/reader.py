"""Reading one dump into a function, as far as that needs no knowledge of the target."""

import re
from typing import Any

from mirtool.diagnostics import MirtoolError, ParseError, Severity
from mirtool.dump.log import Dump
from mirtool.dump.losses import Loss
from mirtool.dump.notation import is_label, translate_line, without_slot_index
from mirtool.model import Block, Function, header
from mirtool.syntax import parse_instruction
from mirtool.syntax.parse_body import parse_body
from mirtool.target.records import STACK_IDS

_TITLE = re.compile(
    r"Frame Objects:|Jump Tables:|Constant Pool:|save/restore points:|\w+ points are empty|"
)
_POINTS = {"save points:": "save_point", "restore points:": "restore_point"}
_FRAME_OBJECT = re.compile(
    r"fi#(?P<index>-?\d+): (?:id=(?P<stack_id>\d+) )?"
    r"(?:dead|(?:variable sized|size=(?P<size>\d+)), "
    r"align=(?P<align>\d+)(?:, fixed)?(?P<placed>, at location \[SP(?P<offset>[-+]\d+)?\])?)"
)
_CONSTANT = re.compile(r"cp#(\d+): (.*), align=(\d+)")
_JUMP_TABLE = re.compile(r"%jump-table\.(\d+):((?: %bb\.\d+)*)")
_LIVE_INS = "Function Live Ins: "
_BLOCK_LINES = ("successors:", "liveins:", "}")
_PROPERTIES = {
    "legalized": "Legalized",
    "reg_bank_selected": "RegBankSelected",
    "selected": "Selected",
    "failed_isel": "FailedISel",
    "fails_verification": "FailsVerification",
}


def read_dump(dump: Dump, losses: set[Loss]) -> Function:
    """The function of a dump. Its constants have no types yet, and its offsets are the dump's."""
    function = Function.model_validate({"name": dump.function})
    for field, name in _PROPERTIES.items():
        if name in (dump.properties or ()):
            setattr(function, field, True)
    if dump.properties is None or "TracksLiveness" in dump.properties:
        function.tracks_reg_liveness = True

    lines = list(map(without_slot_index, dump.lines))
    start = 0
    if dump.properties is not None:
        start = next((index for index, line in enumerate(lines) if is_label(line)), len(lines))
        _read_header(function, lines[:start], dump.line, losses)
    code = (translate_line(line, losses) for line in lines[start:])
    lines = [""] * start + [text if dump.is_whole or _is_code(text) else "" for text in code]
    function.body = _parse_blocks(dump, lines)
    return function


def _parse_blocks(dump: Dump, lines: list[str]) -> list[Block]:
    first = next(filter(None, lines), "")
    if not first and dump.properties is None:
        raise MirtoolError(
            "this is neither JSON from 'mirtool export' nor a dump of a machine function, as "
            "'llc -print-after-all' prints"
        )
    label = ""
    if first and not is_label(first):
        numbers = map(int, re.findall(r"\bbb\.(\d{1,9})", "\n".join(lines)))
        label = f"bb.{max(numbers, default=-1) + 1}:"
    opened = sum(line.endswith("{") - (line == "}") for line in lines)
    body = parse_body([label, *lines, "}" * (opened > 0)], dump.line - 1)
    for fault in body.diagnostics:
        if fault.severity is Severity.ERROR:
            shown = "".join(dump.lines[fault.line - dump.line :][:1])
            raise MirtoolError(f"line {fault.line}: {fault.message}: {shown[:200]}")
    return body.blocks


def _is_code(line: str) -> bool:
    """Whether a line of a pasted piece is part of the function, and not of the text around it."""
    if is_label(line) or line.startswith(_BLOCK_LINES):
        return True
    if re.match(r"[^:\s]*[%$]\w.* = ", line):
        return True  # A fault in it is to be reported.
    try:
        instruction = parse_instruction(line.removesuffix(" {"))
    except ParseError:
        return False
    return bool(instruction.operands) or not instruction.opcode[1:].islower()


def _read_header(function: Function, lines: list[str], first: int, losses: set[Loss]) -> None:
    """Add what the lines before the first block say."""
    points = ""
    for number, line in enumerate(lines, first):
        try:
            if line in _POINTS:
                points = _POINTS[line]
            elif points and re.fullmatch(r"%bb\.\d+", line):
                function.frame_info = function.frame_info or header.FrameInfo()
                _append(function.frame_info, points, header.SaveRestorePoint(point=line))
            elif not (_TITLE.fullmatch(line) or _read_table_entry(function, line, lines)):
                losses.add(Loss.HEADER)
        except ValueError:
            raise MirtoolError(f"line {number}: a number is out of range: {line[:80]}") from None


def _read_table_entry(function: Function, line: str, lines: list[str]) -> bool:
    if found := _FRAME_OBJECT.fullmatch(line):
        if found["align"]:
            lowest = next(filter(None, map(_FRAME_OBJECT.fullmatch, lines)))
            _add_frame_object(function, found, int(lowest["index"]))
    elif found := _CONSTANT.fullmatch(line):
        constant = header.Constant(id=int(found[1]), value=found[2], alignment=int(found[3]))
        _append(function, "constants", constant)
    elif found := _JUMP_TABLE.fullmatch(line):
        add_jump_table(function, int(found[1]), found[2].split())
    elif line.startswith(_LIVE_INS):
        for physical, virtual in re.findall(r"(\$\w+)(?: in (%\w+))?", line):
            _append(function, "liveins", header.LiveIn(reg=physical, virtual_reg=virtual or None))
    else:
        return False
    return True


def add_jump_table(function: Function, number: int, blocks: list[str]) -> None:
    function.jump_table = function.jump_table or header.JumpTable(kind="block-address")
    _append(function.jump_table, "entries", header.JumpTableEntry(id=number, blocks=blocks))


def _add_frame_object(function: Function, found: re.Match[str], lowest: int) -> None:
    """Fixed objects have negative indices in a dump. MIR numbers them from the `lowest`."""
    index = int(found["index"])
    fields: dict[str, Any] = {"alignment": int(found["align"])}
    if found["placed"]:
        fields["offset"] = int(found["offset"] or 0)
    if found["stack_id"]:
        fields["stack_id"] = STACK_IDS.get(int(found["stack_id"]), found["stack_id"])
    if found["size"] or index < 0:
        fields["size"] = int(found["size"] or 0)
    else:
        fields["type"] = "variable-sized"
    if index < 0:
        _append(function, "fixed_stack", header.FixedStackObject(id=index - lowest, **fields))
    else:
        _append(function, "stack", header.StackObject(id=index, **fields))


def _append(mapping: object, field: str, entry: object) -> None:
    if getattr(mapping, field) is None:
        setattr(mapping, field, [])
    getattr(mapping, field).append(entry)
