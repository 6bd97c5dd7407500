"""Parse one function's document: its header through YAML, its body line by line."""

from dataclasses import replace
from typing import NamedTuple

from mirtool.diagnostics import Diagnostic
from mirtool.model import Function
from mirtool.model.fields import Source
from mirtool.syntax.documents import Document, indent_of
from mirtool.syntax.header_comments import Comment, attach_comments, find_comments
from mirtool.syntax.header_spellings import read_header
from mirtool.syntax.parse_body import parse_body
from mirtool.syntax.parse_header import HeaderReader
from mirtool.syntax.yaml_tree import Pairs, YamlMistake, YamlNode, parse_yaml


class FunctionText(NamedTuple):
    """A function's document, taken apart."""

    header: YamlNode | None
    """The YAML tree, in which `body` is empty; None if the header is not valid YAML."""
    comments: list[Comment]
    body: list[str]
    body_line: int
    """The number of the body's first line, or 0 if there is no body."""


def split_function(source: Source, document: Document, reader: HeaderReader) -> FunctionText:
    """Take a document apart. Mistakes are reported to `reader`."""
    parts = _cut_out_body(document, reader)
    return _through_yaml(source, document, reader, *parts)


def _through_yaml(
    source: Source,
    document: Document,
    reader: HeaderReader,
    header: list[str],
    body: list[str],
    body_line: int,
) -> FunctionText:
    lines, first = document.lines, document.first_line
    try:
        tree = parse_yaml("\n".join(header), first)
    except YamlMistake as mistake:
        line = min(mistake.line, first + len(lines) - 1)
        reader.report("yaml", mistake.message, line, mistake.column)
        return FunctionText(None, [], body, body_line)
    if (body_node := _take_body(tree.root)) and not body_line:
        body, body_line = _scalar_lines(body_node, source, reader)
    comments = find_comments(header, first, tree.scalar_ends)
    return FunctionText(tree.root, comments, body, body_line)


def parse_function(
    source: Source, document: Document, diagnostics: list[Diagnostic]
) -> Function | None:
    """The function in a document; None if not even its name can be read."""
    reader = HeaderReader()
    lines, body_lines, body_line = _cut_out_body(document, reader)
    if function := read_header(lines, document.first_line, has_body=body_line > 0):
        comments = find_comments(lines, document.first_line, {})
    else:
        text = _through_yaml(source, document, reader, lines, body_lines, body_line)
        header, comments, body_lines, body_line = text
        function = reader.attempt(_read_function, header, "a function") if header else None
    body = parse_body(body_lines, body_line)
    found = reader.diagnostics + body.diagnostics
    if function:
        if comments:
            attach_comments(function, comments)
        if body.end_comments:
            function.body_end_comments = body.end_comments
        function.__dict__.update(
            body=body.blocks if body_line else None, source=source, incomplete=bool(found)
        )
        found = [replace(diagnostic, function=function.name) for diagnostic in found]
    diagnostics += found
    return function


def _read_function(reader: HeaderReader, node: YamlNode, name: str) -> Function:
    return reader.mapping(Function, node, name)


def _cut_out_body(document: Document, reader: HeaderReader) -> tuple[list[str], list[str], int]:
    """The header's lines, the body's lines, and the number of the body's first line (0 if none).

    Most of a file is bodies, and they need no YAML parser.
    """
    lines, first = document.lines, document.first_line
    if (body := document.body()) is None:
        return lines, [], 0
    start, end, fault = body
    if fault:
        at, message = fault.at, fault.message("the body")
        reader.report("yaml", message, first + at, indent_of(lines[at]) + 1)
    key, _, after = lines[start - 1].partition("|")
    header = [*lines[: start - 1], f"{key}''{after.lstrip('-+')}"]
    if end < len(lines):
        header += [""] * (end - start) + lines[end:]
    return header, lines[start:end], first + start


def _take_body(root: YamlNode) -> YamlNode | None:
    """Take the value of `body` out of the tree, and return it."""
    if isinstance(root.value, Pairs):
        for key, value in root.value:
            if key.value == "body":
                body, value.value = replace(value), None
                return body
    return None


def _scalar_lines(node: YamlNode, source: Source, reader: HeaderReader) -> tuple[list[str], int]:
    """The lines of a body that is written in one of YAML's other forms of text."""
    if not isinstance(node.value, str):
        message = "'body' takes a block of text, which starts with '|'"
        reader.report("invalid-value", message, node.line, node.column)
        return [], 0
    is_block = source.line(node.line)[node.column - 1 : node.column] in ("|", ">")
    return node.value.split("\n"), node.line + is_block
