"""MIR from llc's debug dumps, as `-print-after-all`, `-debug` and the verifier print them."""

import shlex
from collections.abc import Collection
from dataclasses import dataclass, replace

from mirtool.diagnostics import Severity
from mirtool.dump.header import finish_header
from mirtool.dump.log import Dump, choose_dumps, find_dumps, named_target
from mirtool.dump.losses import Loss
from mirtool.dump.operands import finish_operands
from mirtool.dump.piece import complete_piece
from mirtool.dump.reader import read_dump
from mirtool.dump.reserved import explain_undefined_reads
from mirtool.dump.stubs import Stubs
from mirtool.model import Module
from mirtool.selection import Selection, TargetOptions, select_target
from mirtool.target import Target
from mirtool.verifier import verify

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
    options = _with_named_target(options or TargetOptions(), text)
    imported, selection = _import(dumps, options)
    if selection.target and any(note.code == "assumed-target" for note in selection.notes):
        return _with_best_architecture(imported, dumps, selection.target, options)
    return imported


def _with_best_architecture(
    default: ImportedDump, dumps: list[Dump], target: Target, options: TargetOptions
) -> ImportedDump:
    """Choose the architecture with the fewest errors, since names do not tell 32 from 64 bits."""

    def errors(each: ImportedDump) -> int:
        return sum(fault.severity is Severity.ERROR for fault in verify(each.module, options))

    best, fewest = default, errors(default)
    for arch in sorted(set(target.architectures.values()) - {target.default_triple}):
        if not fewest:
            break
        other, _ = _import(dumps, replace(options, mtriple=arch))
        if (count := errors(other)) < fewest:
            note = (
                f"no target is named; taking it to be {arch}, on which the code has fewest errors"
            )
            best, fewest = replace(other, notes=[note, *other.notes]), count
    return best


def _import(dumps: list[Dump], options: TargetOptions) -> tuple[ImportedDump, Selection]:
    losses = {Loss.STATE}
    module = Module.model_validate({"functions": [read_dump(dump, losses) for dump in dumps]})
    selection = select_target(module, options)
    subtarget = selection.subtarget()

    stubs = Stubs(subtarget, selection.dialect, losses)
    for function, dump in zip(module.functions, dumps, strict=True):
        if not dump.is_whole:
            losses.add(Loss.PIECE)
            complete_piece(function, subtarget)
        finish_operands(function, subtarget, losses)
        finish_header(function, dump, selection.dialect, subtarget, losses)
        stubs.add(function)
        if subtarget and function.tracks_reg_liveness:
            if explain_undefined_reads(function, subtarget, is_whole=dump.is_whole):
                losses.add(Loss.FRAME_POINTER)
                stubs.set_attributes(function, ' "frame-pointer"="all"')
    module.ir = stubs.text(selection.triple)
    if selection.triple:
        module.comments = [
            f"# RUN: llc {shlex.join(selection.target_flags)} -run-pass=none -o - %s"
        ]
    notes = [note.message for note in selection.notes]
    notes += (loss.value for loss in Loss if loss in losses)
    return ImportedDump(module, notes), selection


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
