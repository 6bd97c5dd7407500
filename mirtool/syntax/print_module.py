"""The canonical style: a module printed from its model alone, as llc would print it."""

from collections.abc import Iterable, Iterator

from mirtool.model import Function, Layout, Module
from mirtool.model.fields import NO_COMMENTS
from mirtool.syntax.print_body import Chunk, body_chunks
from mirtool.syntax.print_header import header_chunks

_PLAIN_LAYOUT = Layout()


def format_module(module: Module) -> str:
    lines = [*module.comments, *ir_lines(module)]
    for function in module.functions:
        lines += function_lines(function, module.layout)
    return join_lines([*lines, *module.end_comments])


def format_function(function: Function, layout: Layout = _PLAIN_LAYOUT) -> str:
    """One function's document, from `---` to `...`."""
    return join_lines(function_lines(function, layout))


def join_lines(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def ir_lines(module: Module) -> Iterator[str]:
    if module.ir is not None:
        yield "--- |"
        if module.ir:
            yield from (f"  {line}" for line in module.ir.removesuffix("\n").split("\n"))
        yield from _end(module.layout)


def function_lines(function: Function, layout: Layout) -> Iterator[str]:
    yield from function.comments.get("---", NO_COMMENTS).lines()
    yield "---"
    for chunk in function_chunks(function, layout):
        yield from chunk.render()
    yield from closing_lines(function, layout)


def function_chunks(function: Function, layout: Layout) -> Iterator[Chunk]:
    """A function's keys and the lines of its body."""
    yield from header_chunks(function)
    if function.body is not None:
        comments = function.comments.get("body", NO_COMMENTS)
        yield Chunk(0, "body:             |", comments, function.lines.get("body", 0))
        yield from body_chunks(function.body, layout.padded_attachments, layout.loose_lists)


def closing_lines(function: Function, layout: Layout) -> Iterator[str]:
    """The comments after a function's last node, and its `...`."""
    margin = " " * (4 if function.body else 2)
    yield from (margin + comment for comment in function.body_end_comments)
    yield from function.comments.get("...", NO_COMMENTS).lines()
    yield from _end(layout)


def _end(layout: Layout) -> Iterator[str]:
    if layout.blank_before_end:
        yield ""
    yield "..."
