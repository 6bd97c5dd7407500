"""Bisecting a program that fails only when it is run, with a script that judges object files."""

from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from pathlib import Path

from mirtool.diagnostics import MirtoolError
from mirtool.llvm import Llc, run_process
from mirtool.pipeline.isolation import Batch
from mirtool.pipeline.results import EMISSION
from mirtool.pipeline.skipping import NO_OPTIONAL_PASSES, REQUIRED_REMARK, limit_after
from mirtool.triage.compilation import Compilation
from mirtool.triage.faults import Diagnosis
from mirtool.triage.mixing import link, split

_REPEATS = 4
"""How often the script must give the same answer on each object that the result rests on."""


class Bisection:
    """Finds a configuration that behaves, then the function, then the pass."""

    def __init__(self, case: Compilation, script: str, good_llc: Llc | None, folder: Path) -> None:
        if case.steps[-1].name != EMISSION:
            raise MirtoolError("--behaves needs an object file, so llc must run to its end")
        self._case = case
        self._script = Path(script).absolute() if Path(script).is_file() else script
        self._good_llc = good_llc
        self._folder = folder
        self.notes: list[str] = []
        """What was found on the way."""
        self.is_optional = False
        """Whether the program behaves when llc leaves out the pass that was found."""

    def fault(self) -> Diagnosis | None:
        """The function and the pass at fault, or None if the program behaves as it is."""
        case = self._case
        if self._surely_behaves(self._compile(case.llc, case.batch, "bad.o")):
            return None
        good = self._good_configuration()
        chosen = self._bad_functions(good)
        expected = f"{self._script} ends with 0"
        happened = (f"it fails when {', '.join(chosen)} is compiled with your command",)
        stage, remark = self._guilty_pass(good, chosen)
        return Diagnosis("misbehaviour", chosen[-1], stage, expected, happened, remark)

    def _good_configuration(self) -> Llc:
        tried = []
        for name, llc in self._configurations():
            if llc.run(self._case.batch.text, *self._flags).ok:
                if self._surely_behaves(self._compile(llc, self._case.batch, "good.o")):
                    self.notes.append(f"the program behaves {name}")
                    return llc
                tried.append(name)
        raise MirtoolError(
            f"{self._script} always fails, also {' and '.join(tried) or 'in every other way'}; "
            "if the script and the program are sound, give an llc that is right as --good-llc"
        )

    def _configurations(self) -> Iterator[tuple[str, Llc]]:
        llc = self._case.llc
        if self._good_llc:
            yield f"with {self._good_llc.path}", self._good_llc.with_flags(llc.flags)
        if any(step.is_generic for step in self._case.steps):
            yield (
                "without GlobalISel",
                llc.without_flags("global-isel").with_flags(["-global-isel=0"]),
            )
        yield "without optional passes", llc.with_flags([NO_OPTIONAL_PASSES])

    def _bad_functions(self, good: Llc) -> Sequence[str]:
        """A function whose bad code alone makes the program fail, or else a prefix that does."""
        names = self._case.batch.names

        def fails(count: int) -> bool:
            return not self._behaves(self._mixed(good, names[:count]))

        count = bisect_left(range(len(names) + 1), True, key=fails)
        if not 0 < count <= len(names):
            raise MirtoolError("the program acts otherwise once it is compiled in two parts")
        for chosen in (names[count - 1 : count], names[:count]):
            if not self._surely_behaves(self._mixed(good, chosen)):
                return chosen
        raise self._flaky()

    def _guilty_pass(self, good: Llc, chosen: Sequence[str]) -> tuple[str, str]:
        """The first pass with which the program fails, if llc skips the optional ones after it."""
        steps = self._case.steps
        alone = split(self._case.batch, chosen[-1:])[0]

        def fails(limit: str) -> bool:
            return not self._behaves(self._mixed(good, chosen, limit))

        if fails(NO_OPTIONAL_PASSES):
            return next(step.name for step in steps if not step.is_generic), REQUIRED_REMARK
        self.is_optional = True
        limits = partial(limit_after, self._case.llc, alone)
        index = bisect_left(steps[:-1], True, key=lambda step: fails(limits(step)))
        return steps[index].name, "" if index else "or an optional pass on LLVM IR"

    def _mixed(self, good: Llc, chosen: Sequence[str], *flags: str) -> Path:
        """The program with bad code for the chosen functions. `flags` are for the last of them."""
        batch, bad = self._case.batch, self._case.llc
        parts = [
            self._compile(good, split(batch, chosen)[1], "rest.o"),
            self._compile(bad, split(batch, chosen[:-1])[0], "earlier.o"),
            self._compile(bad.with_flags(flags), split(batch, chosen[-1:])[0], "last.o"),
        ]
        link(parts, self._folder / "mixed.o")
        return self._folder / "mixed.o"

    @property
    def _flags(self) -> Collection[str]:
        return (*(self._case.steps[-1].start_flags or ()), "-filetype=obj")

    def _compile(self, llc: Llc, batch: Batch, name: str) -> Path:
        result = llc.run(batch.text, *self._flags)
        if not result.ok:
            raise MirtoolError(f"llc cannot make an object file: {result.complaints[0]}")
        path = self._folder / name
        path.write_bytes(result.output.encode(errors="surrogateescape"))
        return path

    def _behaves(self, program: Path) -> bool:
        return run_process([self._script, program], timeout=self._case.llc.timeout).ok

    def _surely_behaves(self, program: Path) -> bool:
        first = self._behaves(program)
        if any(self._behaves(program) != first for _ in range(_REPEATS - 1)):
            raise self._flaky()
        return first

    def _flaky(self) -> MirtoolError:
        return MirtoolError(f"{self._script} is flaky: it gives different answers for one program")
