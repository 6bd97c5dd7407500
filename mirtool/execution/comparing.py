"""Comparing compiled code with the interpreter, or with another compilation."""

from collections.abc import Callable, Iterable, Iterator

from mirtool.execution.code import Code
from mirtool.execution.function import CompiledFunction
from mirtool.execution.inputs import Inputs
from mirtool.execution.other_code import OtherCode
from mirtool.execution.reference import Reference
from mirtool.execution.trace import Expectation, Failure, Observation, Stuck
from mirtool.interpreter.domain.evaluator import Bits
from mirtool.interpreter.values import Unsupported
from mirtool.model import Function
from mirtool.selection import Selection
from mirtool.semantics import Counterexample, Effort, Proof, Verdict
from mirtool.semantics.showing import show_bits

_OBSERVATIONS = 4
"""Testing ends early once it has compared this many calls and returns for each sample asked for."""


def compare_with_reference(
    reference: Function, selection: Selection, code: Code, *, effort: Effort | None = None
) -> Proof:
    """Whether the code does what the generic function `reference` does, on sampled inputs."""
    try:
        compiled = CompiledFunction(reference, selection, code)
        program, registers = compiled.program, compiled.registers
        return _compare(compiled, lambda inputs: Reference(program, registers, inputs), effort)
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
        other, compiled = (
            CompiledFunction(function, selection, code) for code in (expected, actual)
        )
        symbols = expected.image.symbols
        for name, symbol in actual.image.symbols.items():
            if name[0] not in ".$" and symbols.get(name, symbol).address != symbol.address:
                raise Unsupported(f"the two compilations place '{name}' at different addresses")
        return _compare(compiled, lambda inputs: OtherCode(other, inputs), effort)
    except Unsupported as reason:
        return Proof(function.name, Verdict.UNSUPPORTED, str(reason))


def _compare(
    compiled: CompiledFunction, expect: Callable[[Inputs], Expectation], effort: Effort | None
) -> Proof:
    effort, name = effort or Effort(), compiled.program.function.name
    tested, compared, obstacle = 0, 0, "no test input gives the function a defined result"
    for number in range(effort.samples):
        inputs = compiled.inputs(effort.seed, number)
        expectation = expect(inputs)
        compared_before = compared
        try:
            for wanted, differences in _trial(compiled, inputs, expectation):
                for output, before, after in differences:
                    example = Counterexample(
                        expectation.inputs_read, output, before, after, wanted.line
                    )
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
"""Each output that differs, with its expected and its actual value."""


def _trial(
    compiled: CompiledFunction, inputs: Inputs, expectation: Expectation
) -> Iterator[tuple[Observation, Differences]]:
    """Run the code to each expected call and to its return, and say what differs there."""
    for at, wanted in enumerate(expectation.observations()):
        if not at:
            compiled.start(inputs)
        step = compiled.describe(wanted.callee)
        try:
            callee = compiled.resume(wanted.callee)
        except Failure as failure:
            yield wanted, [("the next step", step, f"never reached: {failure}")]
            return
        if callee != wanted.callee:
            yield wanted, [("the next step", step, compiled.describe(callee))]
            return
        yield wanted, _differences(compiled, inputs, wanted, step)
        if wanted.site.preserved is not None:
            compiled.emulator.return_from_call(wanted.site)


def _differences(
    compiled: CompiledFunction, inputs: Inputs, wanted: Observation, step: str
) -> Differences:
    emulator = compiled.emulator
    for name, bits in wanted.registers.items():
        actual = emulator.read(name)
        if actual is not None and (actual ^ bits.value) & ~bits.unknown:
            yield f"{name} at {step}", show_bits(bits), hex(actual)
    stores = emulator.stores()
    for address in sorted({*stores, *wanted.stores}):
        bits = wanted.stores.get(address, Bits(inputs.byte(address), 0))
        actual = stores.get(address, inputs.byte(address))
        if (actual ^ bits.value) & ~bits.unknown:
            yield f"the byte at {address:#x} at {step}", show_bits(bits), hex(actual)
    if wanted.callee is None and wanted.keeps_convention:
        for name, saved, actual in compiled.clobbered_callee_saved():
            yield f"{name}, which must be preserved,", hex(saved), hex(actual)
