"""mirtool's own checks on the MIR that llc prints: it must parse, verify and print back.

Most passes leave most functions alone, so each distinct text of a function is checked only once.
Nearly all are sound, which a quick check shows. Any other is checked again in its module, so that
its diagnostics get the right lines.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain

from mirtool.diagnostics import Diagnostic, Severity
from mirtool.model import Function, Module, StackRef
from mirtool.pipeline.contracts import Property, properties_of
from mirtool.pipeline.printout import Printout, name_in
from mirtool.pipeline.rereading import Rereader
from mirtool.pipeline.results import Counts
from mirtool.pipeline.source import Input
from mirtool.roundtrip import check_module
from mirtool.selection import Selection, select_target
from mirtool.syntax import dumps, parse
from mirtool.verifier import errors_in, verify_selected
from mirtool.workers import core_count, parallel_map

_WORTH_A_WORKER = 200_000
"""The characters of MIR that take longer to check than a worker process takes to start."""

_State = tuple[str, str]
"""The text of a module's IR, and that of one of its functions."""


@dataclass(frozen=True, slots=True)
class Inspected:
    """One function of llc's output."""

    name: str
    has_body: bool
    properties: tuple[Property, ...]
    counts: Counts
    text: str = ""
    errors: tuple[Diagnostic, ...] = ()
    """What the parser and the verifier found."""
    instabilities: tuple[Diagnostic, ...] = ()
    """Where print, parse and verify did not give the same again: faults of mirtool's own."""

    def moved(self, lines: int) -> "Inspected":
        """The same findings, that many lines further down."""

        def move(found: tuple[Diagnostic, ...]) -> tuple[Diagnostic, ...]:
            return tuple(
                replace(each, line=each.line and each.line + lines, fix=None) for each in found
            )

        return replace(self, errors=move(self.errors), instabilities=move(self.instabilities))


class Inspector:
    """Checks the stages of one input."""

    def __init__(self, source: Input) -> None:
        self._source = source
        self._known: dict[_State, Inspected] = {}
        """The states of the last call, with lines counted from the function's own start."""
        self._reader = Rereader()
        self._read_ir = lru_cache(maxsize=4)(self._read_sound_ir)

    def inspect(self, printed: str) -> dict[str, Inspected]:
        """The functions of a module that llc printed, by name."""
        return self.inspect_all([Printout.of(printed)], jobs=1)[0]

    def inspect_all(
        self, printouts: Sequence[Printout], jobs: int | None
    ) -> list[dict[str, Inspected]]:
        """`inspect` for the printouts of consecutive passes, on `jobs` cores."""
        printouts = [each.comparable for each in printouts]
        states = dict.fromkeys((each.ir, text) for each in printouts for text in each.functions)
        self._known = {each: self._known[each] for each in states if each in self._known}
        shares = _shares([each for each in states if each not in self._known], core_count(jobs))
        if shares:
            self._read_ir(shares[0][0][0])  # once, and not in each worker
        found = parallel_map(
            lambda index: list(map(self._check_quickly, shares[index])),
            range(len(shares)),
            min(core_count(jobs), len(shares)),
        )
        for state, function in zip(chain(*shares), chain(*found), strict=True):
            if function:
                self._known[state] = replace(function, text=state[1])
        return list(map(self._functions_of, printouts))

    def _functions_of(self, printout: Printout) -> dict[str, Inspected]:
        ir, texts = printout.ir, printout.functions
        if unsound := tuple(text for text in texts if (ir, text) not in self._known):
            self._known |= {(ir, each.text): each for each in self._check(Printout(ir, unsound))}
        functions = [self._known[ir, text] for text in texts]
        if any(each.errors or each.instabilities for each in functions):
            functions = list(map(Inspected.moved, functions, _lines_before(printout)))
        return {each.name: each for each in functions}

    def _read_sound_ir(self, text: str) -> tuple[Module, Selection] | None:
        module, mistakes = parse(text)
        if mistakes or module.ir is None or module.functions or dumps(module, "canonical") != text:
            return None
        selection = select_target(module, self._source.target, self._source.call)
        return (
            None if errors_by_function(verify_selected(module, selection)) else (module, selection)
        )

    def _check_quickly(self, state: _State) -> Inspected | None:
        """The function without its text, if it is sound."""
        ir = self._read_ir(state[0])
        if ir is None or (function := self._reader.read(state[1])) is None:
            return None
        module, selection = ir
        errors = errors_in(function, module.model_copy(update={"functions": [function]}), selection)
        return None if errors else _describe(function)

    def _check(self, printout: Printout) -> Iterator[Inspected]:
        module, mistakes = parse(printout.text)
        whole = [function for function in module.functions if not function.incomplete]
        readable = module.model_copy(update={"functions": whole})
        errors = errors_by_function((*mistakes, *self._source.verify(readable)))
        is_stable = dumps(readable, "canonical") == printout.text
        unstable = errors_by_function(() if is_stable else self._mismatches(readable))
        for text, function, lines in zip(
            printout.functions, module.functions, _lines_before(printout), strict=True
        ):
            yield replace(
                _describe(function),
                text=text,
                errors=(*errors[function.name], *errors[None]),
                instabilities=(*unstable[function.name], *unstable[None]),
            ).moved(-lines)

    def _mismatches(self, module: Module) -> list[Diagnostic]:
        trip = check_module(module, self._source.target, self._source.found_llc)
        return [
            Diagnostic(Severity.ERROR, "roundtrip", each.message, each.line, function=each.function)
            for each in trip.mismatches
        ]


def errors_by_function(found: Iterable[Diagnostic]) -> defaultdict[str | None, list[Diagnostic]]:
    """The errors among `found`. Those about the whole module are under None."""
    by_function: defaultdict[str | None, list[Diagnostic]] = defaultdict(list)
    for each in found:
        if each.severity is Severity.ERROR:
            by_function[each.function].append(each)
    return by_function


def _shares(states: list[_State], jobs: int) -> list[list[_State]]:
    """The states in a few shares for each core. Those of one function stay together."""
    limit = max(sum(len(text) for _, text in states) // (8 * jobs), _WORTH_A_WORKER)
    shares: list[list[_State]] = []
    size = limit
    for state in sorted(states, key=lambda each: name_in(each[1])):
        if size >= limit:
            shares.append([])
            size = 0
        shares[-1].append(state)
        size += len(state[1])
    return shares


def _describe(function: Function) -> Inspected:
    return Inspected(
        function.name, bool(function.blocks), properties_of(function), _count(function)
    )


def _count(function: Function) -> Counts:
    slots = {
        each.id
        for each in function.stack or ()
        if each.type == "spill-slot" and not each.callee_saved_register
    }
    code = [each for each in function.instructions() if not each.is_debug]
    stored = (access.pointer for each in code for access in each.memory if access.store)
    return Counts(
        len(code),
        sum(each.opcode == "COPY" for each in code),
        sum(isinstance(place, StackRef) and place.id in slots for place in stored) if slots else 0,
    )


def _lines_before(printout: Printout) -> Iterator[int]:
    lines = printout.ir.count("\n")
    for text in printout.functions:
        yield lines
        lines += text.count("\n")
