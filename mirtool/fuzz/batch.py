"""Many cases in one call of llc, which takes far longer to start than to read a function."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from mirtool.fuzz.cases import Case, file_of
from mirtool.llvm import Complaint, ComplaintKind, Llc
from mirtool.llvm.printout import Printout

_NAME = re.compile(r"""^name: +["']?f(\d+)""", re.MULTILINE)
_SHARED_TIMEOUT = 2.0
"""Seconds. A shared call takes a tenth of this, and a hang that is already known should not cost
the whole time limit again. A new one is confirmed alone, under that limit."""


def run_together(
    llc: Llc, cases: Sequence[Case], *flags: str
) -> Iterator[tuple[Case, Complaint | Case]]:
    """Each case with llc's complaint about it, or else with the case as llc printed it.

    llc stops at the first function that fails, and then prints nothing. So each complaint is given
    at once, the search goes on behind that function, and those that passed run again at the end.
    """
    if len(cases) > 1:
        llc = replace(llc, timeout=min(llc.timeout, _SHARED_TIMEOUT))
    pending, passed = list(cases), list[Case]()
    while pending:
        text = file_of(pending)
        result = llc.run(text, *flags)
        if result.ok:
            yield from zip(pending, _printed(pending, result.output), strict=True)
            pending = []
        else:
            complaint = result.complaints[0]
            at = _named(pending, text, complaint)
            at = _bisect(llc, pending, flags) if at is None else at
            yield pending[at], complaint
            passed += pending[:at]
            pending = pending[at + 1 :]
        if not pending:
            pending, passed = passed, []


def _printed(cases: list[Case], output: str) -> Iterator[Case]:
    """Each case as llc printed it: the whole output if it ran alone, else its own document."""
    named = ((_NAME.search(document), document) for document in Printout.of(output).functions)
    documents = {int(name[1]): document for name, document in named if name}
    for case in cases:
        if function := case.function:
            document = documents.get(function.number, "")
            case = case.with_function(function._replace(document=document))
        yield case.with_documents(output) if len(cases) == 1 else case


def _named(cases: list[Case], text: str, complaint: Complaint) -> int | None:
    """The position of the case that a complaint names, by its line or by its function."""
    if len(cases) == 1 or complaint.kind is ComplaintKind.USAGE:
        return 0
    if complaint.line:
        names = _NAME.findall("\n".join(text.split("\n")[: complaint.line]))
    else:
        names = _NAME.findall(f"name: {complaint.function}")
    numbers = [str(case.function and case.function.number) for case in cases]
    return numbers.index(names[-1]) if names and names[-1] in numbers else None


def _bisect(llc: Llc, cases: list[Case], flags: tuple[str, ...]) -> int:
    """The position of the first case that llc fails on, where it does not say which."""
    start, end = 0, len(cases)
    while end - start > 1:
        middle = (start + end) // 2
        passes = llc.run(file_of(cases[start:middle]), *flags).ok
        start, end = (middle, end) if passes else (start, middle)
    return start
