"""mirtool's own checks on the MIR that llc prints: it must parse, verify and print back.

Most passes leave most functions alone, so each distinct function text is checked only once.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

from mirtool.diagnostics import Diagnostic, Severity
from mirtool.model import Function, Module, StackRef
from mirtool.pipeline.contracts import Property, properties_of
from mirtool.pipeline.results import Counts
from mirtool.pipeline.source import Input
from mirtool.roundtrip import check_module
from mirtool.syntax import dumps, parse
from mirtool.syntax.documents import split_documents

_NAME = re.compile(r"---\nname: +'?(.*?)'?\n")
_ADDRESS = re.compile(r"<0x[0-9a-f]+>")
_DUMPED_KEYS = re.compile(
    r"^(?:registers|liveins|stack|fixedStack|constants|jumpTable|legalized|regBankSelected|selected"
    r"|failedISel|tracksRegLiveness|noPhis|isSSA|noVRegs):.*\n(?: .*\n)*",
    re.MULTILINE,
)


@dataclass(frozen=True, slots=True)
class Inspected:
    """One function of llc's output."""

    name: str
    text: str
    has_body: bool
    properties: tuple[Property, ...]
    counts: Counts
    errors: tuple[Diagnostic, ...]
    """What the parser and the verifier found."""
    instabilities: tuple[Diagnostic, ...]
    """Where print, parse and verify did not give the same again: faults of mirtool's own."""

    @property
    def undumped(self) -> str:
        """The keys that llc's debug dump of the function does not show."""
        return _DUMPED_KEYS.sub("", self.text.partition("\nbody:")[0] + "\n")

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
        self._ir = ""
        self._known: dict[str, Inspected] = {}
        """By text, with lines counted from the function's own start."""
        self._printed_back: set[str] = set()
        """The lines that mirtool has already printed just as llc did."""

    def inspect(
        self, printed: str, checked: Mapping[str, Inspected] | None = None
    ) -> dict[str, Inspected]:
        """The functions of a module that llc printed, by name. `checked` comes from `check`."""
        ir, texts = split_functions(_without_addresses(printed))
        known = {**(self._known if ir == self._ir else {}), **(checked or {})}
        known |= self._check(ir, [text for text in texts if text not in known])
        self._ir, self._known = ir, {text: known[text] for text in texts}
        placed = zip(texts, _lines_before(ir, texts), strict=True)
        return {known[text].name: known[text].moved(lines) for text, lines in placed}

    def check(self, printed: str, names: Collection[str]) -> dict[str, Inspected]:
        """Do the work of `inspect` for some functions in advance, as a worker process can."""
        ir, texts = split_functions(_without_addresses(printed))
        return self._check(ir, [text for text in texts if name_in(text) in names])

    def _check(self, ir: str, texts: list[str]) -> dict[str, Inspected]:
        if not texts:
            return {}
        printed = ir + "".join(texts)
        module, mistakes = parse(printed)
        whole = [function for function in module.functions if not function.incomplete]
        readable = module.model_copy(update={"functions": whole})
        errors = errors_by_function((*mistakes, *self._source.verify(readable)))
        is_stable = self._prints_back(readable, printed.split("\n"))
        unstable = errors_by_function(() if is_stable else self._mismatches(readable))
        return {
            text: Inspected(
                function.name,
                text,
                bool(function.blocks),
                properties_of(function),
                _count(function),
                (*errors[function.name], *errors[None]),
                (*unstable[function.name], *unstable[None]),
            ).moved(-lines)
            for text, function, lines in zip(
                texts, module.functions, _lines_before(ir, texts), strict=True
            )
        }

    def _prints_back(self, module: Module, lines: list[str]) -> bool:
        """Whether mirtool prints each line as llc did, so that it must also read back alike.

        A pass leaves most instructions and registers as they were, and those are left out.
        """

        def is_new(line: int) -> bool:
            return lines[line - 1] not in self._printed_back

        def new_part(function: Function) -> Function:
            blocks = [
                block
                if any(each.in_bundle for each in block.instructions)
                else replace(block, instructions=[i for i in block.instructions if is_new(i.line)])
                for block in function.blocks
            ]
            entries = function.registers
            registers = entries and [each for each in entries if is_new(each.line_of("id"))]
            return function.model_copy(update={"body": blocks, "registers": registers})

        parts = module.model_copy(update={"functions": list(map(new_part, module.functions))})
        self._printed_back.update(set(dumps(parts, "canonical").split("\n")).intersection(lines))
        return self._printed_back.issuperset(lines)

    def _mismatches(self, module: Module) -> list[Diagnostic]:
        trip = check_module(module, self._source.target, self._source.found_llc)
        return [
            Diagnostic(Severity.ERROR, "roundtrip", each.message, each.line, function=each.function)
            for each in trip.mismatches
        ]


def split_functions(printed: str) -> tuple[str, list[str]]:
    """The text of the IR document that llc printed, and that of each function."""
    lines = printed.split("\n")
    documents = split_documents(lines)
    starts = [each.start_line - 1 for each in documents if each.first_line > each.start_line > 0]
    bounds = pairwise((0, *starts, len(lines) - 1))
    ir, *texts = ("\n".join((*lines[start:end], "")) for start, end in bounds)
    return ir, texts


def _without_addresses(printed: str) -> str:
    """llc prints the address of some metadata, which differs from call to call."""
    return _ADDRESS.sub("<0x0>", printed)


def name_in(text: str) -> str | None:
    """The name of a function that llc printed, unless it has escapes."""
    found = _NAME.match(text)
    return found[1] if found else None


def errors_by_function(found: Iterable[Diagnostic]) -> defaultdict[str | None, list[Diagnostic]]:
    """The errors among `found`. Those about the whole module are under None."""
    by_function: defaultdict[str | None, list[Diagnostic]] = defaultdict(list)
    for each in found:
        if each.severity is Severity.ERROR:
            by_function[each.function].append(each)
    return by_function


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


def _lines_before(ir: str, texts: list[str]) -> list[int]:
    sizes = (text.count("\n") for text in (ir, *texts[:-1]))
    return list(accumulate(sizes))[: len(texts)]
