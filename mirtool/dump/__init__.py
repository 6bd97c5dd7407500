"""MIR from llc's debug dumps, as `-print-after-all`, `-debug` and the verifier print them."""

import shlex
from collections.abc import Collection
from dataclasses import dataclass, replace

from mirtool.dump.header import finish_header
from mirtool.dump.log import choose_dumps, find_dumps, named_target
from mirtool.dump.losses import Loss
from mirtool.dump.operands import finish_operands
from mirtool.dump.piece import complete_piece
from mirtool.dump.reader import read_dump
from mirtool.dump.stubs import Stubs
from mirtool.model import Function, Module
from mirtool.selection import TargetOptions, select_target
from mirtool.target import Subtarget

__all__ = ["ImportedDump", "import_dump"]


@dataclass(frozen=True, slots=True)
class ImportedDump:
    """The functions of a log, and notes on what was assumed or could not be recovered."""

    module: Module
    notes: list[str]


def import_dump(
    text: str,
    options: TargetOptions | None = None,
    *,
    functions: Collection[str] = (),
    after: str | None = None,
    before: str | None = None,
) -> ImportedDump:
    """Read a log, or a pasted piece of one.

    Of each function, or of those named, it takes the last dump, or else the one `after` or `before`
    a pass. As in llc, `name,1` is the second run of a pass.
    """
    when = "after" if after else "before" if before else ""
    dumps = choose_dumps(find_dumps(text), functions, when, after or before or "")
    losses = {Loss.STATE}
    module = Module(functions=[read_dump(dump, losses) for dump in dumps])
    selection = select_target(module, _with_named_target(options or TargetOptions(), text))
    subtarget = selection.subtarget()

    stubs = Stubs(subtarget, losses)
    for function, dump in zip(module.functions, dumps, strict=True):
        if not dump.is_whole:
            losses.add(Loss.PIECE)
            complete_piece(function)
        finish_operands(function, subtarget, losses)
        finish_header(function, dump, selection.dialect, subtarget, losses)
        stubs.add(function)
        if subtarget:
            unexplained = _read_but_never_set(function, subtarget)
            function.machine_function_info = None
            if unexplained & subtarget.reserved_in("frame-pointer") - subtarget.reserved_in(
                "plain"
            ):
                losses.add(Loss.FRAME_POINTER)
                stubs.set_attributes(function, ' "frame-pointer"="all"')
    module.ir = stubs.text(selection.triple)
    if selection.triple:
        module.comments = [
            f"# RUN: llc {shlex.join(selection.target_flags)} -run-pass=none -o - %s"
        ]
    notes = [note.message for note in selection.notes]
    return ImportedDump(module, notes + [loss.value for loss in Loss if loss in losses])


def _with_named_target(options: TargetOptions, log: str) -> TargetOptions:
    """The options, with the target that the log names unless they name one."""
    if options.mtriple or options.march:
        return options
    named = named_target(log)
    return replace(
        options,
        default_mtriple=named.get("mtriple") or options.default_mtriple,
        march=named.get("march"),
        mcpu=options.mcpu or named.get("mcpu"),
        mattr=options.mattr or named.get("mattr"),
    )


def _read_but_never_set(function: Function, subtarget: Subtarget) -> set[str]:
    """The registers that a block reads with no value in them, which only reserved ones allow."""
    registers = subtarget.registers
    found = set()
    for block in function.blocks if function.tracks_reg_liveness else ():
        units = 0
        for live_in in block.liveins:
            units |= each.units if (each := registers.get(live_in.register[1:])) else 0
        for instruction in block.instructions:
            for operand in (*instruction.uses, *instruction.defs):
                if operand.is_physical and (register := registers.get(operand.name[1:])):
                    if operand.is_def:
                        units |= register.units
                    elif operand.reads and not register.units & units:
                        found.add(register.name)
    return found
