"""What llc's instruction-select makes of each fixture."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import partial

from mirtool.diagnostics import MirtoolError
from mirtool.llvm import ComplaintKind, Llc, thread_pool
from mirtool.patterns.fixtures import PLUMBING, Fixture, format_fixtures
from mirtool.syntax import parse

_FLAGS = ("-run-pass=instruction-select", "-disable-gisel-legality-check", "-verify-machineinstrs")


class Outcome(StrEnum):
    """How llc fares with a fixture."""

    AS_WRITTEN = "as written"
    OTHER = "something else"
    FAILS = "fails"


@dataclass(frozen=True, slots=True)
class Trial:
    """The result of giving one fixture to llc."""

    fixture: Fixture
    outcome: Outcome
    opcodes: tuple[str, ...] = ()
    """The opcodes that llc selected, without `PLUMBING`."""
    output: str = ""
    complaint: str = ""


def try_fixtures(fixtures: Sequence[Fixture], llc: Llc, jobs: int | None = None) -> Iterator[Trial]:
    """Run llc on each fixture that has a function, alone, since a crash would hide the rest."""
    with thread_pool(jobs) as pool:
        yield from pool.map(partial(_try, llc), [each for each in fixtures if each.body])


def _try(llc: Llc, fixture: Fixture) -> Trial:
    result = llc.run(format_fixtures([fixture]), f"-mtriple={fixture.triple}", *_FLAGS)
    if not result.ok:
        complaint = result.complaints[0]
        if complaint.kind is ComplaintKind.USAGE:
            raise MirtoolError(
                f"{llc.path} cannot select for {fixture.triple}: {complaint.message}"
            )
        message = complaint.message.partition(": %")[0].partition(": G_")[0]
        return Trial(fixture, Outcome.FAILS, complaint=f"{complaint.kind}: {message}")
    (function,) = parse(result.output)[0].functions
    if function.failed_isel or not function.selected:
        return Trial(fixture, Outcome.FAILS, complaint="failedISel")
    opcodes = tuple(i.opcode for i in function.instructions() if i.opcode not in PLUMBING)
    is_same = Counter(opcodes) == Counter(fixture.opcodes)
    return Trial(fixture, Outcome.AS_WRITTEN if is_same else Outcome.OTHER, opcodes, result.output)
