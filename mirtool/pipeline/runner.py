"""Taking each function of a module through the steps, and checking it after each."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from mirtool.llvm import Llc
from mirtool.pipeline.contracts import Property
from mirtool.pipeline.fallbacks import explain_fallbacks
from mirtool.pipeline.inspection import Inspected, Inspector, errors_by_function
from mirtool.pipeline.isolation import Batch, run_isolating
from mirtool.pipeline.judging import failure, judge, new_kinds, refusal, with_state
from mirtool.pipeline.options import PipelineOptions
from mirtool.pipeline.plan import LlcStep, Step, plan_steps
from mirtool.pipeline.python_passes import PassContext, PythonPass
from mirtool.pipeline.python_step import apply_pass, read_with_input_lines
from mirtool.pipeline.results import (
    EMISSION,
    INPUT,
    Fallback,
    FunctionResult,
    Outcome,
    RunResult,
    Stage,
)
from mirtool.pipeline.source import Source
from mirtool.selection import select_target
from mirtool.syntax import parse
from mirtool.verifier import verify

_READ = ("-run-pass=none",)


def run_pipeline(
    text: str,
    options: PipelineOptions | None = None,
    *,
    path: str = "<input>",
    llc: Llc | None = None,
    plugins: Sequence[PythonPass] = (),
    keep_text: bool = False,
) -> RunResult:
    """Run passes on MIR or LLVM IR. A function that fails is a result, not an exception.

    With `keep_text`, each stage holds its text. A list of only Python passes needs no llc.
    Raises `MirtoolError` for a wrong call.
    """
    options = (options or PipelineOptions()).with_passes_of(text)
    only_python = options.passes and {each.name for each in plugins}.issuperset(options.passes)
    source = Source.read(text, path, options, llc, needs_llc=not only_python)
    source.check_names()
    if llc := source.found_llc:
        source.check_ir()
    steps = plan_steps(source, options, plugins)
    run = _Run(source, aborts=options.global_isel_abort == 1)
    stages = [each if keep_text else replace(each, text=None) for each in run.stages(steps)]
    command = (str(llc.path), *llc.flags) if llc else ()
    return RunResult(path, tuple(stages), tuple(run.fallbacks), run.output, command)


class _Run:
    def __init__(self, source: Source, aborts: bool) -> None:
        self.source = source
        self.aborts = aborts
        self.inspector = Inspector(source.target, source.found_llc)
        self.batch = Batch.of(source.module, source.mir)
        """What llc starts from: the input, or what the last Python pass left."""
        self.printed: str | None = None
        """What llc has made of the batch since, if any of its passes has run."""
        self.functions: dict[str, Inspected] = {}
        """The functions that are still on their way, as the last step left them."""
        self.results: dict[str, FunctionResult] = {}
        """Those of the step in hand."""
        self.fallbacks: list[Fallback] = []

    @property
    def output(self) -> str | None:
        return (self.printed or self.batch.text) if self.functions else None

    def stages(self, steps: Sequence[Step]) -> Iterator[Stage]:
        self.results = dict.fromkeys(self.batch.names, FunctionResult(Outcome.UNCHANGED))
        self._check_batch()
        for name, function in self.functions.items():
            if Property.FAILED_ISEL in function.properties:
                self.fallbacks.append(Fallback(name, INPUT, "it had failedISel already"))
        yield Stage(INPUT, self.results, self.source.mir)

        for step in steps:
            if not self.functions:
                return
            self.results = {}
            self._refuse_unfit(step)
            text = self._run_llc(step) if isinstance(step, LlcStep) else self._run_python(step)
            yield Stage(step.name, self.results, text)

    def _refuse_unfit(self, step: Step) -> None:
        needs_text = isinstance(step, PythonPass) and self.printed
        for name, function in self.functions.items():
            if why := refusal(step, function):
                self.results[name] = FunctionResult(Outcome.REFUSED, why)
            elif needs_text and function.errors:
                why = f"the MIR that llc prints does not read back: {function.errors[0].message}"
                self.results[name] = FunctionResult(Outcome.REFUSED, why)
        self._drop_failed()

    def _run_llc(self, step: LlcStep) -> str | None:
        """Gives the stage's text."""
        self.printed = text = self._call_llc(step.flags)
        if step.name == EMISSION:
            self.results |= dict.fromkeys(self.functions, FunctionResult(Outcome.CHANGED))
            return text
        before, self.functions = self.functions, self._inspect(text)
        inspected = self.functions
        if step.verified and any(new_kinds(before.get(n), f.errors) for n, f in inspected.items()):
            # Either the code is bad, or only its print. llc's verifier sees the code itself.
            self._call_llc((*step.flags, "-verify-machineinstrs"))
        for name, function in inspected.items():
            judged = judge(step, before.get(name), function)
            failed = self.results.get(name)
            self.results[name] = replace(failed, diagnostics=function.errors) if failed else judged
        self._drop_failed()
        if len(self.functions) < len(inspected):
            self.printed = self._call_llc(step.flags)

        if gave_up := [n for n, each in self.results.items() if each.outcome is Outcome.GAVE_UP]:
            llc = self.source.llc
            self.fallbacks += explain_fallbacks(llc, self.batch, step.flags, step.name, gave_up)
        return text

    def _run_python(self, step: PythonPass) -> str:
        """Gives the stage's text."""
        if self.printed:
            module = read_with_input_lines(self.printed, self.source)
        else:
            module = self.batch.module.model_copy(deep=True)
        context = PassContext(module, select_target(module, self.source.target))
        for function in module.functions:
            if function.name in self.functions:
                result = apply_pass(step, function, context)
                self.results[function.name] = (
                    self._give_up(result) if isinstance(result, Fallback) else result
                )
        self.batch, self.printed = Batch.of(module), None
        self._drop_failed()
        text = self.batch.text
        self._check_batch()
        return text

    def _give_up(self, fallback: Fallback) -> FunctionResult:
        if self.aborts:
            return FunctionResult(Outcome.ERROR, fallback.cause)
        self.fallbacks.append(fallback)
        return FunctionResult(Outcome.GAVE_UP)

    def _check_batch(self) -> None:
        """Have mirtool and llc verify a text that llc did not write, and learn its state."""
        module, mistakes = parse(self.batch.text)
        errors = errors_by_function((*mistakes, *verify(module, self.source.target)))
        # On the input, llc has the last word. After a pass, any new error is that pass's doing.
        for name in self.functions if self.source.found_llc else self.batch.names:
            if new := new_kinds(self.functions.get(name), errors[name]):
                self.results[name] = FunctionResult(Outcome.BROKEN, new[0].message)
        self._drop_failed()
        read = self._call_llc(_READ) if self.source.found_llc else self.batch.canonical_text
        self.functions = self._inspect(read)

        for name, result in list(self.results.items()):
            result = replace(result, diagnostics=tuple(errors[name]))
            if function := self.functions.get(name):
                self.results[name] = with_state(result, function)
            elif result.outcome.is_failure:
                self.results[name] = result
            else:
                del self.results[name]  # a definition that llc does not compile

    def _call_llc(self, flags: Sequence[str]) -> str | None:
        """llc's output for the batch, from which those functions that it fails on are dropped."""
        result, failed = run_isolating(self.source.llc, self.batch, flags)
        self.results |= {name: failure(complaint) for name, complaint in failed.items()}
        self._drop_failed()
        return result.output if result else None

    def _inspect(self, printed: str | None) -> dict[str, Inspected]:
        found = self.inspector.inspect(printed) if printed else {}
        # llc makes an empty machine function for each definition that has none.
        asked = set(self.batch.names)
        return {name: each for name, each in found.items() if each.has_body or name in asked}

    def _drop_failed(self) -> None:
        failed = {name for name, each in self.results.items() if each.outcome.is_failure}
        self.batch = self.batch.without(failed)
        self.functions = {n: each for n, each in self.functions.items() if n not in failed}
