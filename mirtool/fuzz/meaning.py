"""The oracle `meaning`: which value a function gets wrong, and which pass is to blame."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from mirtool.fuzz.cases import Case
from mirtool.fuzz.comparing import Compare, Comparer
from mirtool.fuzz.faults import Oracle, OracleFault, exception_fault
from mirtool.fuzz.generating.arithmetic import POISON_FLAGS
from mirtool.fuzz.generating.computations import prefixes
from mirtool.fuzz.generating.instruction_set import instruction_set_of
from mirtool.semantics import Proof, Verdict
from mirtool.syntax import loads

_WRAPPING = ("nuw", "nsw")
_FLAG_GROUPS = (_WRAPPING, *((flag,) for flag in POISON_FLAGS if flag not in _WRAPPING))


class _Suspect(NamedTuple):
    """A case that all the passes together get wrong."""

    case: Case
    proof: Proof
    opcode: str
    """The opcode of the first wrong value, or empty if that is not known."""


class MeaningOracle(NamedTuple):
    """Gives each fault a signature: its verdict, the guilty pass and the wrong value's opcode."""

    comparer: Comparer
    passes: tuple[str, ...]
    verdicts: Counter[str]
    skipped: Counter[str]

    def faults(self, cases: Iterable[Case], compare: Compare) -> Iterator[tuple[Case, OracleFault]]:
        """The faults of some cases. A computation comes back cut off at its first wrong value."""
        suspects = []
        for case in cases:
            try:
                proof = compare(case)
            except Exception as error:  # It is a fault of mirtool's, and so a finding.
                yield case, exception_fault(Oracle.MEANING, error)._replace(passes=self.passes)
                continue
            if proof is None or proof.verdict is Verdict.UNSUPPORTED:
                reason = proof.reason if proof else "llc cannot finish it"
                self.skipped[f"not compared: {reason}"] += 1
                continue
            self.verdicts[_outcome(proof)] += 1
            if example := proof.counterexample:
                first = example.first_difference
                suspects.append(_Suspect(case, proof, first.opcode if first else ""))
        yield from self._blame(list(self._cut_off(suspects)))

    def _cut_off(self, suspects: list[_Suspect]) -> Iterator[_Suspect]:
        """For each computation, the shortest of its prefixes that has the same verdict."""
        selection, numbers = self.comparer.selection, count()
        cuts: dict[Case, list[tuple[str, Case]]] = {}
        for case, _, _ in suspects:
            if case.function and (subtarget := selection.subtarget()):
                instruction_set = instruction_set_of(subtarget, selection.dialect)
                functions = prefixes(instruction_set, case.function, numbers)
                cuts[case] = [(opcode, case.with_function(each)) for opcode, each in functions]
        compare = self.comparer.after(self.passes, [cut for its in cuts.values() for _, cut in its])
        for whole in suspects:
            wrong = (
                _Suspect(cut, proof, opcode)
                for opcode, cut in cuts.get(whole.case, ())
                if (proof := compare(cut)) and proof.verdict is whole.proof.verdict
            )
            yield next(wrong, whole)

    def _blame(self, suspects: list[_Suspect]) -> Iterator[tuple[Case, OracleFault]]:
        """Run more and more of the passes, until each case has its verdict.

        A pass may be right to give a wrong value where an earlier one has brought in poison, so
        the signature then names both.
        """
        poisoned: dict[Case, str] = {}
        for end, name in enumerate(self.passes, 1):
            passes, is_last = self.passes[:end], end == len(self.passes)
            compare = self.comparer.after(passes, [] if is_last else [s.case for s in suspects])
            for suspect in list(suspects):
                proof = suspect.proof if is_last else compare(suspect.case)
                if proof and proof.verdict is suspect.proof.verdict:
                    suspects.remove(suspect)
                    is_shared = proof.verdict is Verdict.MORE_POISON and name == "legalizer"
                    cause = self._wrong_flag(suspect.case, passes) if is_shared else ""
                    guilty = name + poisoned.get(suspect.case, "")
                    parts = proof.verdict, guilty, cause or suspect.opcode
                    signature = " | ".join(filter(None, parts))
                    fault = OracleFault(
                        Oracle.MEANING, signature, _detail(proof), proof.verdict, passes
                    )
                    yield suspect.case, fault
                elif proof and proof.verdict is Verdict.MORE_POISON:
                    poisoned.setdefault(suspect.case, f", after poison from {name}")

    def _wrong_flag(self, case: Case, passes: tuple[str, ...]) -> str:
        """The flag without which the passes' result would be right, as in `kept disjoint`.

        The legalizer handles many opcodes with the same code, so one flag that it wrongly keeps
        or adds would otherwise make a finding for each of them.
        """
        for output in self.comparer.outputs(passes, [case]).values():
            for group in _FLAG_GROUPS:
                text, removed = re.subn(rf"\b({'|'.join(group)}) ", "", output.text)
                compare = self.comparer.given(passes, {case: replace(output, text=text)}, {})
                if removed and (proof := compare(case)) and not proof.is_fault:
                    before = (i for f in loads(case.text).functions for i in f.instructions())
                    had_it = any(flag in group for each in before for flag in each.flags)
                    return f"{'kept' if had_it else 'added'} {' or '.join(group)}"
        return ""


def _detail(proof: Proof) -> str:
    return "\n".join(proof.counterexample.lines() if proof.counterexample else [proof.reason])


def _outcome(proof: Proof) -> str:
    if proof.is_empty:
        return "always undefined"
    return "alike in tests" if proof.verdict is Verdict.UNDECIDED else proof.verdict
