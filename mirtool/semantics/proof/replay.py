"""Running both functions on one sample in the interpreter, and telling what went wrong."""

from collections.abc import Callable

from mirtool.model import Instruction
from mirtool.semantics.domain.evaluator import Sample
from mirtool.semantics.domain.terms import Term, settle
from mirtool.semantics.machine.program import Program
from mirtool.semantics.machine.run import Event, Run
from mirtool.semantics.machine.values import Word
from mirtool.semantics.machine.world import ConcreteWorld
from mirtool.semantics.proof.refinement import Comparison, Output
from mirtool.semantics.proof.results import Counterexample, Difference, Proof, Verdict
from mirtool.semantics.proof.witnesses import as_input
from mirtool.semantics.samples import Recorded
from mirtool.semantics.showing import show_value, show_word
from mirtool.syntax import format_instruction


class Replay:
    """Both functions on one sample."""

    def __init__(self, programs: tuple[Program, Program], sample: Sample, fuel: int) -> None:
        self._programs = programs
        self._name = programs[1].function.name
        self._sample = Recorded(sample)
        world = ConcreteWorld(self._sample, fuel)
        self._evaluator = world.evaluator
        self.comparison = Comparison.of(programs, world)

    def is_certain(self, condition: Term) -> bool:
        return self._evaluator.bits(condition) == (1, 0)

    def finding(self, is_possible: Callable[[Term], bool] | None = None) -> Proof | None:
        """What this sample shows, if the functions differ whatever the one before may pick.

        The solver's `is_possible` settles the cases that the tracking of unknown bits cannot.
        """
        comparison = self.comparison

        def is_sure(fault: Term) -> bool:
            fault &= comparison.stays_on_path
            if not self._evaluator.bits(fault).value:
                return False
            if self.is_certain(fault) or is_possible is None:
                return self.is_certain(fault)
            return not is_possible(settle(~fault, as_input))

        if is_sure(comparison.is_wrong):
            return self._doubt() or self._wrong_value()
        if is_sure(comparison.is_fault):
            return self._doubt() or self._more_poison()
        return None

    def _doubt(self) -> Proof | None:
        """The outcome if the difference may only come from what has no meaning."""
        before, after, stray = self.comparison.before, self.comparison.after, self.comparison.stray
        old, new = self._applications(before), self._applications(after)
        labels = [
            {
                *(label for label, _ in applied),
                *(e.label for e in run.events if not e.is_understood),
            }
            for applied, run in ((old, before), (new, after))
        ]
        unknown = [event.label for event in stray or () if event and not event.is_understood]
        for label in (*sorted(labels[1] - labels[0]), *sorted(labels[0] - labels[1]), *unknown):
            side = "after" if label in labels[1] else "before"
            reason = f"the function {side} has '{label}', which has no meaning yet"
            return Proof(self._name, Verdict.UNSUPPORTED, reason)
        if liberty := before.liberty or after.liberty:
            return Proof(self._name, Verdict.UNSUPPORTED, liberty)
        if old != new:
            label = min(old ^ new)[0]
            reason = f"'{label}' has no meaning yet, and its operands are not the same"
            return Proof(self._name, Verdict.UNSUPPORTED, reason)
        return None

    def _applications(self, run: Run) -> set[tuple[str, tuple[int, ...]]]:
        bits = self._evaluator.bits
        return {(label, tuple(bits(a).value for a in args)) for label, args in run.applications}

    def _first(self, condition: Callable[[Output], Term]) -> Output | None:
        """The first output of which the condition is certain, or else possible."""
        outputs = [
            (each, self._evaluator.bits(condition(each))) for each in self.comparison.outputs
        ]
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
        hazards = self.comparison.after.hazards
        hazard = next((each for each in hazards if self.is_certain(each.condition)), None)
        if hazard is None:
            output = self._first(lambda each: each.is_more_poison)
            assert output
            return self._about_output(Verdict.MORE_POISON, output)
        instruction = hazard.instruction
        example = Counterexample(
            self._sample.values,
            "the behaviour",
            "defined",
            "undefined",
            after_line=instruction.line,
            first_difference=self._first_difference(instruction, about_poison=True),
        )
        reason = f"{instruction.opcode} has undefined behaviour: {hazard.reason}"
        return Proof(self._name, Verdict.MORE_POISON, reason, example)

    def _about_output(self, verdict: Verdict, output: Output) -> Proof:
        evaluator, name = self._evaluator, output.name
        if output.address:
            name = f"the byte at {evaluator.bits(output.address).value:#x}"
        before, after = show_word(output.before, evaluator), show_word(output.after, evaluator)
        lines = _line(output.before_writer), _line(output.after_writer)
        first = self._first_difference(output.after_writer, verdict is Verdict.MORE_POISON)
        example = Counterexample(self._sample.values, name, before, after, *lines, first)
        return Proof(self._name, verdict, f"{name} is {after}, and was {before}", example)

    def _first_difference(self, last: Instruction | None, about_poison: bool) -> Difference | None:
        """The first register behind `last` that differs from its namesake, or is new poison."""
        sources = self._sources(last)
        earlier: dict[str, list[list[Word]]] = {}
        for _, results in reversed(self.comparison.before.steps):
            for name, value in results.items():
                earlier.setdefault(name, []).append(value)
        for instruction, results in self.comparison.after.steps:
            for name, new in results.items():
                old = earlier[name].pop() if earlier.get(name) else None
                if name not in sources:
                    continue
                if old and (len(old), old[0].width) != (len(new), new[0].width):
                    old = None
                is_new_poison = about_poison and self.is_certain(Word.join(new).is_poison)
                if self._differs(old, new) if old else is_new_poison:
                    return Difference(
                        name,
                        instruction.opcode,
                        instruction.flags,
                        format_instruction(instruction),
                        instruction.line,
                        show_value(old, self._evaluator) if old else None,
                        show_value(new, self._evaluator),
                    )
        return None

    def _differs(self, old: list[Word], new: list[Word]) -> bool:
        output = Output("", Word.join(old), Word.join(new), None, None)
        return self.is_certain(output.is_wrong | output.is_more_poison)

    def _sources(self, last: Instruction | None) -> set[str]:
        """The virtual registers whose values flow into an instruction of the function after."""
        steps = self.comparison.after.steps
        end = max((at for at, (each, _) in enumerate(steps) if each is last), default=-1)
        names = {register.name for register in last.uses} if last else set()
        for instruction, results in reversed(steps[: max(end, 0)]):
            if not names.isdisjoint(results):
                names.update(register.name for register in instruction.uses)
        return {name for name in names if name[0] == "%"}


def _show_event(event: Event | None) -> str:
    return f"'{event.label}'" if event else "the end of the function"


def _line(instruction: Instruction | None) -> int:
    return instruction.line if instruction else 0
