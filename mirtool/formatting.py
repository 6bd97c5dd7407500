"""Printing a whole module in one of the styles, and formatting a file that may be a lit test."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import Literal, get_args

from mirtool import syntax
from mirtool.diagnostics import Diagnostic, MirtoolError, Severity
from mirtool.lit import Script, read_check_lines, read_script
from mirtool.lit.line_edits import Updated
from mirtool.model import Module
from mirtool.selection import TargetOptions, select_target

Style = Literal["preserve", "canonical", "simple"]

_COUNTS_LINES = re.compile(r"\[\[[^\[\]]*@LINE|\.mir(?:\}\})?:\d+:")
_READERS_OF_MIR = ("llc", "llvm-reduce", "llvm-ir2vec", "FileCheck")
"""The programs whose output does not depend on how `%s` is laid out, as long as they succeed."""


def dumps(module: Module, style: Style = "preserve", options: TargetOptions | None = None) -> str:
    """A module's text.

    `preserve` keeps the bytes of all that was not edited. `canonical` prints as llc does, with the
    comments. `simple` also leaves out what llc would infer, for the target that `options` select.
    """
    if style not in get_args(Style):
        raise MirtoolError(f"there is no style '{style}'; choose from {', '.join(get_args(Style))}")
    if style == "simple":
        return syntax.dumps(_simplified(module, options), "canonical")
    return syntax.dumps(module, style)


def _simplified(module: Module, options: TargetOptions | None = None) -> Module:
    """A copy of the module without what llc would infer."""
    from mirtool.edit import drop_inferred

    selection = select_target(module, options)
    copy = module.model_copy(deep=True)
    for function in copy.functions:
        drop_inferred(function, selection.subtarget(function))
    return copy


def reformat(module: Module) -> str:
    """The canonical text, with the source's line ends. It raises unless that reads back equal."""
    text = syntax.dumps(module, "canonical")
    again, mistakes = syntax.parse(text)
    again.layout = module.layout  # An edit may have removed the last line that showed it.
    if mistakes or again != module:
        reason = mistakes[0].message if mistakes else "it differs; 'mirtool roundtrip' shows where"
        raise MirtoolError(f"left as it is, since the new text would not read back: {reason}")
    source = module.source
    return source.mark + text.replace("\n", source.newline) if source else text


def format_file(
    module: Module, simplify: bool = False, options: TargetOptions | None = None
) -> Updated:
    """The text that `mirtool fmt` writes. A test that formatting could break stays as it is."""
    old = module.source.text if module.source else ""
    new = reformat(_simplified(module, options) if simplify else module)
    if new != old and (obstacle := next(_obstacles(read_script(old), read_script(new)), None)):
        line, reason = obstacle
        message = f"the file is left as it is, since {reason}"
        return Updated(old, (Diagnostic(Severity.NOTE, "not-formatted", message, line),))
    return Updated(new)


def require_no_new_directive(old: str, new: str) -> None:
    """Raise `MirtoolError` if lit would run something in the new text that the old one lacks."""
    known = {directive for _, directive in _lit_directives(read_script(old))}
    for _, directive in _lit_directives(read_script(new)):
        if directive not in known:
            raise MirtoolError(f"left as it is, since lit would find '{directive}' in the new text")


def _obstacles(old: Script, new: Script) -> Iterator[tuple[int, str]]:
    """The line and the reason for each way in which formatting could break a test."""
    yield from _changes(_lit_directives(old), _lit_directives(new), "what lit reads")
    for run_line in old.run_lines:
        if run_line.obstacle or "%(line" in old.text:
            yield run_line.line, "this RUN line may depend on its layout"
        for command in run_line.commands:
            if command.tool == "llc" and command.expects_failure and not command.expects_crash:
                yield run_line.line, "it tests llc's error messages, which can quote its text"
            reads_test = "%s" in (*command.arguments, command.standard_input)
            if reads_test and command.tool not in (*_READERS_OF_MIR, "cat"):
                yield run_line.line, f"{command.tool} reads its text"
    for check in read_check_lines(old.text, old.check_prefixes):
        if _COUNTS_LINES.search(check.pattern):
            yield check.line, "this check counts lines"
    yield from _changes(_checks(old), _checks(new), "the text or the order of its checks")


def _lit_directives(script: Script) -> list[tuple[int, str]]:
    return [(each.line, f"{each.keyword} {each.value.text}") for each in script.directives]


def _checks(script: Script) -> list[tuple[int, str]]:
    checks = read_check_lines(script.text, script.check_prefixes)
    return [(each.line, f"{each.prefix}-{each.suffix}: {each.pattern}") for each in checks]


def _changes(
    old: list[tuple[int, str]], new: list[tuple[int, str]], subject: str
) -> Iterator[tuple[int, str]]:
    for (line, before), (_, after) in zip_longest(old, new, fillvalue=(0, "")):
        if before != after:
            yield line, f"formatting would change {subject}"
