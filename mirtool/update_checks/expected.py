"""What a run of llc printed for each function, and the CHECK lines that say so."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import dropwhile, takewhile

from mirtool.syntax import parse
from mirtool.update_checks.patterns import body_patterns, literal


@dataclass(frozen=True, slots=True)
class Expected:
    """One function of llc's output, as patterns. Runs whose are equal can share a prefix."""

    label: str = field(compare=False)
    body: tuple[str, ...]
    """With llc's indentation: two spaces for a block's label, and four for what is in it."""
    fixed_stack: tuple[str, ...] | None
    """The entries; None if llc left out the key."""

    def directives(self, skip_label: bool, fixed_stack: bool) -> Iterator[str]:
        """The CHECK lines, from where their prefix ends."""
        yield f"-LABEL: {self.label}"
        if fixed_stack and self.fixed_stack is not None:
            yield ": fixedStack:"
            yield from (f"-NEXT: {line}" for line in self.fixed_stack)
        body = list(dropwhile(str.isspace, self.body[skip_label:]))
        # All lines lose the first one's indentation, as in LLVM's tests. So where a pass splits a
        # lone block, `bb.1:` becomes `.1:`.
        margin = len(body[0]) - len(body[0].lstrip()) if body else 0
        for index, line in enumerate(body):
            # llc indents its empty lines, so CHECK-EMPTY would not match them.
            pattern = line[margin:].rstrip() if line.strip() else "{{" + line + "$}}"
            yield f"{'-NEXT' if index else ''}: {pattern}"


def read_output(output: str, forward_references: bool) -> dict[str, Expected]:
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
            body_patterns(_value(lines, function.lines.get("body")), forward_references),
            fixed_stack if "fixedStack" in function.lines else None,
        )
        previous = start
    return expected


def _value(lines: list[str], key_line: int | None) -> list[str]:
    """The indented lines below a key."""
    below = (lines[index] for index in range(key_line or len(lines), len(lines)))
    return list(takewhile(lambda line: line.startswith(" "), below))


def _label(name_line: str, passed_over: list[str]) -> str:
    """The label is anchored only if it would match too early, as at a stack object's name."""
    label = re.sub(r"^name: +", "name: ", name_line.rstrip())
    if any(label in line for line in passed_over):
        return "{{^}}" + literal(label) + "{{$}}"
    return literal(label)
