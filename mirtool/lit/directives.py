"""lit's directives, and the command lines that they make once `DEFINE` and `%if` are expanded."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mirtool.lazy import regex
from mirtool.lit.commands import Command, Pipeline, read_pipelines
from mirtool.lit.words import LitWord

KEYWORDS = ("RUN:", "DEFINE:", "REDEFINE:", "XFAIL:", "REQUIRES:", "UNSUPPORTED:", "END.")
MAX_LENGTH = 100_000
"""The most characters to which a RUN line may expand."""
MAX_CONDITIONS = 4
"""The most `%if` conditions of one RUN line. Each one doubles its variants."""

_DEFINITION = regex(r"(%\{[\w:-]+\})\s*=")
_LINE_NUMBER = regex(r"%\(line(?: *([-+]) *(\d{1,9}))?\)")
_IF = regex(r"%if\s([^%]*)%\{")
_BRACE = regex(r"%\{|%\}")
_ELSE = regex(r"\s*%else\s*%\{")
_NAMED_SUBSTITUTION = regex(r"%\{[\w:/@-]+\}")


class Directive(NamedTuple):
    """One of lit's keywords and the text after it, with its continuations joined."""

    keyword: str
    line: int
    value: LitWord


class RunLine(NamedTuple):
    """A RUN line as lit would run it. One with `%if` gives a `RunLine` for each branch."""

    line: int
    text: str
    pipelines: tuple[Pipeline, ...]
    conditions: tuple[str, ...] = ()
    """The `%if` conditions under which lit takes this branch."""
    obstacle: str | None = None
    """Why the line could not be expanded, in which case it has no pipelines."""

    @property
    def commands(self) -> list[Command]:
        """The commands of all its pipelines."""
        return [command for pipeline in self.pipelines for command in pipeline]


def read_directives(text: str) -> Iterator[Directive]:
    """The directives of a test, up to `END.`. Like lit, this finds them anywhere on a line."""
    # Most tests have only RUN, and a search for one literal is many times faster.
    present = "|".join(re.escape(keyword) for keyword in KEYWORDS if keyword in text)
    line, counted = 1, 0
    unfinished: dict[str, tuple[int, list[LitWord]]] = {}
    for found in re.finditer(f"({present})(.*)", text) if present else ():
        keyword = found[1]
        line += text.count("\n", counted, found.start())
        counted = found.start()
        value = LitWord.at(found[2], line, found.start(2) - text.rfind("\n", 0, counted)).strip()
        if keyword == "END.":
            if not value.text:
                break
            continue
        first_line, parts = unfinished.pop(keyword, (line, []))
        value = _with_line_numbers(value, line)
        if value.text.endswith("\\"):
            parts += value[:-1].strip(), value[-1:].respelled(" ")
            unfinished[keyword] = first_line, parts
        else:
            yield Directive(keyword, first_line, LitWord.join((*parts, value)) if parts else value)
    for keyword, (first_line, parts) in unfinished.items():
        yield Directive(keyword, first_line, LitWord.join(parts).strip())


def _with_line_numbers(value: LitWord, line: int) -> LitWord:
    parts, done = [], 0
    for found in _LINE_NUMBER.finditer(value.text):
        offset = int(found[1] + found[2]) if found[1] else 0
        number = value[slice(*found.span())].respelled(str(line + offset))
        parts += [value[done : found.start()], number]
        done = found.end()
    return LitWord.join((*parts, value[done:])) if parts else value


def expand_run_lines(directives: list[Directive]) -> Iterator[RunLine]:
    """The RUN lines among a test's directives, each under the definitions that precede it."""
    definitions: dict[str, LitWord] = {}
    for directive in directives:
        if directive.keyword == "RUN:":
            try:
                yield from list(_variants(directive, definitions))
            except _TooLargeError as error:
                yield RunLine(directive.line, directive.value.text, (), obstacle=str(error))
        elif "DEFINE" in directive.keyword and (found := _DEFINITION.match(directive.value.text)):
            definitions[found[1]] = directive.value[found.end() :].strip()


class _TooLargeError(Exception):
    """A RUN line is past one of the limits."""


def _variants(run: Directive, definitions: dict[str, LitWord]) -> Iterator[RunLine]:
    text = run.value
    _check_length(len(text.text))
    for name, value in reversed(definitions.items()):  # A definition may use earlier ones.
        if uses := text.text.count(name):
            _check_length(len(text.text) + uses * len(value.text))
            text = text.replace(name, value)
        if "%{" not in text.text:
            break
    if len(_IF.findall(text.text)) > MAX_CONDITIONS:
        raise _TooLargeError(f"it has more than {MAX_CONDITIONS} %if conditions")
    for branch, conditions in _branches(text, ()):
        yield RunLine(run.line, branch.text.strip(), read_pipelines(branch), conditions)


def _check_length(length: int) -> None:
    if length > MAX_LENGTH:
        raise _TooLargeError(f"it expands to more than {MAX_LENGTH:,} characters")


def _branches(
    line: LitWord, conditions: tuple[str, ...]
) -> Iterator[tuple[LitWord, tuple[str, ...]]]:
    """The line as expanded under each outcome of its `%if` conditions, the true ones first."""
    found = _IF.search(line.text)
    if not found:
        yield line, conditions
        return
    then, end = _braced(line, found.end())
    otherwise = LitWord("")
    if has_else := _ELSE.match(line.text, end):
        otherwise, end = _braced(line, has_else.end())
    condition = found[1].strip()
    for branch, asked in ((then, condition), (otherwise, f"!({condition})")):
        chosen = LitWord.join((line[: found.start()], branch, line[end:]))
        yield from _branches(chosen, (*conditions, asked))


def _braced(line: LitWord, start: int) -> tuple[LitWord, int]:
    """The text from `start` to the matching `%}`, and the offset after that."""
    depth = 1
    for brace in _BRACE.finditer(line.text, start):
        if not _NAMED_SUBSTITUTION.match(line.text, brace.start()):
            depth += 1 if brace[0] == "%{" else -1
        if depth == 0:
            return line[start : brace.start()], brace.end()
    return line[start:], len(line.text)
