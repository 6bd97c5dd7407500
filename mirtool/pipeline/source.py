"""The user's file, of MIR or of LLVM IR, made ready for llc."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from textwrap import indent
from typing import Self

from mirtool.diagnostics import Diagnostic, MirtoolError, ParseError
from mirtool.ir import EntityKind, index_of
from mirtool.lit import LlcRun, read_flags, read_script
from mirtool.llvm import Complaint, ComplaintKind, Llc, ToolNotFoundError
from mirtool.model import Module
from mirtool.model.names import unescape
from mirtool.pipeline.contracts import NO_CONTRACT, Contract, contract_of
from mirtool.pipeline.options import PipelineOptions, names_passes
from mirtool.selection import Selection, TargetOptions, select_target
from mirtool.syntax import parse
from mirtool.verifier import verify


@dataclass(frozen=True)
class Input:
    """An input, with the llc and the target that it is meant for."""

    path: str
    text: str
    is_ll: bool
    """Whether the text is plain LLVM IR."""
    mir: str
    """The text as MIR. IR becomes a file of one document, and so moves down a line."""
    module: Module
    target: TargetOptions
    """The target for verifying llc's output, which has no RUN line to name it."""
    selection: Selection
    found_llc: Llc | None
    """llc with the flags of every call. It is None if llc is optional and lacks the target."""

    @classmethod
    def read(
        cls, text: str, path: str, options: PipelineOptions, llc: Llc | None, needs_llc: bool = True
    ) -> Self:
        """Parse the input and choose its target. Raises `MirtoolError` if it cannot be run."""
        llc = _find_llc(llc, needs_llc)
        text = text.removeprefix("\ufeff").replace("\r\n", "\n").removesuffix("\n") + "\n"
        is_ll = _is_ll(text, path)
        mir = as_mir(text) if is_ll else text
        module, mistakes = parse(mir)
        if mistakes:
            raise ParseError(mistakes, path, text.split("\n"))
        llvm = options.target.llvm or (llc.version if llc else None)
        selection = _select(module, text, replace(options.target, llvm=llvm), options)
        kinds = {entity.kind for entity in selection.ir.entities}
        if not module.functions and EntityKind.DEFINITION not in kinds:
            raise MirtoolError(f"{path}: there is no function in it")

        triple = selection.triple if selection.target else None
        target = replace(selection.options, mtriple=triple, march=None)
        has_llc = llc and (needs_llc or llc.reprint("", *selection.target_flags).ok)
        flags = (*selection.target_flags, *options.flags(selection.run))
        found_llc = llc.with_flags(flags) if llc and has_llc else None
        return cls(path, text, is_ll, mir, module, target, selection, found_llc)

    def verify(self, module: Module) -> list[Diagnostic]:
        """Verify a later state of the input, for the same target and the same flags."""
        return verify(module, self.target, run=self.call)

    @property
    def run(self) -> LlcRun | None:
        """The RUN line that is followed."""
        return self.selection.run

    @cached_property
    def call(self) -> LlcRun | None:
        """The flags of every call of llc, in the form that the verifier takes them."""
        return LlcRun(flags=read_flags(self.llc.flags)[0]) if self.found_llc else self.run

    def contract(self, name: str) -> Contract:
        """The contract of one of llc's passes. Borrowed tables are not trusted for this."""
        selection = self.selection
        return contract_of(name, selection.tables) if selection.has_own_tables else NO_CONTRACT

    @property
    def llc(self) -> Llc:
        """The llc, for work that cannot do without one."""
        assert self.found_llc, "the source was read for work that needs no llc"
        return self.found_llc

    @property
    def is_ir(self) -> bool:
        """Whether there is no machine code yet."""
        return not any(function.blocks for function in self.module.functions)

    def check_ir(self) -> None:
        """Raise `MirtoolError` if llc refuses its flags or the IR, on which all functions rest."""
        result = self.llc.reprint(as_mir(self.module.ir or ""))
        if not result.ok:
            raise self._error(result.complaints[0], result.stderr)

    def check_names(self) -> None:
        """Raise `MirtoolError` for a function without a name, which MIR cannot refer to."""
        for entity in index_of(self.module.ir).entities:
            if entity.kind is EntityKind.DEFINITION and isinstance(entity.name, int):
                line = self._first_line_of_ir + entity.first_line
                raise MirtoolError(
                    f"{self.path}:{line}: MIR needs a name for @{entity.name}; "
                    "'opt -passes=name-anon-globals' gives it one"
                )

    def _error(self, complaint: Complaint, stderr: str) -> MirtoolError:
        if complaint.kind is ComplaintKind.USAGE:
            return MirtoolError(f"llc: {complaint.message}")
        if complaint.line:
            line = complaint.line - 2 + self._first_line_of_ir
            return MirtoolError(f"{self.path}:{line}: {complaint.message} (llc {self.llc.version})")
        said = list(dict.fromkeys(stderr.partition("PLEASE submit")[0].strip().split("\n")))
        return MirtoolError(f"{self.path}: llc fails on it: {'; '.join(said[:4]) or complaint}")

    @property
    def _first_line_of_ir(self) -> int:
        return self.module.ir_line - self.is_ll

    def lines_that_call(self, function: str, intrinsic: str) -> list[int]:
        """The lines on which a function calls an intrinsic, in order."""
        call = re.compile(rf"[^;]*@{re.escape(intrinsic)}\b")
        numbers = self._lines_by_function.get(function, ())
        return [number for number in numbers if call.match(self._lines[number - 1])]

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def _lines_by_function(self) -> dict[str, Sequence[int]]:
        if not self.is_ir:
            return {
                function.name: [instruction.line for instruction in function.instructions()]
                for function in self.module.functions
            }
        first = self._first_line_of_ir
        return {
            unescape(str(each.name)): range(first + each.first_line, first + each.last_line + 1)
            for each in index_of(self.module.ir).entities
            if each.kind is EntityKind.DEFINITION
        }


def _select(
    module: Module, text: str, target: TargetOptions, options: PipelineOptions
) -> Selection:
    """Choose the RUN line to follow: the first that is for the target and is meant to succeed.

    Unless the options name the passes, a line that names them comes before one that does not.
    """
    runs = sorted(
        (run for run in read_script(text).llc_runs if run.reads_test),
        key=lambda run: (not (options.names_passes or names_passes(run)), not run.must_succeed),
    )
    selections = (select_target(module, target, run=run) for run in runs)
    return next((each for each in selections if each.run), None) or select_target(module, target)


def _find_llc(given: Llc | None, needed: bool) -> Llc | None:
    try:
        return given or Llc.find()
    except ToolNotFoundError:
        if needed:
            raise
        return None


def _is_ll(text: str, path: str) -> bool:
    if path.endswith((".ll", ".mir")):
        return path.endswith(".ll")
    return bool(re.search(r"^define ", text, re.MULTILINE))


def as_mir(ir: str) -> str:
    """LLVM IR as a MIR file with no machine function."""
    # The first line sets the block's indentation, so it must have none of its own.
    ir = re.sub(r"\A\s+", lambda blank: "\n" * blank[0].count("\n"), ir)
    return f"--- |\n{indent(ir, '  ')}\n...\n"
