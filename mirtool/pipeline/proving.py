"""Checking that each pass of a run kept the meaning of each function.

A pass over generic MIR is proved. From instruction selection on, instructions have no meaning that
we know, so the compilation is finished and the code is run in an emulator.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import pairwise

from mirtool.analysis import properties_of
from mirtool.diagnostics import MirtoolError
from mirtool.execution import Code, can_execute, compare_code, compare_with_reference, finish
from mirtool.llvm import Llc
from mirtool.model import Function, Register
from mirtool.pipeline.discovery import Boundary, machine_passes
from mirtool.pipeline.inspection import name_in, split_functions
from mirtool.pipeline.isolation import Batch
from mirtool.pipeline.plan import (
    NO_OPTIONAL_PASSES,
    REQUIRED_REMARK,
    LlcStep,
    Step,
    limit_after,
    optional_passes,
)
from mirtool.pipeline.results import EMISSION, Outcome, PassProof, Stage
from mirtool.pipeline.source import Input
from mirtool.selection import Selection, select_target
from mirtool.semantics import Effort, Proof, Verdict, is_generic, prove_function
from mirtool.syntax import parse
from mirtool.workers import parallel_map

_FALL_BACK = "-global-isel-abort=0"


@dataclass(frozen=True, slots=True)
class Visit:
    """A stage with its text, and how it came about."""

    stage: Stage
    step: Step | None
    """None for the input."""
    batch: Batch
    """What llc started from."""


@dataclass(frozen=True, slots=True)
class State:
    """One function in one text of a module."""

    stage: str
    text: str
    function: Function
    selection: Selection

    @property
    def is_generic(self) -> bool:
        """Whether it is before selection. A combiner can leave it with only copies."""
        has_types = any(
            isinstance(each, Register) and each.type
            for instruction in self.function.instructions()
            for each in instruction.operands
        )
        return is_generic(self.function) or (has_types and not self.function.selected)


def read_state(source: Input, stage: str, text: str, name: str) -> State | None:
    """A function of `text`; None if it has no valid body there."""
    ir, texts = split_functions(text)
    own = [each for each in texts if name_in(each) == name]
    module = parse(ir + own[0] if own else text)[0]
    function = next((each for each in module.functions if each.name == name), None)
    if function is None or not function.blocks or function.incomplete or function.failed_isel:
        return None
    return State(stage, text, function, select_target(module, source.target, run=source.call))


def prove_pass(source: Input, before: State, after: State, effort: Effort | None = None) -> Proof:
    """Whether one pass kept the meaning, judged from the two texts alone."""
    name, selection = after.function.name, before.selection
    if before.is_generic and not after.function.selected:
        return prove_function(before.function, after.function, selection, effort=effort)
    if why := _why_not_executable(source):
        return Proof(name, Verdict.UNSUPPORTED, why)
    llc, own = source.llc, Boundary("after", after.stage.partition(",")[0])
    try:
        if before.is_generic:
            selected = Boundary("after", "instruction-select")
            code = _resumed(_with_global_isel(llc), after.text, selected)
            return compare_with_reference(before.function, selection, code)
        if all(each.name != own.name for each in machine_passes(llc)):
            codes = (_resumed(llc, each.text, _place_of(each.function)) for each in (before, after))
        elif _is_optional(llc, before.text, own.name):
            codes = (_resumed(llc, each.text, own) for each in (before, after))
        else:
            reason = f"llc cannot leave out {own.name}, so there is no code to compare with"
            return Proof(name, Verdict.UNSUPPORTED, reason)
        return compare_code(before.function, selection, next(codes), next(codes))
    except MirtoolError as error:
        return Proof(name, Verdict.UNSUPPORTED, str(error))


def prove_run(source: Input, visits: Sequence[Visit], jobs: int | None) -> list[PassProof]:
    """The proofs of every function, in the order of the functions and then of the passes."""
    names = list(dict.fromkeys(name for visit in visits for name in visit.stage.functions))
    prover = _Prover(source, visits)
    found = parallel_map(prover.prove, names, jobs if len(names) > 1 else 1)
    return [proof for proofs in found for proof in proofs]


class _Prover:
    def __init__(self, source: Input, visits: Sequence[Visit]) -> None:
        self._source = source
        self._visits = visits
        # The last stretch of the real pipeline can be finished in one call, with nothing lost.
        self._stretch: list[tuple[Visit, LlcStep]] = []
        for visit in visits:
            if isinstance(visit.step, LlcStep) and visit.step.start_flags is not None:
                self._stretch.append((visit, visit.step))
            else:
                self._stretch.clear()
        self._finish = cache(self._finish_stretch)
        self._translate = cache(self._translated)

    def prove(self, name: str) -> list[PassProof]:
        states = list(self._states(name))
        proofs = [
            as_pass_proof(after.stage, prove_pass(self._source, before, after))
            for before, after in pairwise(states)
        ]
        if selected := self._selected_visits(name):
            proofs.append(self._execute(name, selected, states, proofs))
        return proofs

    def _states(self, name: str) -> Iterator[State]:
        """The function after each pass that changed it, short of what `_execute` covers."""
        executed = {id(visit) for visit, _ in self._selected_visits(name)}
        for visit in self._visits:
            result, text = visit.stage.functions.get(name), visit.stage.text
            if result is None or text is None or id(visit) in executed:
                return
            is_new = result.outcome is Outcome.CHANGED or visit.step is None
            if is_new and not result.diagnostics:
                if state := read_state(self._source, visit.stage.name, text, name):
                    yield state
            elif result.outcome not in (Outcome.UNCHANGED, Outcome.SKIPPED):
                return

    def _selected_visits(self, name: str) -> list[tuple[Visit, LlcStep]]:
        """The passes of the last stretch that the function got through, from selection on."""
        results = [visit.stage.functions.get(name) for visit, _ in self._stretch]
        if not all(result and not result.outcome.is_failure for result in results):
            return []
        fell_back = any(result and result.outcome is Outcome.RESET for result in results)
        selected = [(visit, step) for visit, step in self._stretch if not step.is_generic]
        return [each for each in selected if not fell_back or each[1].name != "instruction-select"]

    def _execute(
        self,
        name: str,
        selected: list[tuple[Visit, LlcStep]],
        states: list[State],
        earlier: list[PassProof],
    ) -> PassProof:
        """Run the finished code, and if it is wrong, find the first pass with which it is."""
        (visit, first), last = selected[0], selected[-1][1]
        span = f"{first.name} to {last.name}"
        if why := _why_not_executable(self._source):
            return as_pass_proof(span, Proof(name, Verdict.UNSUPPORTED, why))
        alone = visit.batch.only([name])
        try:
            judge = self._judge(name, alone, states, any(each.is_fault for each in earlier))
            if last.name == EMISSION:
                proof = judge(self._finish())
            else:
                proof = judge(self._up_to(alone, last))
            if not proof.is_fault:
                return as_pass_proof(span, proof)
            steps = [step for _, step in selected]
            verdict_at = cache(lambda step: judge(self._up_to(alone, step)))
            index = bisect_left(steps, True, key=lambda step: verdict_at(step).is_fault)
        except MirtoolError as error:
            return as_pass_proof(span, Proof(name, Verdict.UNSUPPORTED, str(error)))
        if index == len(steps):  # It is wrong only among the other functions.
            return as_pass_proof(span, proof)
        proof = verdict_at(steps[index])
        if index:
            return as_pass_proof(steps[index].name, proof)
        doubtful = [each.stage for each in earlier if each.verdict != Verdict.PROVED]
        if (
            doubtful
            and not self._judge(name, alone, states, True)(self._up_to(alone, first)).is_fault
        ):
            return as_pass_proof(
                doubtful[0] if len(doubtful) == 1 else f"{doubtful[0]} to {doubtful[-1]}", proof
            )
        return replace(as_pass_proof(first.name, proof), remark=REQUIRED_REMARK)

    def _judge(
        self, name: str, alone: Batch, states: list[State], is_spoilt: bool
    ) -> Callable[[Code], Proof]:
        """What finished code is held against: generic MIR, or else the code of fewer passes.

        After a generic pass that is at fault, later passes answer only for what they were given.
        """
        generic = [state for state in states if state.is_generic]
        if generic and not (is_spoilt and generic[-1] is not states[-1]):
            reference = generic[-1 if is_spoilt else 0]
        elif states:
            start = states[-1]
            expected = self._finish_stretch(alone, NO_OPTIONAL_PASSES)
            return partial(compare_code, start.function, start.selection, expected)
        elif translated := read_state(self._source, "irtranslator", self._translate(), name):
            reference = translated
        else:
            raise MirtoolError("GlobalISel cannot translate the function, so it has no reference")
        return partial(compare_with_reference, reference.function, reference.selection)

    def _translated(self) -> str:
        """Generic MIR to hold SelectionDAG's code against."""
        llc = _with_global_isel(self._source.llc)
        return llc.run(self._stretch[-1][0].batch.text, "-stop-after=irtranslator").output

    def _up_to(self, alone: Batch, step: LlcStep) -> Code:
        """The code of one function with no optional pass after `step`."""
        return self._finish_stretch(alone, limit_after(self._source.llc, alone.text, step))

    def _finish_stretch(self, batch: Batch | None = None, *flags: str) -> Code:
        visit, step = self._stretch[-1]
        text = (batch or visit.batch).text
        return finish(self._source.llc, text, *(step.start_flags or ()), *flags)


