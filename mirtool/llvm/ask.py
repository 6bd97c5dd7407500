"""Asking the real llc about a file, and about every function in it.

llc stops at the first bad function. So it is asked again with that function and those before it
emptied. Every line keeps its number.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from mirtool.diagnostics import Diagnostic
from mirtool.ir import IRIndex
from mirtool.llvm.complaints import Complaint, ComplaintKind
from mirtool.llvm.llc import Llc, LlcResult
from mirtool.llvm.placing import diagnostic_for, place_complaints
from mirtool.llvm.tools import version_text
from mirtool.model import Function, Module
from mirtool.syntax import dumps
from mirtool.syntax.documents import split_documents


def has_assertions(llc: Llc) -> bool:
    """Whether llc was built with assertions, which `-debug-only` and `REQUIRES: asserts` need."""
    return "with assertions" in version_text(llc.path)


@cache
def why_unknown(llc: Llc, flag_name: str) -> str | None:
    """A message if llc has no flag of that name, with llc's own guess at what was meant."""
    said = llc.run("", f"-{flag_name}").stderr
    if "Unknown command line argument" not in said:
        return None
    guess = re.search(r"Did you mean '-+([\w-]+)", said)
    hint = f"; did you mean '-{guess[1]}'?" if guess else ""
    return f"llc {llc.version} has no flag '-{flag_name}'{hint}"


def ask_llc(llc: Llc, module: Module) -> list[Diagnostic]:
    """Every error that `llc` finds in a module with its flags, placed on the source's lines.

    The module may be one that `parse` found mistakes in. If llc cannot judge it, because it lacks
    the target or runs out of time, that is a note.
    """
    text = module.source.text if module.source else dumps(module)
    result = llc.reprint(text)
    if result.ok:
        return []
    if module.source is None or result.complaints[0].kind is ComplaintKind.USAGE:
        return [diagnostic_for(llc, complaint) for complaint in result.complaints]

    ir = IRIndex(module.ir)
    known = {each.name for each in module.functions if ir.function_for(each.name)}
    documents = list(_function_documents(module, module.source.lines, known))
    search = _Search(llc, module, module.source.lines, documents)
    rest = search.try_only([])
    if not rest.ok:  # the IR, on which every function rests
        return [diagnostic_for(llc, each, module.ir_line) for each in rest.complaints]
    found = list(search.faults(documents, result))
    return found or [diagnostic_for(llc, complaint) for complaint in result.complaints]


@dataclass(frozen=True, slots=True)
class _Document:
    lines: range
    function: Function | None
    stub: str
    """The text that replaces it while it is emptied. It keeps the name, for its callers."""


def _function_documents(module: Module, lines: list[str], known: set[str]) -> Iterator[_Document]:
    by_line = {function.line_of("name"): function for function in module.functions}
    for document in split_documents(lines):
        if not document.is_function:
            continue
        span = document.span
        function = next((by_line[line] for line in span if line in by_line), None)
        stub = "" if module.ir is not None else f"{{name: unread.{span.start}}}"
        if function and function.name in known:
            known.remove(function.name)  # a second of that name is itself a fault
            stub = json.dumps({"name": function.name}, ensure_ascii=False)
        yield _Document(span, function, stub)


@dataclass(frozen=True, slots=True)
class _Search:
    llc: Llc
    module: Module
    lines: list[str]
    documents: list[_Document]

    def try_only(self, chosen: list[_Document]) -> LlcResult:
        """llc's verdict on the file with every other function emptied."""
        lines = list(self.lines)
        starts = {document.lines.start for document in chosen}
        for document in self.documents:
            if document.lines.start not in starts:
                first = document.lines.start - 1
                marker = "--- " * lines[first].startswith("---")
                lines[first : first + len(document.lines)] = [""] * len(document.lines)
                lines[first] = marker + document.stub
        return self.llc.reprint("\n".join(lines) + "\n")

    def faults(self, documents: list[_Document], result: LlcResult) -> Iterator[Diagnostic]:
        """The faults of `documents`. `result` is what llc said with all others emptied."""
        while not result.ok and documents:
            at = 0 if len(documents) == 1 else _culprit(documents, result.complaints[0])
            if at is None:  # as after a crash: halving finds it
                at = len(documents) // 2 - 1
                yield from self.faults(documents[: at + 1], self.try_only(documents[: at + 1]))
            else:
                yield from place_complaints(self.llc, self.module, documents[at].function, result)
            documents = documents[at + 1 :]
            result = self.try_only(documents)


def _culprit(documents: list[_Document], complaint: Complaint) -> int | None:
    for index, document in enumerate(documents):
        named = document.function and document.function.name == complaint.function
        if named or complaint.line in document.lines:
            return index
    return None
