"""Translating the embedded IR, where that is mechanical.

llc upgrades most old IR as it reads it, so few forms need help on the way up. A form that has no
translation here is left to the verifier, which reports it.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate

from mirtool.ir import EntityKind, IRIndex, floats
from mirtool.ir.forms import FORMS, WORK_GROUP_ATTRIBUTE, find_form, work_group_size
from mirtool.ir.tokens import Span, group_end, split_at_commas
from mirtool.migrate.migration import Migration

Translation = Callable[[IRIndex, Span], Iterable[Span]]
"""It gives each piece of text to replace, with what takes its place as the token."""

_ACCESS = {"none": "readnone", "read": "readonly", "write": "writeonly", "readwrite": ""}
_ONLY = {
    frozenset(("argmem",)): "argmemonly",
    frozenset(("inaccessiblemem",)): "inaccessiblememonly",
    frozenset(("argmem", "inaccessiblemem")): "inaccessiblemem_or_argmemonly",
}
_DENORMAL_MODES = {"preservesign": "preserve-sign", "positivezero": "positive-zero"}
_TYPE_SUFFIX = re.compile(r"(?:[piafb]|v|nxv|bf)\d|s_|sl_|f_|t[a-z]+[._]|isVoid|Metadata|x86|ppcf")
_MOST_LANES = 1024


def translate_ir(test: Migration) -> None:
    """Rewrite the forms that the goal does not read."""
    if not test.ir:
        return
    index = _index(test)
    for name in FORMS:
        translate = _translation(name)
        if translate and not test.goal.dialect.has(name):
            forms = find_form(index, name, test.target_name)
            if pieces := [piece for form in forms for piece in translate(index, form)]:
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


def _dropped(index: IRIndex, form: Span) -> Iterator[Span]:
    """An attribute or a flag only promises something, so the IR is as valid without it."""
    has_space = index.code[form.start - 1] == " " and index.code[form.start].isalpha()
    yield Span("", form.start - has_space, form.end)


def _replaced(text: str) -> Translation:
    return lambda index, form: [form._replace(token=text)]


def _captures(index: IRIndex, form: Span) -> Iterable[Span]:
    if form.token.replace(" ", "") == "captures(none)":
        return [form._replace(token="nocapture")]
    return _dropped(index, form)


def _memory(index: IRIndex, form: Span) -> Iterable[Span]:
    effects = re.findall(r"(?:(\w+):\s*)?(none|readwrite|read|write)\b", form.token)
    touched = {place: access for place, access in effects if access != "none"}
    kinds = set(touched.values()) or {"none"}
    words = [_ONLY.get(frozenset(touched), ""), _ACCESS[kinds.pop()] if len(kinds) == 1 else ""]
    text = " ".join(filter(None, words))
    return [form._replace(token=text)] if text else _dropped(index, form)


def _denormal_modes(index: IRIndex, form: Span) -> Iterator[Span]:
    attributes = []
    for is_float, output, given in re.findall(r"[(,]\s*(float:\s*)?(\w+)(?:\|(\w+))?", form.token):
        modes = ",".join(_DENORMAL_MODES.get(mode, mode) for mode in (output, given or output))
        attributes.append(f'"denormal-fp-math{"-f32" * bool(is_float)}"="{modes}"')
    yield form._replace(token=" ".join(attributes))


def _splat(index: IRIndex, form: Span) -> Iterator[Span]:
    start = max(index.code.rfind("\n", 0, form.start), form.start - 500, 0)
    lanes = re.findall(r"<(vscale x )?(\d{1,9}) x", index.code[start : form.start])
    if lanes and not lanes[-1][0] and int(lanes[-1][1]) <= _MOST_LANES:
        element = form.token.partition("(")[2][:-1]
        yield form._replace(token=f"<{', '.join([element] * int(lanes[-1][1]))}>")


def _debug_record(index: IRIndex, form: Span) -> Iterator[Span]:
    """A record becomes a call of its intrinsic, and its last operand the call's location."""
    end = group_end(index.code, form.end)
    inside = " ".join(index.code[form.end + 1 : end - 1].split())
    *operands, location = (item.token.strip() for item in split_at_commas(inside))
    arguments = ", ".join(f"metadata {each}" for each in operands)
    name = form.token.removeprefix("#dbg_")
    yield Span(f"call void @llvm.dbg.{name}({arguments}), !dbg {location}", form.start, end)


