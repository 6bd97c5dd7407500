"""Many functions in one call of llc, which takes far longer to start than to read one."""

import re
from typing import NamedTuple

from mirtool.fuzz.generator import Piece
from mirtool.fuzz.oracles import Fault, Judge, Oracle, Reading, unreadable
from mirtool.llvm import Complaint, ComplaintKind, Llc

_NUMBER = re.compile(r"""^name: +["']?f(\d+)""", re.MULTILINE)
_DOCUMENT = re.compile(r"^(?=---$)", re.MULTILINE)


class _File(NamedTuple):
    """A file's IR, and its functions by their case's number."""

    head: str
    documents: dict[int, str]

    def text(self) -> str:
        return self.head + "".join(self.documents.values())

    def only(self, numbers: list[int]) -> "_File":
        return _File(self.head, {number: self.documents[number] for number in numbers})


def _split(text: str) -> _File:
    head, *documents = _DOCUMENT.split(text)
    named = ((_NUMBER.search(document), document) for document in documents)
    return _File(head, {int(name[1]): document for name, document in named if name})


def _culprit(file: _File, complaint: Complaint) -> int | None:
    if complaint.line:
        names = _NUMBER.findall("\n".join(file.text().split("\n")[: complaint.line]))
    else:
        names = _NUMBER.findall(f"name: {complaint.function}")
    return int(names[-1]) if names and int(names[-1]) in file.documents else None


class Batch:
    """Cases that mirtool finds valid, by number. `llc` has their target's flags."""

    def __init__(self, judge: Judge, llc: Llc, cases: dict[int, tuple[Piece, Reading]]) -> None:
        self._judge, self._llc, self._cases = judge, llc, cases

    def faults(self) -> dict[int, list[Fault]]:
        """What the oracles that need llc say of each case. A case that is left out has to be
        judged alone."""
        judge, cases = self._judge, self._cases
        ir = "".join(piece.ir for piece, _ in cases.values())
        given = _File(f"--- |\n{ir}...\n", {n: piece.document for n, (piece, _) in cases.items()})
        printed, _ = self._run(given)
        faults: dict[int, list[Fault]] = {number: [] for number in printed.documents}
        if Oracle.REPRINT in judge.oracles:
            faults = self._reread(printed)
        suited = [number for number in faults if judge.suits_passes(cases[number][1])]
        passed, _ = self._run(given.only(suited), judge.pass_flags)
        for number in set(suited) - set(passed.documents):
            del faults[number]
        return faults

    def _reread(self, printed: _File) -> dict[int, list[Fault]]:
        again, refused = self._run(printed)
        faults = {number: [unreadable(complaint)] for number, complaint in refused.items()}
        for number, second in again.documents.items():
            first, original = printed.documents[number], self._cases[number][1].text
            change = self._judge.change_of_meaning(first, second, original)
            faults[number] = [change] if change else []
        return faults

    def _run(
        self, file: _File, flags: tuple[str, ...] = ("-run-pass=none",)
    ) -> tuple[_File, dict[int, Complaint]]:
        """What llc prints for the functions that it gets through, and why not for the others.

        It stops at the first that fails, and then prints nothing. So the rest is searched for more
        that fail, and those that are left run again together.
        """
        refused: dict[int, Complaint] = {}
        unsearched = list(file.documents)
        while left := [number for number in file.documents if number not in refused]:
            tried = file.only(unsearched or left)
            result = self._llc.run(tried.text(), *flags)
            numbers, unsearched = list(tried.documents), []
            if result.complaints and result.complaints[0].kind is ComplaintKind.TIMEOUT:
                break  # Every step of a search would cost the whole time limit again.
            if not result.ok:
                culprit = _culprit(tried, result.complaints[0])
                culprit = self._bisect(tried, flags) if culprit is None else culprit
                refused[culprit] = result.complaints[0]
                unsearched = numbers[numbers.index(culprit) + 1 :]
            elif numbers == left:
                printed = _split(result.output)
                return printed.only([each for each in left if each in printed.documents]), refused
        return file.only([]), refused

    def _bisect(self, file: _File, flags: tuple[str, ...]) -> int:
        """The function that llc fails on, if it does not say which."""
        numbers = list(file.documents)
        while middle := len(numbers) // 2:
            passes = self._llc.run(file.only(numbers[:middle]).text(), *flags).ok
            numbers = numbers[middle:] if passes else numbers[:middle]
        return numbers[0]
