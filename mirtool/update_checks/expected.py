"""What a run of llc printed for each function, and the CHECK lines that say so."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import dropwhile, takewhile

from mirtool.dialect import Dialect
from mirtool.syntax import parse
from mirtool.syntax.documents import indent_of
from mirtool.update_checks.options import CheckOptions
from mirtool.update_checks.patterns import body_patterns, capture_first_mentions, literal

_INSTRUCTION_INDENT = 4


@dataclass(frozen=True, slots=True)
class _Line:
    pattern: str
    """With llc's indentation: two spaces for a block's label, and four for what is in it."""
    is_adjacent: bool
    """False if a filter dropped the line before it."""


@dataclass(frozen=True, slots=True)
class Expected:
    """One function of llc's output, as patterns. Two runs can share a prefix if these are equal."""

    label: str = field(compare=False)
    body: tuple[_Line, ...]
    fixed_stack: tuple[str, ...] | None
    """The lines under `fixedStack`, or None if llc left that key out."""

    def directives(self, skip_block_label: bool, fixed_stack: bool) -> Iterator[str]:
        """The CHECK lines, each without its prefix. An empty body gets none."""
        body = list(dropwhile(lambda line: line.pattern.isspace(), self.body[skip_block_label:]))
        if not body:
            return
        yield f"-LABEL: {self.label}"
        if fixed_stack and self.fixed_stack is not None:
            yield ": fixedStack:"
            yield from (f"-NEXT: {line}" for line in self.fixed_stack)
        # All lines lose the first one's indentation, as in LLVM's tests. So where a pass splits a
        # lone block, `bb.1:` becomes `.1:`.
        margin = min(indent_of(body[0].pattern), _INSTRUCTION_INDENT)
        for line in body:
            suffix = "-NEXT" if line.is_adjacent and line is not body[0] else ""
            if line.pattern.strip():
                yield f"{suffix}: {line.pattern[margin:].rstrip()}"
            else:  # llc indents its empty lines, so CHECK-EMPTY would not match them.
                yield f"{suffix}: {{{{{line.pattern}$}}}}"


def read_output(output: str, dialect: Dialect, options: CheckOptions) -> dict[str, Expected]:
    """The functions that llc printed, by name."""
    module, _ = parse(output)  # An operand that llc cannot read back can still be checked.
    lines = module.source.lines if module.source else []
    expected = {}
    previous = 0
    for function in module.functions:
        start = function.line_of("name")
        fixed_stack = tuple(map(literal, _value(lines, function.lines.get("fixedStack"))))
        expected[function.name] = Expected(
            _label(lines[start - 1], passed_over=lines[previous : start - 1]),
            _body(_value(lines, function.lines.get("body")), dialect, options),
            fixed_stack if "fixedStack" in function.lines else None,
        )
        previous = start
    return expected


def _body(lines: list[str], dialect: Dialect, options: CheckOptions) -> tuple[_Line, ...]:
    patterns = body_patterns(lines, dialect, options.forward_references)
    kept: dict[int, str] = {}
    for index in options.chosen(patterns):
        if patterns[index].strip() or index - 1 in kept:  # Only -NEXT can match an empty line.
            kept[index] = patterns[index]
    captured = capture_first_mentions(kept.values())  # A filter can drop a definition.
    return tuple(_Line(text, at - 1 in kept) for at, text in zip(kept, captured, strict=True))


def _value(lines: list[str], key_line: int | None) -> list[str]:
    """The indented lines below a key."""
    below = (lines[index] for index in range(key_line or len(lines), len(lines)))
    return list(takewhile(lambda line: line.startswith(" "), below))


def _label(name_line: str, passed_over: list[str]) -> str:
    """The pattern of a `CHECK-LABEL`. It is anchored if it would also match an earlier line."""
    label = re.sub(r"^name: +", "name: ", name_line.rstrip())
    if any(label in line for line in passed_over):
        return "{{^}}" + literal(label) + "{{$}}"
    return literal(label)