def _is_declaration(index: IRIndex, form: Span) -> bool:
    entity = index.entity_at(form.start)
    return entity is not None and entity.kind is EntityKind.DECLARATION


def _lifetime_size(index: IRIndex, form: Span) -> Iterator[Span]:
    size = "i64 immarg" if _is_declaration(index, form) else "i64 -1"
    yield Span(f"{size}, ", form.start, form.start)


def _alignment_operand(index: IRIndex, form: Span) -> Iterator[Span]:
    """The alignment was an operand after the pointer, before it became the pointer's attribute."""
    start = form.end + 1
    operands = split_at_commas(index.code[start : group_end(index.code, form.end) - 1])
    pointer = operands[form.token.startswith(("@llvm.masked.store", "@llvm.masked.scatter"))]
    alignment = re.search(r"\balign (\d+)", pointer.token)
    value = "immarg" if _is_declaration(index, form) else alignment[1] if alignment else "1"
    yield Span(f", i32 {value}", start + pointer.end, start + pointer.end)


def _float(index: IRIndex, form: Span) -> Iterator[Span]:
    if text := floats.in_hexadecimal(floats.type_before(index.code, form.start), form.token):
        yield form._replace(token=text)


def _subprogram_type(index: IRIndex, form: Span) -> Iterator[Span]:
    end = group_end(index.code, form.end) - 1
    fields, empty = index.code[form.end + 1 : end], "type: !DISubroutineType(types: null)"
    if null := re.search(r"\btype:\s*null\b", fields):
        yield Span(empty, form.end + 1 + null.start(), form.end + 1 + null.end())
    else:
        yield Span(f", {empty}" if fields.strip() else empty, end, end)


def _signed_features(index: IRIndex, form: Span) -> Iterator[Span]:
    """LLVM skipped an empty feature, and ignored one without a sign."""
    kept = (each for each in form.token[1:-1].split(",") if each[:1] in ("+", "-"))
    yield form._replace(token=f'"{",".join(kept)}"')


def _flat_work_group_size(index: IRIndex, form: Span) -> Iterator[Span]:
    """The attribute goes right after the arguments, where a function's own one would be."""
    entity = index.entity_at(form.start)
    assert entity is not None
    function = index.function_of(entity)
    parts, size = function.outline, work_group_size(index, int(form.token.rpartition("!")[2]))
    if WORK_GROUP_ATTRIBUTE not in function.attributes:
        before = re.compile(r"(?:\s*(?:\w*unnamed_addr|addrspace\(\d+\)))*")
        found = before.match(function.text, parts.arguments_end)
        place = entity.start + (found.end() if found else parts.arguments_end)
        yield Span(f' "{WORK_GROUP_ATTRIBUTE}"="{size}"', place, place)


_TRANSLATIONS: dict[str, Translation] = {
    "the attribute 'captures'": _captures,
    "the attribute 'memory'": _memory,
    "the attribute 'denormal_fpenv'": _denormal_modes,
    "the type 'x86_mmx'": _replaced("<1 x i64>"),
    "the instruction 'ptrtoaddr'": _replaced("ptrtoint"),
    "a 'splat' constant": _splat,
    "a debug record": _debug_record,
    "a lifetime marker without a size": _lifetime_size,
    "a masked access without an alignment operand": _alignment_operand,
    "an IR float written as bits or as a word": _float,
    "an IR float that its type cannot hold": _float,
    "a DISubprogram without a type": _subprogram_type,
    "a target feature without a sign": _signed_features,
    "a required work-group size without a flat one": _flat_work_group_size,
}
_DROPPED = ("attribute", "flag", "field", "location", "uwtable", "!dbg")
"""A form is simply left out if its name has one of these words."""


def _translation(name: str) -> Translation | None:
    return _TRANSLATIONS.get(name) or (_dropped if any(word in name for word in _DROPPED) else None)


def _rename_false_intrinsics(test: Migration, index: IRIndex) -> None:
    """`@llvm.foo.bar` is an ordinary function until LLVM gets an overloaded `llvm.foo`.

    llc then holds it to that intrinsic's type. Without `llvm.` it stays what it was.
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
