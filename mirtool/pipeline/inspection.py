"""mirtool's own checks on the MIR that llc prints: parse, verify, print, and all that again.

Most passes leave most functions alone, so each distinct function text is checked only once.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import accumulate

from mirtool.diagnostics import Diagnostic, Severity
from mirtool.llvm import Llc
from mirtool.pipeline.contracts import Property, properties_of
from mirtool.roundtrip import check_module
from mirtool.selection import TargetOptions
from mirtool.syntax import parse

_FUNCTION_START = re.compile(r"^(?=---\n)", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Inspected:
    """One function of llc's output."""

    name: str
    text: str
    has_body: bool
    properties: tuple[Property, ...]
    errors: tuple[Diagnostic, ...]
    """What the parser and the verifier found."""
    instabilities: tuple[Diagnostic, ...]
    """Where print, parse and verify did not give the same again: faults of mirtool's own."""

    def moved(self, lines: int) -> "Inspected":
        """The same findings, that many lines further down."""

        def move(found: tuple[Diagnostic, ...]) -> tuple[Diagnostic, ...]:
            return tuple(
                replace(each, line=each.line and each.line + lines, fix=None) for each in found
            )

        return replace(self, errors=move(self.errors), instabilities=move(self.instabilities))


class Inspector:
    """Checks the stages of one module."""

    def __init__(self, target: TargetOptions, llc: Llc | None) -> None:
        self._llc = llc
        self._target = target
        self._ir = ""
        self._known: dict[str, Inspected] = {}
        """By text, with lines counted from the function's own start."""

    def inspect(self, printed: str) -> dict[str, Inspected]:
        """The functions of a module that llc printed, by name."""
        ir, *texts = _FUNCTION_START.split(printed)
        known = self._known if ir == self._ir else {}
        known |= self._check(ir, [text for text in texts if text not in known])
        self._ir, self._known = ir, {text: known[text] for text in texts}
        placed = zip(texts, _lines_before(ir, texts), strict=True)
        return {known[text].name: known[text].moved(lines) for text, lines in placed}

    def _check(self, ir: str, texts: list[str]) -> dict[str, Inspected]:
        if not texts:
            return {}
        module, mistakes = parse(ir + "".join(texts))
        whole = [function for function in module.functions if not function.incomplete]
        trip = check_module(module.model_copy(update={"functions": whole}), self._target, self._llc)
        errors = errors_by_function((*mistakes, *trip.diagnostics))
        unstable = errors_by_function(
            Diagnostic(Severity.ERROR, "roundtrip", each.message, each.line, function=each.function)
            for each in trip.mismatches
        )
        return {
            text: Inspected(
                function.name,
                text,
                bool(function.blocks),
                properties_of(function),
                (*errors[function.name], *errors[None]),
                (*unstable[function.name], *unstable[None]),
            ).moved(-lines)
            for text, function, lines in zip(
                texts, module.functions, _lines_before(ir, texts), strict=True
            )
        }


def errors_by_function(found: Iterable[Diagnostic]) -> defaultdict[str | None, list[Diagnostic]]:
    """The errors among `found`. Those about the whole module are under None."""
    by_function: defaultdict[str | None, list[Diagnostic]] = defaultdict(list)
    for each in found:
        if each.severity is Severity.ERROR:
            by_function[each.function].append(each)
    return by_function


def _lines_before(ir: str, texts: list[str]) -> list[int]:
    sizes = (text.count("\n") for text in (ir, *texts[:-1]))
    return list(accumulate(sizes))[: len(texts)]
