"""The four questions that a campaign asks about a case."""

import re
import traceback
from collections import Counter
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from mirtool.diagnostics import Diagnostic, MirtoolError, Severity
from mirtool.diff import compare
from mirtool.llvm import Complaint, ComplaintKind, Llc
from mirtool.model import Module
from mirtool.pipeline.contracts import contract_of, properties_of
from mirtool.roundtrip import check_module
from mirtool.selection import TargetOptions, select_target
from mirtool.syntax import parse
from mirtool.verifier import verify

_EMPTY = Module.model_construct()
_QUOTED = re.compile(r"(?:(?<=character )|(?<=function ))'.*'|(?<!\w)'[^']*\w[^']*'")


class Oracle(StrEnum):
    """What a case is held to."""

    ROUNDTRIP = "roundtrip"
    """mirtool's own print, parse and verify are stable."""
    VERDICT = "verdict"
    """mirtool and llc agree on whether it is valid."""
    REPRINT = "reprint"
    """llc can read what it printed, and means the same by it."""
    PASSES = "passes"
    """Some passes keep valid input valid, and do not crash."""


class Fault(NamedTuple):
    """An oracle's objection."""

    oracle: Oracle
    signature: str
    """The same for all cases with one cause, and while a case shrinks."""
    detail: str


@dataclass
class Reading:
    """What mirtool makes of a case's text."""

    text: str
    module: Module = field(default_factory=lambda: _EMPTY)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    raised: bool = False
    """Whether mirtool failed with an exception, and so has no verdict."""

    @property
    def errors(self) -> list[Diagnostic]:
        return [each for each in self.diagnostics if each.severity is Severity.ERROR]


@dataclass(frozen=True)
class Judge:
    """Puts the questions to one case at a time. A case's RUN line names its target."""

    oracles: frozenset[Oracle]
    options: TargetOptions
    llc: Llc | None = None
    passes: tuple[str, ...] = ()
    skipped: Counter[str] = field(default_factory=Counter)
    """Why an oracle could not answer, and how often."""

    def faults(self, text: str) -> list[Fault]:
        reading = self.read(text)
        return reading.faults + self.ask_llc(reading)

    def read(self, text: str) -> Reading:
        reading = Reading(text)
        try:
            reading.module, reading.diagnostics = parse(text)
            if Oracle.ROUNDTRIP in self.oracles and not reading.errors:
                result = check_module(reading.module, self.options)
                reading.diagnostics += result.diagnostics
                for each in result.mismatches[:1]:
                    reading.faults.append(Fault(Oracle.ROUNDTRIP, each.signature, str(each)))
            else:
                reading.diagnostics += verify(reading.module, self.options)
        except Exception as error:  # Any exception is a fault of mirtool's, and so a finding.
            frame = traceback.extract_tb(error.__traceback__)[-1]
            place = f"{Path(frame.filename).name}, {frame.name}"
            signature = f"mirtool raises {type(error).__name__} | {place}"
            reading.faults.append(Fault(Oracle.ROUNDTRIP, signature, traceback.format_exc()))
            reading.raised = True
        return reading

    def ask_llc(self, reading: Reading) -> list[Fault]:
        if self.llc is None or reading.raised:
            return []
        llc = self.llc.with_flags(select_target(reading.module, self.options).llc_flags)
        printed = llc.reprint(reading.text)
        if printed.complaints and printed.complaints[0].kind is ComplaintKind.USAGE:
            self.skipped[f"llc refuses its options: {printed.complaints[0]}"] += 1
            return []
        faults = []
        if Oracle.VERDICT in self.oracles:
            faults.append(_disagreement(reading.errors, printed.complaints))
        if printed.ok and Oracle.REPRINT in self.oracles:
            faults.append(self._reread(llc, printed.output, reading.text))
        if printed.ok and self.suits_passes(reading):
            faults.append(self._run_passes(llc, reading.text))
        return [fault for fault in faults if fault]

    def _reread(self, llc: Llc, printed: str, original: str) -> Fault | None:
        again = llc.reprint(printed)
        if again.ok:
            return self.change_of_meaning(printed, again.output, original)
        complaint = again.complaints[0]
        line = printed.split("\n")[complaint.line - 1].strip() if complaint.line else ""
        return unreadable(complaint)._replace(detail=_text(f"{complaint}\n{line}".rstrip()))

    def change_of_meaning(self, first: str, second: str, original: str) -> Fault | None:
        """Compare two of llc's prints of `original`, whose first line is its RUN line."""
        if first == second:
            return None
        head = original[: original.find("\n") + 1]
        (old, mistakes), (new, _) = parse(head + first), parse(head + second)
        if mistakes:
            signature = f"mirtool cannot read llc's print | {mistakes[0].code}"
            return Fault(Oracle.REPRINT, signature, mistakes[0].message)
        for difference in compare(old, new, self.options):
            changed = (line for hunk in difference.hunks for line in hunk.lines if line[0] in "+-")
            key = "body" if difference.in_body else next(changed, "")[1:].partition(":")[0].strip()
            return Fault(Oracle.REPRINT, f"llc's print changes | {key}", str(difference))
        return None

    @property
    def pass_flags(self) -> tuple[str, ...]:
        return f"-run-pass={','.join(self.passes)}", "-verify-machineinstrs"

    def suits_passes(self, reading: Reading) -> bool:
        """A release build of llc does not check what a pass requires, and just crashes."""
        if Oracle.PASSES not in self.oracles:
            return False
        for function in reading.module.functions:
            held = set(properties_of(function))
            for contract in map(contract_of, self.passes):
                if function.failed_isel or not contract.requires <= held:
                    return False
                held |= contract.sets
        return True

    def _run_passes(self, llc: Llc, text: str) -> Fault | None:
        for complaint in llc.run(text, *self.pass_flags).complaints[:1]:
            if complaint.kind is ComplaintKind.USAGE:
                raise MirtoolError(f"{llc.path} cannot run these passes: {complaint}")
            if complaint.kind is not ComplaintKind.FATAL:
                return Fault(Oracle.PASSES, _general(complaint), _text(complaint))
            self.skipped["a pass gave up with a message"] += 1
        return None


def unreadable(complaint: Complaint) -> Fault:
    """The fault of a print of llc's own about which it has this complaint."""
    return Fault(
        Oracle.REPRINT, f"llc cannot read its print | {_general(complaint)}", _text(complaint)
    )


def _disagreement(errors: list[Diagnostic], complaints: tuple[Complaint, ...]) -> Fault | None:
    if errors and not complaints:
        detail = f"line {errors[0].line}: {errors[0].message}"
        return Fault(Oracle.VERDICT, f"only mirtool refuses | {errors[0].code}", detail)
    if complaints and not errors:
        signature = f"only llc refuses | {_general(complaints[0])}"
        return Fault(Oracle.VERDICT, signature, _text(complaints[0]))
    return None


def _general(complaint: Complaint) -> str:
    """A signature without the opcode and the quoted names: one cause shows with thousands."""
    return _QUOTED.sub("'_'", _text(replace(complaint, instruction=None).signature))


def _text(said: object) -> str:
    """llc may quote one byte of a character, which is no text to store or print."""
    return str(said).encode(errors="surrogateescape").decode(errors="backslashreplace")
