"""The preserving style: untouched nodes keep their bytes, and edited ones print canonically.

Nothing marks a node as edited. The source is parsed again, and a node counts as untouched if it
prints the same as the node parsed from its line. So no edit can go unnoticed, however it is made.
"""

from collections.abc import Iterable
from typing import Literal

from mirtool.model import Function, Module
from mirtool.model.fields import Source
from mirtool.syntax.documents import indent_of
from mirtool.syntax.parse_module import ModuleParser, parse
from mirtool.syntax.print_edited import merge_function
from mirtool.syntax.print_module import format_module, function_lines, ir_lines


def dumps(module: Module, style: Literal["preserve", "canonical"] = "preserve") -> str:
    """A module's text. `mirtool.dumps` adds the `simple` style, which needs a target."""
    has_source = module.source or any(function.source for function in module.functions)
    if style != "preserve" or not has_source:
        return format_module(module)
    return _Printer(module).text()


class _Original:
    """A fresh parse of a source, against which edits are detected."""

    def __init__(self, source: Source) -> None:
        parser = ModuleParser(source)
        self.module = parser.parse()
        self.spans = parser.spans
        self.ir_is_folded = parser.ir_is_folded
        self.lines = ["", *source.raw_lines()]
        """The source lines with their line ends, indexed by line number."""
        self.functions = {
            function.line_of("name"): (function, span)
            for function, span in zip(self.module.functions, self.spans.functions, strict=True)
        }

    def text(self, span: range) -> list[str]:
        return self.lines[span.start : span.stop]


class _Printer:
    """Prints a module. Source lines keep their line ends, and new lines get the file's."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.originals: dict[Source, _Original] = {}
        self.source = module.source or Source("")

    def original(self, source: Source) -> _Original:
        if source not in self.originals:
            self.originals[source] = _Original(source)
        return self.originals[source]

    def text(self) -> str:
        module, before = self.module, self.original(self.source)
        if module == before.module:
            return self.source.text
        same_comments = module.comments == before.module.comments
        lines = before.text(before.spans.comments) if same_comments else list(module.comments)
        lines += self.ir(before)
        is_first = module.ir is None
        for function in module.functions:
            if not is_first and "---" not in function.lines and lines[-1].rstrip() != "...":
                lines.append("...")
            lines += self.function(function)
            is_first = False
        same_end = module.end_comments == before.module.end_comments
        lines += before.text(before.spans.end) if same_end else module.end_comments
        return self.source.mark + self.join(lines)

    def join(self, lines: Iterable[str]) -> str:
        newline = self.source.newline
        return "".join(line if line.endswith(("\n", "\r")) else line + newline for line in lines)

    def ir(self, before: _Original) -> list[str]:
        old, new = before.module.ir, self.module.ir
        if not old or new is None or (before.ir_is_folded and new != old):
            return list(ir_lines(self.module))
        span, first = before.spans.ir, before.module.ir_line
        old_lines = old.removesuffix("\n").split("\n")
        written = before.text(range(first, first + len(old_lines)))
        margin = " " * indent_of(next((line for line in written if line.strip()), "  "))
        kept = dict(zip(old_lines, written, strict=True))
        return [
            *before.text(range(span.start, first)),
            *(
                written
                if new == old
                else [kept.get(line, margin + line) for line in new.removesuffix("\n").split("\n")]
            ),
            *before.text(range(first + len(old_lines), span.stop)),
        ]

    def function(self, function: Function) -> list[str]:
        layout = self.module.layout
        before = self.original(function.source) if function.source else None
        if before and (found := before.functions.get(function.line_of("name"))):
            old, span = found
            if function == old:
                return before.text(span)
            lines = merge_function(function, old, before.lines, span, layout)
            if self.reads_as(lines, function):
                return lines
        return list(function_lines(function, layout))

    def reads_as(self, lines: list[str], function: Function) -> bool:
        """Whether merged lines parse back as the function. A header in braces may not."""
        module, diagnostics = parse(f"--- |\n...\n{self.join(lines)}")
        return not diagnostics and module.functions == [function]
