"""Hypothesis strategies for MIR, for property tests of your own passes and tools."""

from collections.abc import Iterable

from hypothesis import assume
from hypothesis import strategies as st

from mirtool.diagnostics import MirtoolError, Severity
from mirtool.fuzz import Dice, Generator, Stage, mutate
from mirtool.fuzz.generating.generator import DEFAULT_SIZE
from mirtool.model import Function, Module
from mirtool.selection import TargetOptions, select_target
from mirtool.syntax import dumps, loads, parse
from mirtool.verifier import verify

__all__ = ["Stage", "functions", "modules", "mutants"]


def _dice(draw: st.DrawFn) -> Dice:
    return Dice(lambda limit: draw(st.integers(0, limit - 1)))


def modules(
    target: str | TargetOptions,
    stage: str | Iterable[str] = (),
    *,
    max_functions: int = 1,
    size: int = DEFAULT_SIZE,
) -> st.SearchStrategy[Module]:
    """Valid modules, with their IR and a RUN line that names the target.

    `target` is a triple, or options for a CPU, features or a version. `stage` is one or several of
    `Stage`, by default all. Up to `size` instructions are drawn for each function.
    """
    options = TargetOptions(mtriple=target) if isinstance(target, str) else target
    generator = Generator(options, [stage] if isinstance(stage, str) else stage, size)
    if max_functions < 1:
        raise MirtoolError(f"max_functions must be at least 1, not {max_functions}")

    @st.composite
    def module(draw: st.DrawFn) -> Module:
        dice = _dice(draw)
        return loads(generator.text(dice, dice.between(1, max_functions)))

    return module()


def functions(
    target: str | TargetOptions, stage: str | Iterable[str] = (), *, size: int = DEFAULT_SIZE
) -> st.SearchStrategy[Function]:
    """The functions of `modules`. They name things in the IR, so use those to run llc."""
    return modules(target, stage, size=size).map(lambda module: module.functions[0])


@st.composite
def mutants(
    draw: st.DrawFn,
    source: Module | st.SearchStrategy[Module],
    *,
    valid: bool,
    options: TargetOptions | None = None,
) -> Module:
    """Copies of a valid module with one edit, which leaves it `valid` or else gives it an error."""
    module = (source if isinstance(source, Module) else draw(source)).model_copy(deep=True)
    selection, dice = select_target(module, options), _dice(draw)
    if not (module.functions and selection.target):
        raise MirtoolError("a module needs a machine function and a known target to be mutated")
    function = dice.pick(module.functions)
    subtarget = selection.subtarget(function)
    assert subtarget is not None
    assume(mutate(function, subtarget, dice, breaking=not valid))
    mutant, mistakes = parse(dumps(module))
    assume(not mistakes)
    assume(valid != any(each.severity is Severity.ERROR for each in verify(mutant, options)))
    return mutant
