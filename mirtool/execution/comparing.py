"""Holding compiled code against the interpreter, or against other code."""

from collections.abc import Callable, Iterable, Iterator

from mirtool.execution.code import Code
from mirtool.execution.other_code import OtherCode
from mirtool.execution.reference import Reference
from mirtool.execution.subject import Subject
from mirtool.execution.surroundings import Surroundings
from mirtool.execution.trace import Expectation, Failure, Observation, Stuck
from mirtool.model import Function
from mirtool.selection import Selection
from mirtool.semantics import Counterexample, Effort, Proof, Verdict
from mirtool.semantics.domain.evaluator import Bits
from mirtool.semantics.machine.values import Unsupported
from mirtool.semantics.showing import show_bits

_OBSERVATIONS = 4
"""Testing ends early once it has compared this many calls and returns for each sample asked for."""


def compare_with_reference(
    reference: Function, selection: Selection, code: Code, *, effort: Effort | None = None
) -> Proof:
    """Whether the code does what the generic function `reference` does, on sampled inputs."""
    try:
        subject = Subject(reference, selection, code)
        program, registers = subject.program, subject.registers
        return _compare(subject, lambda around: Reference(program, registers, around), effort)
    except Unsupported as reason:
        return Proof(reference.name, Verdict.UNSUPPORTED, str(reason))


def compare_code(
    function: Function,
    selection: Selection,
    expected: Code,
    actual: Code,
    *,
    effort: Effort | None = None,
) -> Proof:
    """Whether two compilations of a function, which may be in any state, do the same."""
    try:
        other, subject = (Subject(function, selection, code) for code in (expected, actual))
        symbols = expected.image.symbols
        for name, symbol in actual.image.symbols.items():
            if name[0] not in ".$" and symbols.get(name, symbol).address != symbol.address:
                raise Unsupported(f"the two compilations place '{name}' at different addresses")
        return _compare(subject, lambda around: OtherCode(other, around), effort)
    except Unsupported as reason:
        return Proof(function.name, Verdict.UNSUPPORTED, str(reason))


def _compare(
    subject: Subject, expect: Callable[[Surroundings], Expectation], effort: Effort | None
) -> Proof:
    effort, name = effort or Effort(), subject.program.function.name
    tested, compared, obstacle = 0, 0, "no test input gives the function a defined result"
    for number in range(effort.samples):
        surroundings = subject.surroundings(effort.seed, number)
        expectation = expect(surroundings)
        compared_before = compared
        try:
            for wanted, differences in _trial(subject, surroundings, expectation):
                for output, before, after in differences:
                    example = Counterexample(expectation.inputs, output, before, after, wanted.line)
                    reason = f"in the compiled code {output} is {after}, and must be {before}"
                    return Proof(name, Verdict.WRONG_VALUE, reason, example)
                compared += 1
        except Stuck as stuck:
            obstacle = str(stuck)
        tested += compared > compared_before
        if compared >= _OBSERVATIONS * effort.samples:
            break
    if not tested:
        return Proof(name, Verdict.UNSUPPORTED, obstacle, is_empty=True)
    return Proof(name, Verdict.UNDECIDED, f"running the code on {tested} inputs found nothing")


Differences = Iterable[tuple[str, str, str]]
"""What differs, with its right value and the code's."""


def _trial(
    subject: Subject, surroundings: Surroundings, expectation: Expectation
) -> Iterator[tuple[Observation, Differences]]:
    """Run the code from each call or return that is expected to the next."""
    for at, wanted in enumerate(expectation.observations()):
        if not at:
            subject.start(surroundings)
        step = subject.describe(wanted.callee)
        try:
            callee = subject.proceed(wanted.callee)
        except Failure as failure:
            yield wanted, [("the next step", step, f"never reached: {failure}")]
            return
        if callee != wanted.callee:
            yield wanted, [("the next step", step, subject.describe(callee))]
            return
        yield wanted, _differences(subject, surroundings, wanted, step)
        if wanted.site.preserved is not None:
            subject.emulator.come_back(wanted.site)


def _differences(
    subject: Subject, surroundings: Surroundings, wanted: Observation, step: str
) -> Differences:
    emulator = subject.emulator
    for name, bits in wanted.registers.items():
        actual = emulator.read(name)
        if actual is not None and (actual ^ bits.value) & ~bits.unknown:
            yield f"{name} at {step}", show_bits(bits), hex(actual)
    stores = emulator.stores()
    for address in sorted({*stores, *wanted.stores}):
        bits = wanted.stores.get(address, Bits(surroundings.byte(address), 0))
        actual = stores.get(address, surroundings.byte(address))
        if (actual ^ bits.value) & ~bits.unknown:
            yield f"the byte at {address:#x} at {step}", show_bits(bits), hex(actual)
    if wanted.callee is None and wanted.keeps_convention:
        for name, saved, actual in subject.broken_promises():
            yield f"{name}, which must be preserved,", hex(saved), hex(actual)
