"""From the options to the list of steps that a run takes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from mirtool.diagnostics import MirtoolError
from mirtool.pipeline.contracts import Contract, Property
from mirtool.pipeline.discovery import (
    Boundary,
    find_stretch,
    require_machine_pass,
    suggest_pass,
    uses_register_banks,
)
from mirtool.pipeline.options import PipelineOptions
from mirtool.pipeline.python_passes import PythonPass
from mirtool.pipeline.results import EMISSION
from mirtool.pipeline.source import Input


@dataclass(frozen=True, slots=True)
class LlcStep:
    """One of llc's passes.

    MIR does not hold all that llc knows: the register allocator's choices, for one, are lost
    between `greedy` and `virtregrewriter`. So a step does not go on from the last step's text.
    Its `flags` run all passes since the input, or the last Python pass, up to this one.
    """

    name: str
    contract: Contract
    flags: tuple[str, ...]
    verified: bool = True
    start_flags: tuple[str, ...] | None = None
    """The flags among `flags` that say where llc starts, or None for a pass of `--passes`."""
    is_generic: bool = False
    """Whether it is one of the real pipeline's passes before instruction selection."""


PipelineStep = LlcStep | PythonPass


def plan_steps(
    source: Input, options: PipelineOptions, python_passes: Sequence[PythonPass]
) -> list[PipelineStep]:
    """The steps in order. Raises `MirtoolError` for a plan that cannot work."""
    if options.passes:
        steps = list(_listed_steps(source, options.passes, python_passes))
    else:
        steps = list(_pipeline_steps(source, options, python_passes))
    if source.is_ir and isinstance(steps[0], PythonPass):
        raise MirtoolError(f"{steps[0].name} needs machine code, and {source.path} is LLVM IR")
    return steps


def check_start(source: Input, start: Boundary | None, makes_machine_code: bool) -> None:
    """Refuse to run selection on machine code, or what follows it on IR. llc would crash."""
    if not source.is_ir and makes_machine_code:
        raise MirtoolError(
            f"{source.path} is machine code already: give --passes, or the pass that it has "
            f"come to, such as --start-after={_likely_last_pass(source)}"
        )
    if not source.module.functions and start and not makes_machine_code:
        raise MirtoolError(
            f"{source.path} is LLVM IR, so it cannot start {start.side} {start.label}, "
            "where there is machine code already"
        )


def _listed_steps(
    source: Input, names: Sequence[str], python_passes: Sequence[PythonPass]
) -> Iterator[PipelineStep]:
    if source.is_ir and names[0] != "irtranslator":
        raise MirtoolError(f"{source.path} is LLVM IR, so the first pass must be irtranslator")
    if "irtranslator" in names[source.is_ir :]:
        check_start(source, None, makes_machine_code=True)
    by_name = {each.name: each for each in python_passes}
    _check_names(source, [name for name in names if name not in by_name], by_name)
    unlisted = [each for each in python_passes if each.name not in names]
    since_python: list[str] = []
    for index, name in enumerate(names):
        earlier = names[:index].count(name)
        label = f"{name},{earlier}" if earlier else name
        own = by_name.get(name) or LlcStep(label, source.contract(name), ())
        for step in _with_neighbours(own, unlisted):
            if isinstance(step, PythonPass):
                since_python = []
                yield step
            else:
                since_python.append(name)
                yield replace(step, flags=(f"-run-pass={','.join(since_python)}",))


def _check_names(source: Input, names: list[str], python_names: Iterable[str]) -> None:
    for name in dict.fromkeys(names):
        if complaints := source.llc.run("", f"-run-pass={name}").complaints:
            hint = suggest_pass(source.llc, name, python_names)
            why = complaints[0].message.removeprefix("run-pass ").rstrip(".")
            raise MirtoolError(f"llc {source.llc.version} cannot run '{name}': {why}{hint}")


def _check_place(source: Input, python_pass: PythonPass) -> None:
    """Refuse a Python pass whose neighbour is nowhere in the pipeline: it would never run."""
    name, neighbour = python_pass.name, python_pass.before or python_pass.after
    if neighbour is None:
        raise MirtoolError(f"{name} needs a place: give it before= or after=, or use --passes")
    try:
        require_machine_pass(source.llc, Boundary.parse("after", neighbour))
    except MirtoolError as error:
        raise MirtoolError(f"{name} has no place: {error}") from None


def _pipeline_steps(
    source: Input, options: PipelineOptions, python_passes: Sequence[PythonPass]
) -> Iterator[PipelineStep]:
    stretch = find_stretch(source.llc, options.start, options.stop)
    check_start(source, options.start, stretch.makes_machine_code)
    labels = {each.label for each in stretch.passes}
    for python_pass in python_passes:
        if (python_pass.before or python_pass.after) not in labels:
            _check_place(source, python_pass)
    waived = set() if uses_register_banks(source.llc) else {Property.REG_BANK_SELECTED}

    start = reached = stretch.start
    for each in stretch.passes:
        contract = source.contract(each.name)
        contract = replace(contract, requires=contract.requires - waived)
        flags = (each.end.stop_flag,)
        own = LlcStep(each.label, contract, flags, each.verified, is_generic=each.is_generic)
        for step in _with_neighbours(own, python_passes):
            if isinstance(step, PythonPass):
                start = reached
                yield step
            else:
                reached = each.end
                since = _start_flags(start)
                yield replace(step, flags=(*since, *step.flags), start_flags=since)
    if options.stop is None:
        yield LlcStep(EMISSION, Contract(), _start_flags(start), start_flags=_start_flags(start))


def _start_flags(start: Boundary | None) -> tuple[str, ...]:
    return (start.start_flag,) if start else ()


def _with_neighbours(step: PipelineStep, python_passes: Sequence[PythonPass]) -> list[PipelineStep]:
    before = [each for each in python_passes if each.before == step.name]
    after = [each for each in python_passes if each.after == step.name]
    return [*before, step, *after]


def _likely_last_pass(source: Input) -> str:
    function = source.module.functions[0]
    is_generic = any(each.opcode.startswith("G_") for each in function.instructions())
    if function.selected and (function.failed_isel or not is_generic):
        return "instruction-select"
    if function.reg_bank_selected:
        return "regbankselect"
    if function.legalized:
        return "legalizer"
    return "irtranslator" if is_generic else "finalize-isel"
