"""Checking the meaning of each function over a whole run, and finding the pass that changed it.

MIR does not hold all of llc's state, so the passes of the real pipeline from selection on are not
judged from their texts. llc finishes the function from the input, and `-opt-bisect-limit` makes it
skip the optional passes after any chosen one.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import pairwise

from mirtool.diagnostics import MirtoolError
from mirtool.execution import Code, compare_code, compare_with_reference, finish
from mirtool.pipeline.isolation import Batch
from mirtool.pipeline.plan import LlcStep, PipelineStep
from mirtool.pipeline.proving import (
    State,
    as_pass_proof,
    prove_pass,
    read_state,
    why_not_executable,
    with_global_isel,
)
from mirtool.pipeline.results import EMISSION, Outcome, PassProof, Stage
from mirtool.pipeline.skipping import NO_OPTIONAL_PASSES, REQUIRED_REMARK, limit_after
from mirtool.pipeline.source import Input
from mirtool.semantics import Proof, Verdict
from mirtool.workers import parallel_map

_EDITED = (Outcome.CHANGED, Outcome.MISPRINTED)


@dataclass(frozen=True, slots=True)
class StageRun:
    """A stage with its text, and how it came about."""

    stage: Stage
    step: PipelineStep | None
    """None for the input."""
    batch: Batch
    """What llc started from."""


def prove_run(source: Input, visits: Sequence[StageRun], jobs: int | None) -> list[PassProof]:
    """The proofs of every function, in the order of the functions and then of the passes."""
    names = list(dict.fromkeys(name for visit in visits for name in visit.stage.functions))
    prover = _Prover(source, visits)
    found = parallel_map(prover.prove, names, jobs if len(names) > 1 else 1)
    return [proof for proofs in found for proof in proofs]


class _Prover:
    def __init__(self, source: Input, visits: Sequence[StageRun]) -> None:
        self._source = source
        self._visits = visits
        # The last stretch of the real pipeline can be finished in one call, with nothing lost.
        self._stretch: list[tuple[StageRun, LlcStep]] = []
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
        selected = self._selected_visits(name)
        covered = {state.stage for state in states} | {step.name for _, step in selected}
        unread = Proof(name, Verdict.UNSUPPORTED, "it has no valid MIR before or after the pass")
        for stage in (visit.stage for visit in self._visits if visit.stage.name not in covered):
            if name in stage.functions and stage.functions[name].outcome in _EDITED:
                proofs.append(as_pass_proof(stage.name, unread))
        return [*proofs, self._execute(name, selected, states, proofs)] if selected else proofs

    def _states(self, name: str) -> Iterator[State]:
        """The function after each pass that changed it, up to the passes that are emulated."""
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

    def _selected_visits(self, name: str) -> list[tuple[StageRun, LlcStep]]:
        """The passes of the last stretch that the function got through, from selection on."""
        results = [visit.stage.functions.get(name) for visit, _ in self._stretch]
        if not all(result and not result.outcome.is_failure for result in results):
            return []
        outcomes = [result and result.outcome for result in results]
        start = outcomes.index(Outcome.RESET) + 1 if Outcome.RESET in outcomes else 0
        return [(visit, step) for visit, step in self._stretch[start:] if not step.is_generic]

    def _execute(
        self,
        name: str,
        selected: list[tuple[StageRun, LlcStep]],
        states: list[State],
        earlier: list[PassProof],
    ) -> PassProof:
        """Run the finished code, and if it is wrong, find the first pass with which it is."""
        (visit, first), last = selected[0], selected[-1][1]
        span = f"{first.name} to {last.name}"
        if why := why_not_executable(self._source):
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
        if doubtful:  # The selector may have been given wrong code, by a pass that was not proved.
            judge = self._judge(name, alone, states, is_spoilt=True)
            if judge(self._up_to(alone, first)).verdict is Verdict.UNDECIDED:
                return as_pass_proof(" to ".join(dict.fromkeys((doubtful[0], doubtful[-1]))), proof)
        return replace(as_pass_proof(first.name, proof), remark=REQUIRED_REMARK)

    def _judge(
        self, name: str, alone: Batch, states: list[State], is_spoilt: bool
    ) -> Callable[[Code], Proof]:
        """A test of finished code against generic MIR, or else against code from fewer passes.

        `is_spoilt` says that a generic pass is at fault. The reference is then the MIR after it, so
        that later passes are not blamed too.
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
        """Generic MIR of the input, as the reference for SelectionDAG's code."""
        llc = with_global_isel(self._source.llc)
        return llc.run(self._stretch[-1][0].batch.text, "-stop-after=irtranslator").output

    def _up_to(self, alone: Batch, step: LlcStep) -> Code:
        """The code of one function with no optional pass after `step`."""
        return self._finish_stretch(alone, limit_after(self._source.llc, alone, step))

    def _finish_stretch(self, batch: Batch | None = None, *flags: str) -> Code:
        visit, step = self._stretch[-1]
        text = (batch or visit.batch).text
        return finish(self._source.llc, text, *(step.start_flags or ()), *flags)
