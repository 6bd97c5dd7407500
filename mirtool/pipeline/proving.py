"""Checking that one pass kept the meaning of one function, from the MIR before and after it.

A pass over generic MIR is proved. From instruction selection on, instructions have no meaning that
we know, so the compilation is finished and the code is run in an emulator.
"""

from dataclasses import dataclass, replace

from mirtool.analysis import properties_of
from mirtool.diagnostics import MirtoolError
from mirtool.execution import Code, can_execute, compare_code, compare_with_reference, finish
from mirtool.llvm import Llc
from mirtool.llvm.printout import Printout
from mirtool.model import Function, Register
from mirtool.pipeline.discovery import Boundary, machine_passes
from mirtool.pipeline.results import PassProof
from mirtool.pipeline.skipping import NO_OPTIONAL_PASSES, is_optional
from mirtool.pipeline.source import Input
from mirtool.selection import Selection, select_target
from mirtool.semantics import Effort, Proof, Verdict, is_generic, prove_function
from mirtool.syntax import parse


@dataclass(frozen=True, slots=True)
class State:
    """One function in one text of a module."""

    stage: str
    text: str
    function: Function
    selection: Selection

    @property
    def is_generic(self) -> bool:
        """Whether it is generic MIR. Types count too, since a combiner can leave only copies."""
        has_types = any(
            isinstance(each, Register) and each.type
            for instruction in self.function.instructions()
            for each in instruction.operands
        )
        return is_generic(self.function) or (has_types and not self.function.selected)


def read_state(source: Input, stage: str, text: str, name: str) -> State | None:
    """A function of `text`; None if it has no valid body there."""
    printout = Printout.of(text)
    own = printout.by_name.get(name)
    module = parse(printout.ir + own if own else text)[0]
    function = next((each for each in module.functions if each.name == name), None)
    if function is None or not function.blocks or function.incomplete or function.failed_isel:
        return None
    return State(stage, text, function, select_target(module, source.target, run=source.call))


def prove_pass(source: Input, before: State, after: State, effort: Effort | None = None) -> Proof:
    """Whether one pass kept the meaning, judged from the two texts alone."""
    name, selection = after.function.name, before.selection
    if before.is_generic and not after.function.selected:
        ir = after.selection.ir
        return prove_function(
            before.function, after.function, selection, effort=effort, after_ir=ir
        )
    if why := why_not_executable(source):
        return Proof(name, Verdict.UNSUPPORTED, why)
    llc, own = source.llc, Boundary("after", after.stage.partition(",")[0])
    try:
        if before.is_generic:
            selected = Boundary("after", "instruction-select")
            code = _resumed(with_global_isel(llc), after.text, selected)
            return compare_with_reference(before.function, selection, code)
        if all(each.name != own.name for each in machine_passes(llc)):
            codes = (_resumed(llc, each.text, _place_of(each.function)) for each in (before, after))
        elif is_optional(llc, before.text, own.name):
            codes = (_resumed(llc, each.text, own) for each in (before, after))
        else:
            reason = f"llc cannot leave out {own.name}, so there is no code to compare with"
            return Proof(name, Verdict.UNSUPPORTED, reason)
        return compare_code(before.function, selection, next(codes), next(codes))
    except MirtoolError as error:
        return Proof(name, Verdict.UNSUPPORTED, str(error))


def _resumed(llc: Llc, text: str, place: Boundary) -> Code:
    """Finish a module from a place, with only the passes that llc cannot leave out."""
    return finish(llc, text, place.start_flag, NO_OPTIONAL_PASSES, "-verify-machineinstrs")


def _place_of(function: Function) -> Boundary:
    """Where in llc's pipeline a function can resume, going by its properties and its frame."""
    state, frame = properties_of(function), function.frame_info
    if not state.no_vregs:
        return Boundary("before", "finalize-isel" if state.is_ssa else "phi-node-elimination")
    has_frame = frame and (frame.is_callee_saved_info_valid or frame.stack_size)
    return Boundary("before", "postrapseudos" if has_frame else "fixup-statepoint-caller-saved")


def with_global_isel(llc: Llc) -> Llc:
    """The same llc with GlobalISel on, and with a silent fallback."""
    return llc.without_flags("global-isel").with_flags(["-global-isel", "-global-isel-abort=0"])


def why_not_executable(source: Input) -> str | None:
    if source.found_llc is None:
        return "there is no llc to finish the function with"
    if not can_execute(source.selection):
        return f"the emulator does not run code for {source.selection.triple}"
    return None


def as_pass_proof(stage: str, proof: Proof) -> PassProof:
    """A proof in the form that a run's result holds."""
    example = proof.counterexample
    # The counterexample's lines refer to texts that the user has not seen, so they are dropped.
    if example:
        first = example.first_difference and replace(example.first_difference, line=0)
        example = replace(example, before_line=0, after_line=0, first_difference=first)
    shown = tuple(example.lines()) if example else ()
    return PassProof(proof.name, stage, proof.verdict.value, proof.reason, shown)
