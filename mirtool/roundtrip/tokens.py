"""Compare what a file says with what its canonical print says, without the model.

A parser that drops something gives a model that is stable all the same. Only the text shows it.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import NamedTuple

from mirtool.diagnostics import unified_diff
from mirtool.model.fields import Source
from mirtool.roundtrip.results import Check, Mismatch
from mirtool.roundtrip.statements import Statement, read_statements
from mirtool.syntax.documents import Document, is_directive, is_marker
from mirtool.syntax.parse_function import split_function
from mirtool.syntax.parse_header import BOOLEANS, NULLS, HeaderReader
from mirtool.syntax.parse_module import ModuleParser
from mirtool.syntax.yaml_tree import Pairs, YamlNode

_BLOCK_START = re.compile(r"^[|>][-+0-9]*\s*")
_NOTHING = Statement((), 0)


class _Value(NamedTuple):
    """A scalar of a header."""

    text: str
    line: int
    is_quoted: bool


class _Tokens(NamedTuple):
    """The keys, statements and comments of one function's text."""

    header: dict[str, _Value]
    statements: list[Statement]
    comment_words: Counter[str]


def compare_tokens(original: str, canonical: str) -> Iterator[Mismatch]:
    """What one text says and the other does not, beyond spacing, order and spelling."""
    ours, theirs = ModuleParser(Source(original)), ModuleParser(Source(canonical))
    functions = ours.parse().functions
    theirs.parse()
    (our_ir, our_words), (their_ir, their_words) = _outside(ours), _outside(theirs)
    if " ".join(our_ir).split() != " ".join(their_ir).split():
        yield Mismatch(Check.TOKENS, None, "ir", _diff(our_ir, their_ir), ours.ir_line)
    spans = zip(functions, ours.spans.functions, theirs.spans.functions, strict=False)
    for function, our_span, their_span in spans:
        before, after = _read(ours.source, our_span), _read(theirs.source, their_span)
        our_words.update(before.comment_words)
        their_words.update(after.comment_words)
        for field, diff, line in _compare(before, after, ours.source, theirs.source):
            yield Mismatch(Check.TOKENS, function.name, field, diff, line or our_span.start)
    if our_words != their_words:  # Over the whole file, since a comment can cross a `...`.
        diff = _diff(list(our_words - their_words), list(their_words - our_words))
        yield Mismatch(Check.TOKENS, None, "a comment", diff)


def _content(source: Source, span: range) -> list[str]:
    return [_unmarked(line) for line in source.lines[span.start - 1 : span.stop - 1]]


def _unmarked(line: str) -> str:
    """A line without YAML's marker or directive."""
    if not is_marker(line):
        return "" if is_directive(line) else line
    rest = line[3:].lstrip()
    return rest if rest[:1] in ("", "#") else f"   {line[3:]}"


def _outside(parser: ModuleParser) -> tuple[list[str], Counter[str]]:
    """The lines of the IR, and the words of the comments that are in no function."""
    spans = parser.spans.comments, parser.spans.ir, parser.spans.end
    lines = [line.strip() for span in spans for line in _content(parser.source, span)]
    lines = [_BLOCK_START.sub("", line) for line in lines]
    ir = [line for line in lines if line and line[0] != "#"]
    return ir, _words(line for line in lines if line.startswith("#"))


def _words(comments: Iterable[str]) -> Counter[str]:
    """The words of some comments. Printing may join comments, or turn a `/* */` into a `;`."""
    return Counter(word for comment in comments for word in comment.split() if word != ";")


def _read(source: Source, span: range) -> _Tokens:
    document = Document(_content(source, span), span.start, 0, 0)
    text = split_function(source, document, HeaderReader())
    statements, comments = read_statements(text.body, text.body_line)
    comments += (comment for _, comment, _ in text.comments)
    return _Tokens(dict(_scalars(text.header, "", source)), statements, _words(comments))


def _scalars(node: YamlNode | None, path: str, source: Source) -> Iterator[tuple[str, _Value]]:
    if node is None or node.value is None:
        return
    if isinstance(node.value, str):
        is_quoted = source.line(node.line)[node.column - 1 : node.column] in ("'", '"')
        yield path, _Value(node.value, node.line, is_quoted)
    elif isinstance(node.value, Pairs):
        for key, value in node.value:
            yield from _scalars(value, f"{path}.{key.value}".removeprefix("."), source)
    else:
        for index, item in enumerate(node.value):
            yield from _scalars(item, f"{path}[{index}]", source)


def _compare(
    ours: _Tokens, theirs: _Tokens, our_source: Source, their_source: Source
) -> Iterator[tuple[str, str, int]]:
    """Each field that differs, with a diff and its line in the original."""
    for path in ours.header | theirs.header:
        written, printed = ours.header.get(path), theirs.header.get(path)
        if not _same_value(written, printed):
            before, after = (
                [f"{path}: {each.text}"] if each else [] for each in (written, printed)
            )
            yield path, _diff(before, after), written.line if written else 0
    for left, right in zip_longest(ours.statements, theirs.statements, fillvalue=_NOTHING):
        if not left.matches(right):
            lines = [our_source.line(left.line).strip()], [their_source.line(right.line).strip()]
            yield "body", _diff(*lines), left.line
            break


def _same_value(written: _Value | None, printed: _Value | None) -> bool:
    """Whether a scalar survived printing. A number or a boolean may be spelled another way."""
    if written is None or printed is None:
        return written is not None and written.text in (*NULLS, "<none>")
    if written.text.rstrip("\n") == printed.text.rstrip("\n"):
        return True
    if printed.is_quoted:
        return False
    if printed.text in BOOLEANS:
        return BOOLEANS.get(written.text) == BOOLEANS[printed.text]
    return printed.text in _readings(written.text)


def _readings(number: str) -> Iterator[str]:
    """A leading zero is padding in an alignment, and makes other numbers octal."""
    for base in (0, 8, 10) if number.lstrip("-").startswith("0") else ():
        try:
            yield str(int(number, base))
        except ValueError:
            continue


def _diff(before: list[str], after: list[str]) -> str:
    texts = ["".join(f"{line}\n" for line in lines) for lines in (before, after)]
    return unified_diff(texts[0], texts[1], "written", "printed")
