"""Parse a whole `.mir` file."""

import os
import re
from collections.abc import Iterator
from dataclasses import field

from mirtool.diagnostics import Diagnostic, ParseError, Severity
from mirtool.files import read_text
from mirtool.lazy import regex
from mirtool.model import Comments, Function, Layout, Module
from mirtool.model.body import ATTACHMENTS
from mirtool.model.fields import Source
from mirtool.model.module import FORMAT_VERSION
from mirtool.records import dataclass
from mirtool.syntax.documents import Document, TextBlock, fold, indent_of, split_documents
from mirtool.syntax.parse_function import parse_function

_PADDED = regex(rf",  (?:{'|'.join(ATTACHMENTS)}) ")
_LOOSE_LIST = regex(r"\n    (?:successors: \n|(?:successors|liveins): .*\n  \n(?:  \n  bb|\n\.))")
_CONTROL = regex(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")
_NOT_CONTROL = bytes([*b"\t\n\r", *range(32, 127), *range(128, 256)])
_OTHER_FORMATS = (
    (
        r"^# (\*\*\* IR Dump|Machine code for function)",
        "this is llc's debug dump (-print-after-all), not MIR; 'mirtool import' converts it",
    ),
    (
        r"^ *bb0: \{|^// (MIR for|WARNING: This output format)",
        "this is Rust's MIR, which has only its name in common with LLVM's Machine IR",
    ),
    (
        r"^(define |declare |; ModuleID|target (triple|datalayout) |source_filename )",
        "this is LLVM IR, not MIR; llc makes MIR of it with -stop-after=PASS",
    ),
)


def parse(text: str, path: str | os.PathLike[str] | None = None) -> tuple[Module, list[Diagnostic]]:
    """Parse as much of a file as possible, with a diagnostic for each mistake.

    `path` lets the verifier find the LLVM checkout that holds the file.
    """
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        return Module.model_construct(), [_not_mir("this is a binary file, not MIR", line)]
    parser = ModuleParser(Source(text, path))
    module = parser.parse()
    parser.diagnostics += _control_characters(parser.source, parser.diagnostics)
    if parser.diagnostics and not module.functions:
        for pattern, message in _OTHER_FORMATS:
            if match := re.search(pattern, text, re.MULTILINE):
                return module, [_not_mir(message, text.count("\n", 0, match.start()) + 1)]
    return module, sorted(parser.diagnostics, key=lambda found: found.line)


def loads(text: str, path: str | os.PathLike[str] | None = None) -> Module:
    """Read MIR from a string. Raises `ParseError`, with every mistake."""
    module, diagnostics = parse(text, path)
    if diagnostics:
        lines = module.source.lines if module.source else ()
        raise ParseError(diagnostics, None if path is None else str(path), lines)
    return module


def load(path: str | os.PathLike[str]) -> Module:
    """Read a file. Raises `ParseError`, or `MirtoolError` if it cannot be read as text."""
    return loads(read_text(path), path)


def _control_characters(source: Source, known: list[Diagnostic]) -> Iterator[Diagnostic]:
    """An error for each line with a control character, unless the line has an error already."""
    # Deleting bytes is ten times as quick as searching, and nearly always finds none.
    if source.text.encode(errors="replace").translate(None, _NOT_CONTROL):
        faulty = {diagnostic.line for diagnostic in known}
        for number, line in enumerate(source.lines, 1):
            if number not in faulty and (match := _CONTROL.search(line)):
                message = f"llc does not read the control character {match[0]!r}"
                yield Diagnostic(Severity.ERROR, "yaml", message, number, match.start() + 1)


def _not_mir(message: str, line: int) -> Diagnostic:
    return Diagnostic(Severity.ERROR, "not-mir", message, line)


@dataclass(slots=True)
class Spans:
    """The lines of each part of a module. A function's span includes the comments above it."""

    comments: range = range(0)
    ir: range = range(0)
    functions: list[range] = field(default_factory=list)
    end: range = range(0)


class ModuleParser:
    """Reads the documents of one source."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.diagnostics: list[Diagnostic] = []
        self.functions: list[Function] = []
        self.ir: str | None = None
        self.ir_line = 0
        self.ir_is_folded = False
        self.comments: list[str] | None = None
        """The lines before the first document; None until that is reached."""
        self.waiting: list[str] = []
        """The comments, and the empty lines among them, since the last document."""
        self.blank_before_end = True
        self.spans = Spans()
        self.done = 1
        """The first line that is in no span yet."""

    def parse(self) -> Module:
        for document in split_documents(self.source.lines):
            self._read(document)
        rest = range(self.done, len(self.source.lines) + 1)
        if self.comments is None:
            self.spans.comments = rest
        else:
            self.spans.end = rest
        module, source = self._module(), self.source
        source.ir, source.comments = module.ir, module.comments.copy()
        source.comments_end = self.spans.comments.stop - 1
        return module

    def _module(self) -> Module:
        while self.waiting and not self.waiting[-1]:
            self.waiting.pop()
        waiting = self._take_waiting()
        has_documents = self.comments is not None
        is_old = has_documents and self.blank_before_end
        layout = Layout(
            blank_before_end=is_old,
            loose_lists=is_old and bool(_LOOSE_LIST.search(self.source.text)),
            padded_attachments=bool(_PADDED.search(self.source.text))
            and self._has_padded_attachment(),
        )
        return Module.model_construct(
            format_version=FORMAT_VERSION,
            comments=self.comments if self.comments is not None else waiting,
            ir=self.ir,
            functions=self.functions,
            end_comments=waiting if has_documents else [],
            layout=layout,
            source=self.source,
            ir_line=self.ir_line,
        )

    def _has_padded_attachment(self) -> bool:
        return any(
            _PADDED.search(self.source.line(instruction.line).partition(";")[0])
            for function in self.functions
            for instruction in function.instructions()
        )

    def _read(self, document: Document) -> None:
        content = document.first_content()
        if content is None:
            self._wait(document.lines)
            return
        if document.ir:
            self._read_ir(document, document.ir)
            return
        if not document.start_line:
            self._wait(document.lines[:content])
            document.lines = document.lines[content:]
            document.first_line += content
        self._read_function(document)

    def _wait(self, lines: list[str]) -> None:
        self.waiting += [line.strip() for line in lines if line[:1] != "%"]

    def _take_waiting(self) -> list[str]:
        """The waiting lines; none if there is no comment among them."""
        waiting, self.waiting = self.waiting, []
        return waiting if any(waiting) else []

    def _start_document(self, document: Document) -> tuple[list[str], range]:
        """Return the comments that belong to a document, and the lines that it covers."""
        self.blank_before_end &= bool(document.end_line) and document.lines[-1] == ""
        if self.comments is None:
            self.comments = self._take_waiting()
            self.done = document.start_line or document.first_line
            self.spans.comments = range(1, self.done)
        start, self.done = self.done, document.first_line + len(document.lines)
        self.done += bool(document.end_line)
        return self._take_waiting(), range(start, self.done)

    def _read_function(self, document: Document) -> None:
        above, span = self._start_document(document)
        function = parse_function(self.source, document, self.diagnostics)
        if function is None:
            return
        if above:
            function.comments["---"] = Comments(tuple(above))
            function.model_fields_set.add("comments")
        if document.start_line:
            function.lines["---"] = document.start_line
        if document.end_line:
            function.lines["..."] = document.end_line
        self.functions.append(function)
        self.spans.functions.append(span)

    def _read_ir(self, document: Document, block: TextBlock) -> None:
        lines, first = document.lines, document.first_line
        start, end, fault = block.start - 1, block.end, block.fault
        if document.start_line:
            self._wait([line for line in lines[:start] if line])
        else:
            self._wait(lines[:start])
            document = Document(lines[start:], first + start, 0, document.end_line)
        if "#" in lines[start]:
            self._wait([lines[start][lines[start].index("#") :]])
        if self.comments is not None:
            message = "a block of LLVM IR can only be the file's first document"
            self.diagnostics.append(Diagnostic(Severity.ERROR, "yaml", message, first + start))
            return
        # Comments after the IR belong to what follows.
        if any(line.strip() for line in lines[end:]):
            own = lines[document.first_line - first : end]
            document = Document(own, document.first_line, document.start_line, 0)
        _, self.spans.ir = self._start_document(document)
        if fault:
            message = fault.message("the LLVM IR")
            self.diagnostics.append(Diagnostic(Severity.ERROR, "yaml", message, first + fault.at))
        text = lines[start + 1 : end]
        depth = indent_of(next((line for line in text if line.strip()), ""))
        while text and not text[-1].strip() and len(text[-1]) < max(depth, 1):
            text.pop()
        self.ir = "".join(f"{line[depth:]}\n" for line in text)
        if lines[start].lstrip().startswith(">"):
            self.ir, self.ir_is_folded = fold(self.ir), True
        self.ir_line = first + start + 1
        self._wait(lines[end:])
