"""Taking each function of a module through the steps, and checking it after each."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from mirtool.diagnostics import MirtoolError, did_you_mean
from mirtool.lit import LlcRun, read_flags
from mirtool.llvm import Llc
from mirtool.llvm.process import DEFAULT_TIMEOUT
from mirtool.pipeline.contracts import Property
from mirtool.pipeline.fallbacks import explain_fallbacks
from mirtool.pipeline.inspection import CheckedFunction, Inspector, errors_by_function
from mirtool.pipeline.isolation import Batch, run_isolating
from mirtool.pipeline.judging import failure, judge, new_kinds, refusal, with_state
from mirtool.pipeline.options import PipelineOptions
from mirtool.pipeline.plan import LlcStep, PipelineStep, plan_steps
from mirtool.pipeline.python_passes import PassContext, PythonPass
from mirtool.pipeline.python_step import apply_pass, read_with_input_lines
from mirtool.pipeline.results import (
    EMISSION,
    INPUT,
    Fallback,
    FunctionResult,
    Outcome,
    PassProof,
    RunResult,
    Stage,
)
from mirtool.pipeline.snapshots import Snapshot, Snapshots
from mirtool.pipeline.source import Input
from mirtool.selection import select_target
from mirtool.syntax import parse

_READ = ("-run-pass=none",)
_VERIFY = "verify-machineinstrs"


def run_pipeline(
    text: str,
    options: PipelineOptions | None = None,
    *,
    path: str = "<input>",
    llc: Llc | None = None,
    plugins: Sequence[PythonPass] = (),
    keep_text: bool = False,
    jobs: int | None = None,
) -> RunResult:
    """Run passes on MIR or LLVM IR. A function that fails is a result, not an exception.

    With `keep_text`, each stage holds its text. A list of only Python passes needs no llc.
    `jobs` is the number of cores to use, by default all.
    Raises `MirtoolError` for a wrong call.
    """
    options = options or PipelineOptions()
    if options.prove:
        from mirtool.semantics import require_solver

        require_solver()
    only_python = options.passes and {each.name for each in plugins}.issuperset(options.passes)
    source = Input.read(text, path, options, llc, needs_llc=not only_python)
    source.check_names()
    if source.found_llc:
        source.check_ir()
    steps = plan_steps(source, options.with_passes_of(source.run), plugins)
    return run_steps(source, options, steps, keep_text=keep_text, jobs=jobs)


def run_steps(
    source: Input,
    options: PipelineOptions,
    steps: Sequence[PipelineStep],
    *,
    keep_text: bool = False,
    jobs: int | None = None,
) -> RunResult:
    """`run_pipeline` for an input that is read, and steps that are planned."""
    run, llc = _Run(source, options, jobs), source.found_llc
    stages, batches = [], []
    for stage in run.stages(steps):
        stages.append(stage if keep_text or options.prove else replace(stage, text=None))
        batches.append(run.batch)
    proofs: Sequence[PassProof] = ()
    if options.prove:
        from mirtool.pipeline.blaming import StageRun, prove_run

        proofs = prove_run(source, list(map(StageRun, stages, (None, *steps), batches)), jobs)
    kept = tuple(each if keep_text else replace(each, text=None) for each in stages)
    command = (str(llc.path), *llc.flags) if llc else ()
    return RunResult(
        source.path, kept, tuple(run.fallbacks), run.output, command, proofs=tuple(proofs)
    )


def _chosen(batch: Batch, names: Sequence[str], path: str) -> Batch:
    for name in names:
        if name not in batch.names:
            raise MirtoolError(f"{path} has no function '{name}'{did_you_mean(name, batch.names)}")
    return batch.only(names) if names else batch


class _Run:
    def __init__(self, source: Input, options: PipelineOptions, jobs: int | None) -> None:
        self.source = source
        self.jobs = jobs
        self.call = LlcRun(flags=read_flags(options.flags(source.run))[0])
        """The flags of every call of llc, to look up by name."""
        self.inspector = Inspector(source)
        self.batch = _chosen(Batch.of(source.module, source.mir), options.functions, source.path)
        """What llc starts from: the input, or what the last Python pass left."""
        self.printed: str | None = None
        """llc's latest output for the batch, or None if none of its passes has run on it yet."""
        self.functions: dict[str, CheckedFunction] = {}
        """The functions that have not failed, as the last step left them."""
        self.verified: dict[str, CheckedFunction] = {}
        """The functions as they were after the last step whose result LLVM promises is valid."""
        self.results: dict[str, FunctionResult] = {}
        """The results of the current step."""
        self.fallbacks: list[Fallback] = []

    @property
    def output(self) -> str | None:
        return (self.printed or self.batch.text) if self.functions else None

    def stages(self, steps: Sequence[PipelineStep]) -> Iterator[Stage]:
        self.results = dict.fromkeys(self.batch.names, FunctionResult(Outcome.UNCHANGED))
        text = self.batch.text
        self._check_batch()
        for name, function in self.functions.items():
            if Property.FAILED_ISEL in function.properties:
                self.fallbacks.append(Fallback(name, INPUT, "it had failedISel already"))
        yield Stage(INPUT, self.results, text)

        for _, group in groupby(steps, type):
            alike = list(group)
            yield from self._llc_stages([each for each in alike if isinstance(each, LlcStep)])
            for step in alike:
                if isinstance(step, PythonPass) and self.functions:
                    self._refuse_unfit(step)
                    text = self._run_python(step)
                    yield Stage(step.name, self.results, text)

    def _llc_stages(self, steps: list[LlcStep]) -> Iterator[Stage]:
        """The stages of steps that all start from the batch."""
        taken: Iterator[Snapshot] = iter(())
        snapshots: Snapshots | None = None
        for index, step in enumerate(steps):
            if not self.functions:
                return
            self._refuse_unfit(step)
            if not self.functions:
                yield Stage(step.name, self.results)
                return
            # A function that only mirtool finds at fault changes what llc has to be given.
            if not snapshots or snapshots.batches[index].names != self.batch.names:
                snapshots = Snapshots(*self._llcs(), self.batch, steps, self.inspector)
                taken = snapshots.take(index, self.jobs)
            snapshot = next(taken)
            self.printed = text = snapshot.text
            self._judge(step, snapshot)
            yield Stage(step.name, self.results, text)

    def _llcs(self) -> tuple[Llc, Llc]:
        """llc without its verifier, and llc with it. The flags can turn it off for both."""
        llc, run = self.source.llc, self.source.run
        switch = self.call.flag(_VERIFY) or (run and run.flag(_VERIFY))
        plain = llc.without_flags(_VERIFY)
        return plain, plain.with_flags([f"-{_VERIFY}"] if not switch or switch.is_on else [])

    def _refuse_unfit(self, step: PipelineStep) -> None:
        """Start a step's results by refusing the functions that do not meet its contract."""
        self.results = {}
        needs_text = isinstance(step, PythonPass) and self.printed
        for name, function in self.functions.items():
            if why := refusal(step, function):
                self.results[name] = FunctionResult(Outcome.REFUSED, why)
            elif needs_text and function.errors:
                why = f"the MIR that llc prints does not read back: {function.errors[0].message}"
                self.results[name] = FunctionResult(Outcome.REFUSED, why)
        self._drop_failed()

    def _judge(self, step: LlcStep, snapshot: Snapshot) -> None:
        before = self.functions
        if step.name == EMISSION:
            self.results |= dict.fromkeys(before, FunctionResult(Outcome.CHANGED))
        else:
            self.functions = self._compiled(snapshot.functions)
            for name, after in self.functions.items():
                self.results[name] = judge(step, before.get(name), after, self.verified.get(name))
            self.verified = self.functions if step.verified else self.verified
        for name, complaint in snapshot.failed.items():
            found = self.results[name].diagnostics if name in self.results else ()
            self.results[name] = replace(failure(complaint), diagnostics=found)
        printed = len(self.functions)
        self._drop_failed()
        if len(self.functions) < printed:
            self.printed = self._call_llc(step.flags)

        if gave_up := [n for n, each in self.results.items() if each.outcome is Outcome.GAVE_UP]:
            llc = self.source.llc
            self.fallbacks += explain_fallbacks(llc, self.batch, step.flags, step.name, gave_up)

    def _run_python(self, step: PythonPass) -> str:
        """Run a Python pass on every function, and give the stage's text."""
        if self.printed:
            module = read_with_input_lines(self.printed, self.source)
        else:
            module = self.batch.module.model_copy(deep=True)
        context = PassContext(module, select_target(module, self.source.target))
        llc = self.source.found_llc
        for function in module.functions:
            if function.name in self.functions:
                result = apply_pass(
                    step, function, context, llc.timeout if llc else DEFAULT_TIMEOUT
                )
                self.results[function.name] = (
                    self._give_up(result) if isinstance(result, Fallback) else result
                )
        self.batch, self.printed = Batch.of(module), None
        self._drop_failed()
        text = self.batch.text
        self._check_batch()
        return text

    def _give_up(self, fallback: Fallback) -> FunctionResult:
        if self.call.value("global-isel-abort") in ("1", None):
            return FunctionResult(Outcome.ERROR, fallback.cause)
        self.fallbacks.append(fallback)
        return FunctionResult(Outcome.GAVE_UP)

    def _check_batch(self) -> None:
        """Verify the input, or a Python pass's result, with both mirtool and llc."""
        module, mistakes = parse(self.batch.text)
        errors = errors_by_function((*mistakes, *self.source.verify(module)))
        # On the input, llc has the last word. After a pass, any new error is that pass's doing.
        for name in self.functions if self.source.found_llc else self.batch.names:
            if new := new_kinds(self.functions.get(name), errors[name]):
                self.results[name] = FunctionResult(Outcome.BROKEN, new[0].message)
        self._drop_failed()
        read = self._call_llc(_READ) if self.source.found_llc else self.batch.canonical_text
        self.functions = self._compiled(self.inspector.inspect(read) if read else {})
        self.verified = self.functions

        for name, result in list(self.results.items()):
            result = replace(result, diagnostics=tuple(errors[name]))
            if function := self.functions.get(name):
                self.results[name] = with_state(result, function)
            elif result.outcome.is_failure:
                self.results[name] = result
            else:
                del self.results[name]  # a definition that llc does not compile

    def _call_llc(self, flags: Sequence[str]) -> str | None:
        """llc's output for the batch. The functions that llc fails on are dropped first."""
        result, failed = run_isolating(self.source.llc, self.batch, flags)
        self.results |= {name: failure(complaint) for name, complaint in failed.items()}
        self._drop_failed()
        return result.output if result else None

    def _compiled(self, found: dict[str, CheckedFunction]) -> dict[str, CheckedFunction]:
        # llc makes an empty machine function for each definition that has none.
        asked = set(self.batch.names)
        return {name: each for name, each in found.items() if each.has_body or name in asked}

    def _drop_failed(self) -> None:
        failed = {name for name, each in self.results.items() if each.outcome.is_failure}
        self.batch = self.batch.without(failed)
        self.functions = {n: each for n, each in self.functions.items() if n not in failed}