def _resumed(llc: Llc, text: str, place: Boundary) -> Code:
    """Finish a module from a place, with only the passes that llc cannot leave out."""
    return finish(llc, text, place.start_flag, NO_OPTIONAL_PASSES, "-verify-machineinstrs")


def _is_optional(llc: Llc, text: str, name: str) -> bool:
    return optional_passes(llc, text, f"-run-pass={name}") > 0


def _place_of(function: Function) -> Boundary:
    """Where to resume beside a pass that llc's pipeline lacks, going by the function's state."""
    state, frame = properties_of(function), function.frame_info
    if not state.no_vregs:
        return Boundary("before", "finalize-isel" if state.is_ssa else "phi-node-elimination")
    has_frame = frame and (frame.is_callee_saved_info_valid or frame.stack_size)
    return Boundary("before", "postrapseudos" if has_frame else "fixup-statepoint-caller-saved")


def _with_global_isel(llc: Llc) -> Llc:
    others = (flag for flag in llc.flags if not flag.startswith("-global-isel"))
    return replace(llc, flags=(*others, "-global-isel", _FALL_BACK))


def _why_not_executable(source: Input) -> str | None:
    if source.found_llc is None:
        return "there is no llc to finish the function with"
    if not can_execute(source.selection):
        return f"the emulator does not run code for {source.selection.triple}"
    return None


def as_pass_proof(stage: str, proof: Proof) -> PassProof:
    """A proof as the result of a run holds it."""
    example = proof.counterexample
    # Its lines are those of texts that the user has not seen.
    if example:
        first = example.first_difference and replace(example.first_difference, line=0)
        example = replace(example, before_line=0, after_line=0, first_difference=first)
    shown = tuple(example.lines()) if example else ()
    return PassProof(proof.name, stage, proof.verdict.value, proof.reason, shown)
