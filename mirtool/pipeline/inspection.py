"""mirtool's own checks on the MIR that llc prints: it must parse, verify and print back.

Most passes leave most functions alone, so each distinct text of a function is checked only once.
Nearly all are sound, which a quick check shows. Any other is checked again in its module, so that
its diagnostics get the right lines.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, groupby

from mirtool.diagnostics import Diagnostic, Severity
from mirtool.llvm.printout import Printout, name_in
from mirtool.model import Function, Module, StackRef
from mirtool.pipeline.contracts import Property, properties_of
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
class CheckedFunction:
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

    def moved(self, lines: int) -> "CheckedFunction":
        """The same function, with its diagnostics that many lines further down."""

        def move(found: tuple[Diagnostic, ...]) -> tuple[Diagnostic, ...]:
            return tuple(
                replace(each, line=each.line and each.line + lines, fix=None) for each in found
            )

        return replace(self, errors=move(self.errors), instabilities=move(self.instabilities))


_Check = Callable[[list[_State]], Iterator[CheckedFunction | None]]


class Inspector:
    """Checks the stages of one input."""

    def __init__(self, source: Input) -> None:
        self._source = source
        self._known: dict[_State, CheckedFunction] = {}
        """The results of the last call, with lines counted from each function's own start."""
        self._reader = Rereader()
        self._read_ir = lru_cache(maxsize=4)(self._read_sound_ir)

    def inspect(self, printed: str) -> dict[str, CheckedFunction]:
        """The functions of a module that llc printed, by name."""
        return self.inspect_all([Printout.of(printed)], jobs=1)[0]

    def inspect_all(
        self, printouts: Sequence[Printout], jobs: int | None
    ) -> list[dict[str, CheckedFunction]]:
        """`inspect` for the printouts of consecutive passes, on `jobs` cores."""
        # Equal IR becomes one object, or each look-up of a state would compare all of its text.
        irs = {ir: ir for ir, _ in self._known}
        printouts = [
            Printout(irs.setdefault(each.ir, each.ir), each.functions)
            for each in (printout.comparable for printout in printouts)
        ]
        known, self._known = self._known, {}
        first_seen: dict[_State, int] = {}
        for index, printout in enumerate(printouts):
            for state in ((printout.ir, text) for text in printout.functions):
                if state in known:
                    self._known[state] = known[state]
                else:
                    first_seen.setdefault(state, index)
        if printouts:
            self._read_ir(printouts[0].ir)  # Otherwise each worker would do this.
        self._learn(self._check_quickly, _shares(first_seen, core_count(jobs)), jobs)
        unsound = groupby((each for each in first_seen if each not in self._known), first_seen.get)
        self._learn(self._check_together, [list(states) for _, states in unsound], jobs)
        return list(map(self._functions_of, printouts))

    def _learn(self, check: _Check, shares: list[list[_State]], jobs: int | None) -> None:
        """Keep what `check` finds. The workers inherit the texts, and send none of them back."""
        jobs = min(core_count(jobs), len(shares))
        found = parallel_map(lambda index: list(check(shares[index])), range(len(shares)), jobs)
        for state, function in zip(chain(*shares), chain(*found), strict=True):
            if function:
                self._known[state] = replace(function, text=state[1])

    def _functions_of(self, printout: Printout) -> dict[str, CheckedFunction]:
        ir, texts = printout.ir, printout.functions
        functions = [self._known[ir, text] for text in texts]
        if any(each.errors or each.instabilities for each in functions):
            functions = list(map(CheckedFunction.moved, functions, _lines_before(printout)))
        return {each.name: each for each in functions}

    def _read_sound_ir(self, text: str) -> tuple[Module, Selection] | None:
        module, mistakes = parse(text)
        if mistakes or module.ir is None or module.functions or dumps(module, "canonical") != text:
            return None
        selection = select_target(module, self._source.target, self._source.call)
        errors = errors_by_function(verify_selected(module, selection))
        return None if errors else (module, selection)

    def _check_quickly(self, states: list[_State]) -> Iterator[CheckedFunction | None]:
        """Each function if it is sound, or else None."""
        for ir, text in states:
            if (context := self._read_ir(ir)) and (function := self._reader.read(text)):
                module = context[0].model_copy(update={"functions": [function]})
                yield None if errors_in(function, module, context[1]) else _describe(function)
            else:
                yield None

    def _check_together(self, states: list[_State]) -> Iterator[CheckedFunction]:
        """Some functions of one printout, with all that is wrong with them."""
        printout = Printout(states[0][0], tuple(text for _, text in states))
        module, mistakes = parse(printout.text)
        whole = [function for function in module.functions if not function.incomplete]
        readable = module.model_copy(update={"functions": whole})
        errors = errors_by_function((*mistakes, *self._source.verify(readable)))
        is_stable = dumps(readable, "canonical") == printout.text
        unstable = errors_by_function(() if is_stable else self._mismatches(readable))
        for function, lines in zip(module.functions, _lines_before(printout), strict=True):
            yield replace(
                _describe(function),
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


def _shares(states: Collection[_State], jobs: int) -> list[list[_State]]:
    """The states in a few shares for each core. Those of one function stay together."""
    limit = max(sum(len(text) for _, text in states) // (8 * jobs), _WORTH_A_WORKER)
    shares: list[list[_State]] = []
    size = limit
    for state in sorted(states, key=lambda each: (each[0], name_in(each[1]))):
        if size >= limit:
            shares.append([])
            size = 0
        shares[-1].append(state)
        size += len(state[1])
    return shares


def _describe(function: Function) -> CheckedFunction:
    return CheckedFunction(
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
