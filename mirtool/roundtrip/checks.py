"""Take a module through JSON, the canonical printer, the parser and the verifier."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import zip_longest

from pydantic import ValidationError

from mirtool.diagnostics import Diagnostic, unified_diff
from mirtool.llvm import Llc
from mirtool.llvm.printout import without_addresses
from mirtool.model import Function, Module
from mirtool.model.compare import differences
from mirtool.roundtrip.results import Check, Mismatch, RoundTrip
from mirtool.roundtrip.tokens import compare_tokens
from mirtool.selection import TargetOptions, select_target
from mirtool.syntax import dumps, format_function, parse
from mirtool.syntax.documents import split_documents
from mirtool.syntax.print_module import join_lines
from mirtool.verifier import verify

_REPAIRED_BY_PRINTING = ("missing-document-start",)
_LINE_NUMBER = re.compile(r"\bline \d+")
_METADATA_NODES = re.compile(r"(?<=\nmachineMetadataNodes:\n)(?:  - .*\n)+")
_OUTLINE = ("comments", "ir", "functions", "end_comments")
_KEY = re.compile(r"(\w[-\w]*):")


def check_module(
    module: Module, options: TargetOptions | None = None, llc: Llc | None = None
) -> RoundTrip:
    """Compare a module with what comes back. With `llc`, it must read both texts alike too.

    Each function has at most one mismatch, that of the earliest step: the rest follow from it.
    """
    result = RoundTrip(verify(module, options))
    first: dict[str | None, Mismatch] = {}
    for mismatch in _mismatches(module, options, llc, result):
        first.setdefault(mismatch.function, mismatch)
    result.mismatches = sorted(first.values(), key=lambda mismatch: mismatch.line)
    return result


def check_function(
    function: Function,
    module: Module | None = None,
    options: TargetOptions | None = None,
    llc: Llc | None = None,
) -> RoundTrip:
    """`check_module` for one function, with the IR and the RUN lines of `module`."""
    alone = (module or Module.model_construct()).model_copy(update={"functions": [function]})
    return check_module(alone, options, llc)


def _mismatches(
    module: Module, options: TargetOptions | None, llc: Llc | None, result: RoundTrip
) -> Iterator[Mismatch]:
    try:
        stored = Module.model_validate_json(module.model_dump_json(warnings=False))
    except ValidationError as error:
        yield _refused_by_json(module, error)
        return
    yield from _compare_models(Check.JSON, module, stored)
    text = dumps(stored, "canonical")
    again, mistakes = parse(text, module.source.path if module.source else None)
    if mistakes:
        yield from _unreadable(text, mistakes)
        return
    yield from _compare_models(Check.MODEL, module, again)
    yield from _compare_texts(Check.TEXT, text, dumps(again, "canonical"))
    yield from _compare_diagnostics(result.diagnostics, verify(again, options))
    original = dumps(module, "preserve")
    if original != text:
        yield from compare_tokens(original, text)
        if llc:
            flags = select_target(module, options).llc_flags
            yield from _ask_llc(llc.with_flags(flags), original, text, result.notes)


def _refused_by_json(module: Module, error: ValidationError) -> Mismatch:
    problem = error.errors()[0]
    match problem["loc"]:
        case ("functions", int(index), *steps):
            function: str | None = module.functions[index].name
        case steps:
            function = None
    return Mismatch(Check.JSON, function, ".".join(map(str, steps)), f"{problem['msg']}\n")


def _unreadable(text: str, mistakes: list[Diagnostic]) -> Iterator[Mismatch]:
    lines = text.split("\n")
    for mistake in mistakes:
        shown = "".join(lines[mistake.line - 1 : mistake.line])
        key = _key_above(lines, mistake.line - 1)
        yield Mismatch(Check.PARSE, mistake.function, key, f"+{shown}\n{mistake.message}\n")


def _key_above(lines: list[str], index: int) -> str:
    """The function's key under which a line stands."""
    keys = (_KEY.match(line) for line in reversed(lines[: index + 1]))
    return next((key[1] for key in keys if key), "the text")


def _compare_models(check: Check, before: Module, after: Module) -> Iterator[Mismatch]:
    for ours, theirs in zip(before.functions, after.functions, strict=False):
        if found := next(differences(ours, theirs, line=ours.line_of("name")), None):
            diff = _diff(format_function(ours), format_function(theirs))
            diff = diff or _diff(f"{found.ours!r}\n", f"{found.theirs!r}\n")
            yield Mismatch(check, ours.name, found.path, diff, found.line)
    for name, left, right in zip(_OUTLINE, _outline(before), _outline(after), strict=True):
        if left != right:
            yield Mismatch(check, None, name, _diff(f"{left}\n", f"{right}\n"))


def _outline(module: Module) -> tuple[object, ...]:
    """The parts of a module that are outside its functions, and the functions' names."""
    names = "\n".join(function.name for function in module.functions)
    return "\n".join(module.comments), module.ir, names, "\n".join(module.end_comments)


def _compare_texts(check: Check, before: str, after: str) -> Iterator[Mismatch]:
    """Compare two texts in llc's layout, document by document."""
    if before == after:
        return
    for ours, theirs in zip_longest(_documents(before), _documents(after), fillvalue=""):
        if ours != theirs:
            lines = ours.split("\n")
            pairs = enumerate(zip_longest(lines, theirs.split("\n")))
            index = next(index for index, (left, right) in pairs if left != right)
            functions = parse(ours.partition("\nbody:")[0])[0].functions
            name = functions[0].name if functions else None
            yield Mismatch(check, name, _key_above(lines, index), _diff(ours, theirs))


def _documents(text: str) -> list[str]:
    documents = split_documents(text.split("\n"))
    return [join_lines(each.lines) for each in documents if any(each.lines)]


def _compare_diagnostics(before: list[Diagnostic], after: list[Diagnostic]) -> Iterator[Mismatch]:
    ours, theirs = _placeless(before), _placeless(after)
    for sign, only in (("-", ours - theirs), ("+", theirs - ours)):
        for function, code, text in only:
            yield Mismatch(Check.DIAGNOSTICS, function, code, f"{sign}{text}\n")


def _placeless(diagnostics: Iterable[Diagnostic]) -> Counter[tuple[str | None, str, str]]:
    return Counter(
        (each.function, each.code, f"{each.severity}: {_LINE_NUMBER.sub('line', each.message)}")
        for each in diagnostics
        if each.code not in _REPAIRED_BY_PRINTING
    )


def _ask_llc(llc: Llc, original: str, text: str, notes: list[str]) -> Iterator[Mismatch]:
    before, after = llc.reprint(original), llc.reprint(text)
    if before.ok and after.ok:
        yield from _compare_texts(Check.LLC, _repeatable(before.output), _repeatable(after.output))
    elif before.signature == after.signature:
        notes.append(
            f"llc refuses both texts alike, so it compared nothing: {before.complaints[0]}"
        )
    else:
        ours, theirs = (f"{next(iter(each.complaints), 'accepted')}\n" for each in (before, after))
        function = (before.complaints or after.complaints)[0].function
        yield Mismatch(Check.LLC, function, "the text", _diff(ours, theirs))


def _repeatable(output: str) -> str:
    """llc's output without what varies between runs: metadata addresses, and their order."""
    output = without_addresses(output)
    return _METADATA_NODES.sub(lambda nodes: "".join(sorted(nodes[0].splitlines(True))), output)


def _diff(before: str, after: str) -> str:
    return unified_diff(before, after, "before", "after")
