"""Running the delta passes over and over, until none of them removes anything."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from math import inf
from time import monotonic

from mirtool.diagnostics import MirtoolError
from mirtool.edit import EditError
from mirtool.ir import EntityKind, index_of
from mirtool.llvm import thread_pool
from mirtool.model import Function, Module
from mirtool.model.names import unescape
from mirtool.reduce.passes import Candidate, DeltaPass
from mirtool.reduce.problem import OutOfBudget, Predicate, Problem, Reduction
from mirtool.reduce.schedule import COARSE_PASSES, FINE_PASSES
from mirtool.selection import TargetOptions, select_target
from mirtool.syntax import dumps, loads


def reduce(
    module: Module,
    is_interesting: Predicate,
    *,
    options: TargetOptions | None = None,
    jobs: int = 1,
    max_calls: int | None = None,
    time_limit: float | None = None,
    on_better: Callable[[Reduction], None] | None = None,
    keep_defined: bool = False,
) -> Reduction:
    """The smallest variant of `module` whose text `is_interesting`. The module is not changed.

    The predicate is called from up to `jobs` threads. It only sees candidates in which the verifier
    finds no new kind of error. `on_better` is given each new best result. With `keep_defined`, no
    value is replaced by `IMPLICIT_DEF` or `undef`; set it if the predicate looks at what the code
    computes.
    """
    deadline = monotonic() + (inf if time_limit is None else time_limit)
    start = _first_result(module, is_interesting)
    if on_better:
        on_better(start)
    options = _pinned(module, options)
    with thread_pool(jobs) as pool:
        limits = max_calls or inf, deadline
        problem = Problem(
            start, is_interesting, options, pool, jobs, *limits, on_better, keep_defined
        )
        try:
            while _run(problem, COARSE_PASSES) or _run(problem, FINE_PASSES):
                pass
        except OutOfBudget:
            return problem.result(finished=False)
        return problem.result(finished=True)


def reduce_ir(
    text: str, is_interesting: Predicate, *, jobs: int = 1, time_limit: float | None = None
) -> str:
    """The smallest variant of a module of LLVM IR whose text `is_interesting`."""
    definitions = (e.name for e in index_of(text).entities if e.kind is EntityKind.DEFINITION)
    # An empty machine function for each definition lets the passes remove those one by one.
    functions = [
        Function.model_construct(name=unescape(name))
        for name in definitions
        if isinstance(name, str)
    ]

    @cache
    def test(ir: str | None) -> bool:
        return ir is not None and is_interesting(ir)

    module = Module.model_construct(ir=text, functions=functions)
    result = reduce(module, lambda mir: test(loads(mir).ir), jobs=jobs, time_limit=time_limit)
    return result.module.ir or ""


def _first_result(module: Module, is_interesting: Predicate) -> Reduction:
    text = dumps(module, "canonical")
    if is_interesting(text):
        return Reduction(loads(text), text, calls=1)
    if (original := dumps(module)) != text and is_interesting(original):
        raise MirtoolError(
            "the input passes the test as it is written, but not in llc's layout, in which "
            "candidates are printed; 'mirtool fmt --diff' shows the difference"
        )
    raise MirtoolError("the input does not pass the test, so there is nothing to keep")


def _pinned(module: Module, options: TargetOptions | None) -> TargetOptions:
    """The options with the target's triple, if it was inferred from opcodes that may be removed."""
    selection = select_target(module, options)
    if selection.target and not (selection.options.mtriple or selection.ir.triple):
        return replace(selection.options, mtriple=selection.triple)
    return selection.options


def _run(problem: Problem, passes: tuple[DeltaPass, ...]) -> bool:
    """Run each pass once, and say whether any removed something."""
    before = problem.best
    for delta_pass in passes:
        _bisect(problem, delta_pass)
    return problem.best is not before


def _bisect(problem: Problem, delta_pass: DeltaPass) -> None:
    """Try to remove all of a pass's parts at once, then halves, and so on down to single parts.

    It goes from the last part to the first. That way uses go before their defs, and a success does
    not move the parts that are still to be tried.
    """
    size = count = _count(problem, delta_pass)
    while size:
        end = count
        while end:
            chunks = [slice(max(stop - size, 0), stop) for stop in range(end, 0, -size)]
            candidates = (_without(problem, delta_pass, chunk) for chunk in chunks)
            taken = problem.take_first(candidates, delta_pass.name)
            if taken is None:
                break
            count = _count(problem, delta_pass)
            end = min(chunks[taken].start, count)
        size = (min(size, count) + 1) // 2 if size > 1 else 0


def _count(problem: Problem, delta_pass: DeltaPass) -> int:
    return delta_pass.count(Candidate(problem.best.module, problem.options))


def _without(problem: Problem, delta_pass: DeltaPass, chunk: slice) -> Module | None:
    candidate = Candidate(loads(problem.best.text), problem.options)  # Quicker than a deep copy.
    try:
        delta_pass.remove(candidate, chunk)
    except EditError:
        return None
    return candidate.module
