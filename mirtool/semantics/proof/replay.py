"""Running both functions on one sample in the interpreter, and telling what went wrong."""

from collections.abc import Callable

from mirtool.interpreter.domain.evaluator import Sample
from mirtool.interpreter.domain.terms import Term, settle
from mirtool.interpreter.environment import ConcreteEnvironment
from mirtool.interpreter.run import Event, Run
from mirtool.model import Instruction
from mirtool.semantics.programs import Pair
from mirtool.semantics.proof.blame import first_difference
from mirtool.semantics.proof.refinement import Comparison, Output
from mirtool.semantics.proof.results import Counterexample, Proof, Verdict
from mirtool.semantics.proof.witnesses import as_input
from mirtool.semantics.samples import Given, Recorded
from mirtool.semantics.showing import show_word


class Replay:
    """Both functions on one sample."""

    def __init__(self, pair: Pair, sample: Sample) -> None:
        self._pair = pair
        self._name = pair.name
        self._sample = Recorded(sample)
        environment = ConcreteEnvironment(self._sample, pair.fuel)
        self.evaluator = environment.evaluator
        self.comparison = Comparison.of(pair, environment)

    def finding(self, is_possible: Callable[[Term], bool] | None = None) -> Proof | None:
        """The fault that this sample shows, if no choice of undefined bits explains it.

        The solver's `is_possible` settles the cases that the tracking of unknown bits cannot.
        """
        comparison = self.comparison

        def is_sure(fault: Term) -> bool:
            fault &= comparison.stays_on_path
            if not self.evaluator.bits(fault).value:
                return False
            if self.evaluator.is_certain(fault) or is_possible is None:
                return self.evaluator.is_certain(fault)
            return not is_possible(settle(~fault, as_input))

        if not is_sure(comparison.is_fault):
            return None
        if doubt := self._doubt():
            return Proof(self._name, Verdict.UNSUPPORTED, doubt)
        # A pass may know more than we do of what an opaque instruction gives, such as that its high
        # bits are clear. Zero agrees with nearly all such knowledge.
        inputs, opaque = self._sample.values, comparison.before.opaque_results
        guessed = [name for name, value in inputs.items() if value and name.startswith((*opaque,))]
        if guessed:
            plain = Given({**inputs, **dict.fromkeys(guessed, 0)})
            label = next(label for start, label in opaque.items() if guessed[0].startswith(start))
            reason = f"the two differ only on some results of '{label}', which has no meaning yet"
            finding = Replay(self._pair, plain).finding(is_possible)
            return finding or Proof(self._name, Verdict.UNSUPPORTED, reason)
        return self._wrong_value() if is_sure(comparison.is_wrong) else self._more_poison()

    def _doubt(self) -> str | None:
        """Say why the difference may be no fault, if it rests on something without a meaning."""
        before, after, stray = self.comparison.before, self.comparison.after, self.comparison.stray
        old, new = self._applications(before), self._applications(after)
        had, has = (
            {label for label, _ in applied} | {e.label for e in run.events if not e.is_understood}
            for applied, run in ((old, before), (new, after))
        )
        unknown = [event.label for event in stray or () if event and not event.is_understood]
        for label in (*sorted(has - had), *sorted(had - has), *unknown):
            side = "after" if label in has else "before"
            return f"the function {side} has '{label}', which has no meaning yet"
        if old != new:
            return f"'{min(old ^ new)[0]}' has no meaning yet, and its operands are not the same"
        return before.why_inexact or after.why_inexact

    def _applications(self, run: Run) -> set[tuple[str, tuple[int, ...]]]:
        bits = self.evaluator.bits
        return {(label, tuple(bits(a).value for a in args)) for label, args in run.applications}

    def _first(self, condition: Callable[[Output], Term]) -> Output | None:
        """The first output of which the condition is certain, or else possible."""
        outputs = [(each, self.evaluator.bits(condition(each))) for each in self.comparison.outputs]
        found = [(bits.unknown, each) for each, bits in outputs if bits.value]
        return min(found, key=lambda pair: pair[0])[1] if found else None

    def _wrong_value(self) -> Proof:
        if output := self._first(lambda each: each.is_wrong):
            return self._about_output(Verdict.WRONG_VALUE, output)
        assert self.comparison.stray
        old, new = self.comparison.stray
        lines = old.instruction.line if old else 0, new.instruction.line if new else 0
        example = Counterexample(
            self._sample.values, "the next event", _show_event(old), _show_event(new), *lines
        )
        reason = f"{example.after} takes the place of {example.before}"
        return Proof(self._name, Verdict.WRONG_VALUE, reason, example)

    def _more_poison(self) -> Proof:
        ub_conditions = self.comparison.after.ub_conditions
        ub = next(
            (each for each in ub_conditions if self.evaluator.is_certain(each.condition)), None
        )
        if ub is None:
            output = self._first(lambda each: each.is_more_poison)
            assert output
            return self._about_output(Verdict.MORE_POISON, output)
        instruction = ub.instruction
        example = Counterexample(
            self._sample.values,
            "the behaviour",
            "defined",
            "undefined",
            after_line=instruction.line,
            first_difference=first_difference(
                self.comparison, self.evaluator, instruction, about_poison=True
            ),
        )
        reason = f"{instruction.opcode} has undefined behaviour: {ub.reason}"
        return Proof(self._name, Verdict.MORE_POISON, reason, example)

    def _about_output(self, verdict: Verdict, output: Output) -> Proof:
        evaluator, name = self.evaluator, output.name
        if output.address:
            name = f"the byte at {evaluator.bits(output.address).value:#x}"
        before, after = show_word(output.before, evaluator), show_word(output.after, evaluator)
        lines = _line(output.before_writer), _line(output.after_writer)
        first = first_difference(
            self.comparison, self.evaluator, output.after_writer, verdict is Verdict.MORE_POISON
        )
        example = Counterexample(self._sample.values, name, before, after, *lines, first)
        return Proof(self._name, verdict, f"{name} is {after}, and was {before}", example)


def _show_event(event: Event | None) -> str:
    return f"'{event.label}'" if event else "the end of the function"


def _line(instruction: Instruction | None) -> int:
    return instruction.line if instruction else 0
