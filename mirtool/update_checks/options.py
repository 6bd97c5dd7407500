"""The options that shape CHECK lines. A test's note remembers them as `UTC_ARGS`."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

from mirtool.diagnostics import MirtoolError

FILTER_OPTIONS = ("--filter", "--filter-out", "--filter-out-after")

_FIXED_STACK = "--print-fixed-stack"
_FORWARD_REFERENCES = "--forward-references"
_HARMLESS = ("--version", "--enable", "--disable")

Filter = tuple[str, str]
"""One of `FILTER_OPTIONS`, and its regular expression."""


@dataclass(frozen=True, slots=True)
class CheckOptions:
    """What to check, and how."""

    fixed_stack: bool = False
    forward_references: bool = False
    filters: tuple[Filter, ...] = ()
    others: tuple[str, ...] = ()
    """The words of any other options of LLVM's script, such as `--version 5`."""

    def __post_init__(self) -> None:
        for option, expression in self.filters:
            if option not in FILTER_OPTIONS:
                raise MirtoolError(f"'{option}' is none of {', '.join(FILTER_OPTIONS)}")
            try:
                re.compile(expression)
            except re.error as error:
                raise MirtoolError(f"{option} '{expression}' is no regex: {error}") from None

    @classmethod
    def parse(cls, arguments: str) -> Self:
        try:
            words = shlex.split(arguments)
        except ValueError:
            raise MirtoolError(f"a quote is not closed in 'UTC_ARGS:{arguments}'") from None
        filters, others = [], []
        rest = iter(words)
        for word in rest:
            option, equals, value = word.partition("=")
            if option in FILTER_OPTIONS:
                filters.append((option, value if equals else next(rest, "")))
            elif word not in (_FIXED_STACK, _FORWARD_REFERENCES):
                others.append(word)
        return cls(_FIXED_STACK in words, _FORWARD_REFERENCES in words, (*filters,), (*others,))

    def __or__(self, other: Self) -> Self:
        return replace(
            self,
            fixed_stack=self.fixed_stack or other.fixed_stack,
            forward_references=self.forward_references or other.forward_references,
            filters=tuple(dict.fromkeys((*self.filters, *other.filters))),
            others=(*self.others, *other.others),
        )

    def words(self) -> Iterator[str]:
        """The options in the order and spelling of LLVM's script."""
        if self.forward_references:
            yield _FORWARD_REFERENCES
        if self.fixed_stack:
            yield _FIXED_STACK
        for option, expression in self.filters:
            quoted = f'"{expression}"'
            is_safe = '"' not in expression and not re.search(r"\\\\|\\$", expression)
            yield from (option, quoted if is_safe else shlex.quote(expression))
        yield from map(shlex.quote, self.others)

    @property
    def without_effect(self) -> list[str]:
        """The options that mean something only to LLVM's other scripts."""
        options = (word.partition("=")[0] for word in self.others if word.startswith("--"))
        return [option for option in options if option not in _HARMLESS]

    def chosen(self, lines: Sequence[str]) -> Iterator[int]:
        """The indices of the lines that the filters leave. The labels of blocks always stay."""
        deciding = [each for each in self.filters if each[0] != "--filter-out-after"]
        ending = [expression for option, expression in self.filters if option.endswith("after")]
        by_default = all(option != "--filter" for option, _ in deciding)
        for index, line in enumerate(lines):
            verdicts = (option == "--filter" for option, each in deciding if re.search(each, line))
            if line.startswith("  bb.") or next(verdicts, by_default):
                yield index
            if any(re.search(expression, line) for expression in ending):
                return
