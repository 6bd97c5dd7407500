"""What a run found, as plain data."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from mirtool.diagnostics import Diagnostic
from mirtool.pipeline.contracts import Property

INPUT = "input"
"""The name of the stage before the first pass."""
EMISSION = "emission"
"""The name of the stage that prints assembly."""


class Outcome(StrEnum):
    """What one pass did to one function."""

    UNCHANGED = "unchanged"
    CHANGED = "changed"
    GAVE_UP = "gave-up"
    """GlobalISel gave up, and the function got `failedISel`."""
    SKIPPED = "skipped"
    """It has `failedISel`, and waits for the reset pass."""
    RESET = "reset"
    """It was emptied, for SelectionDAG to compile it anew."""
    MISPRINTED = "misprinted"
    """It is sound inside llc, and goes on, but its MIR does not read back."""
    REFUSED = "refused"
    """It was not in the state that the pass needs."""
    BROKEN = "broken"
    """It fails the verifier, or the pass did not keep its contract."""
    ERROR = "error"
    """The pass stopped with a message, or raised an exception."""
    CRASH = "crash"
    TIMEOUT = "timeout"
    OUT_OF_MEMORY = "out-of-memory"

    @property
    def is_failure(self) -> bool:
        """Whether the function goes no further."""
        return self in (
            self.REFUSED,
            self.BROKEN,
            self.ERROR,
            self.CRASH,
            self.TIMEOUT,
            self.OUT_OF_MEMORY,
        )


@dataclass(frozen=True, slots=True)
class Counts:
    """The size of a function."""

    instructions: int = 0
    """All but those of debug information."""
    copies: int = 0
    """The `COPY` instructions."""
    spills: int = 0
    """The stores to spill slots, other than those that save a callee-saved register."""


@dataclass(frozen=True, slots=True)
class FunctionResult:
    """One function after one pass."""

    outcome: Outcome
    message: str = ""
    properties: tuple[Property, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()
    """mirtool's errors, on the lines of the stage's text."""
    counts: Counts | None = None
    """None if the pass left no MIR of the function."""


@dataclass(frozen=True, slots=True)
class Stage:
    """The module after one pass."""

    name: str
    """The pass, as `machine-cp` or `machine-cp,1`; or `input`, or `emission`."""
    functions: dict[str, FunctionResult]
    """Every function that got this far."""
    text: str | None = None
    """The MIR, or the assembly, if texts were asked for and the pass gave one."""


@dataclass(frozen=True, slots=True)
class Fallback:
    """A function that GlobalISel gave up on."""

    function: str
    stage: str
    """Where it gave up; `input` if the function came with `failedISel`."""
    reason: str
    instruction: str | None = None
    line: int = 0
    """The line of the input that the instruction came from; 0 if that is not known."""

    @property
    def cause(self) -> str:
        """The reason, the instruction and the line, as one message."""
        text = f"{self.reason}: {self.instruction}" if self.instruction else self.reason
        return f"{text} (from line {self.line})" if self.line else text


@dataclass(frozen=True, slots=True)
class PassProof:
    """Whether a pass kept the meaning of a function."""

    function: str
    stage: str
    """The pass; or `FIRST to LAST` for passes that were tested together."""
    verdict: str
    """A value of `mirtool.semantics.Verdict`."""
    reason: str
    counterexample: tuple[str, ...] = ()
    """The input that shows the fault, as lines of text."""
    remark: str = ""
    """What else may be to blame."""

    @property
    def is_fault(self) -> bool:
        return self.verdict in ("wrong-value", "more-poison")

    def __str__(self) -> str:
        remark = f" ({self.remark})" if self.remark else ""
        return f"{self.function}: {self.verdict} at {self.stage}{remark}: {self.reason}"


@dataclass(frozen=True, slots=True)
class RunResult:
    """A whole run."""

    path: str
    stages: tuple[Stage, ...]
    fallbacks: tuple[Fallback, ...]
    output: str | None
    """The last stage's text, without the functions that failed; None if all did."""
    llc: tuple[str, ...]
    """The llc program, and the flags of every call; empty if only mirtool has checked."""
    format_version: Literal[1] = 1
    proofs: tuple[PassProof, ...] = ()
    """With `prove`, one for each pass that changed a function, or for each stretch of passes."""

    @property
    def failures(self) -> list[tuple[Stage, str, FunctionResult]]:
        """Each function that did not get through, with the stage that stopped it."""
        return [
            (stage, name, result)
            for stage in self.stages
            for name, result in stage.functions.items()
            if result.outcome.is_failure
        ]

    @property
    def ok(self) -> bool:
        """Whether every function got through with its meaning, and the output can be read again."""
        last = self.stages[-1].functions.values()
        is_wrong = any(each.is_fault for each in self.proofs)
        return not (self.failures or is_wrong or any(result.diagnostics for result in last))
