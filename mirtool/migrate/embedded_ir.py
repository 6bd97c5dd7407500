"""Translating a test's embedded IR. The verifier reports any form that has no translation."""

import re
from bisect import bisect_right
from itertools import accumulate

from mirtool.ir import IRIndex
from mirtool.ir.forms import FORMS
from mirtool.ir.tokens import Span
from mirtool.ir.translations import replacements
from mirtool.migrate.migration import Migration

_TYPE_SUFFIX = re.compile(r"(?:[piafb]|v|nxv|bf)\d|s_|sl_|f_|t[a-z]+[._]|isVoid|Metadata|x86|ppcf")


def translate_ir(test: Migration) -> None:
    """Rewrite the forms that the goal does not read."""
    if not test.ir:
        return
    index = _index(test)
    for name in FORMS:
        pieces = [] if test.goal.dialect.has(name) else replacements(index, name, test.target_name)
        if pieces:
            _apply(test, pieces)
            index = _index(test)
    _rename_false_intrinsics(test, index)


def _index(test: Migration) -> IRIndex:
    return IRIndex("\n".join(test.edits[number] for number in test.ir))


def _apply(test: Migration, pieces: list[Span]) -> None:
    """Make replacements that do not overlap. One that spans lines leaves the later ones blank."""
    starts = list(accumulate((len(test.edits[number]) + 1 for number in test.ir), initial=0))
    for text, start, end in sorted(pieces, key=lambda piece: piece.start, reverse=True):
        first, last = (bisect_right(starts, offset) - 1 for offset in (start, end))
        for at in range(first + 1, last + 1):
            line = test.edits[test.ir[at]]
            test.splice(test.ir[at], len(line) - len(line.lstrip()), end - starts[at], "")
        test.splice(test.ir[first], start - starts[first], end - starts[first], text)


def _rename_false_intrinsics(test: Migration, index: IRIndex) -> None:
    """Take `llvm.` off the name of a function that the goal would mistake for an intrinsic.

    `@llvm.foo.bar` is an ordinary function until LLVM gets an overloaded intrinsic `llvm.foo`. From
    then on llc demands that intrinsic's type of it.
    """
    for name, entity in index.globals.items():
        if isinstance(name, str) and entity.is_function and _is_false_intrinsic(test, name):
            prefix = re.compile(rf"(?<!intrinsic\()@(?={re.escape(name)}(?![-\w$.]))llvm\.")
            for number in (*test.ir, *test.code, *test.checks):
                test.edits[number] = prefix.sub("@", test.edits[number])
            line = test.ir[entity.first_line]
            test.edits[line] = test.edits[line].replace(" immarg", "")
            message = f"{test.goal} would take @{name} for an intrinsic, so it has lost its 'llvm.'"
            test.warn("derived-change", line, message)


def _is_false_intrinsic(test: Migration, name: str) -> bool:
    old, new = test.source.tables, test.goal.tables
    intrinsic = new.find_intrinsic(name) if new and name.startswith("llvm.") else None
    if intrinsic is None or intrinsic.name == name:
        return False
    if old and not old.find_intrinsic(name):
        return True
    is_checked = old is None or not test.goal.dialect.has("ir-unused-intrinsics-of-any-type")
    return is_checked and not _TYPE_SUFFIX.match(name, len(intrinsic.name) + 1)
