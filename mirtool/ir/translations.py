"""How to write the forms in `mirtool.ir.forms` for an LLVM that does not read them.

llc upgrades most old IR as it reads it, so most of these go from a newer LLVM to an older one.
"""

import re
from collections.abc import Callable, Iterable, Iterator

from mirtool.ir import floats
from mirtool.ir.forms import WORK_GROUP_ATTRIBUTE, find_form, work_group_size
from mirtool.ir.index import EntityKind, IRIndex
from mirtool.ir.tokens import Span, group_end, split_at_commas

Translation = Callable[[IRIndex, Span], Iterable[Span]]
"""It gives the spans of text to replace. The `token` of each is the new text."""

_ACCESS = {"none": "readnone", "read": "readonly", "write": "writeonly", "readwrite": ""}
_ONLY = {
    frozenset(("argmem",)): "argmemonly",
    frozenset(("inaccessiblemem",)): "inaccessiblememonly",
    frozenset(("argmem", "inaccessiblemem")): "inaccessiblemem_or_argmemonly",
}
_DENORMAL_MODES = {"preservesign": "preserve-sign", "positivezero": "positive-zero"}
_MOST_LANES = 1024


def _dropped(index: IRIndex, form: Span) -> Iterator[Span]:
    """Leave an attribute or a flag out. It only informs the optimizer, so the IR stays valid."""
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
    """Older LLVM takes the alignment as an operand after the pointer, not as its attribute."""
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
    """Drop the target features that are empty or have no sign, which older LLVM ignored."""
    kept = (each for each in form.token[1:-1].split(",") if each[:1] in ("+", "-"))
    yield form._replace(token=f'"{",".join(kept)}"')


def _flat_work_group_size(index: IRIndex, form: Span) -> Iterator[Span]:
    """Add the attribute that `!reqd_work_group_size` now needs, right after the arguments."""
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


def replacements(index: IRIndex, name: str, target: str | None) -> list[Span]:
    """The edits that rid the IR of one of `FORMS`. There are none if it has no translation."""
    is_dropped = any(word in name for word in _DROPPED)
    translate = _TRANSLATIONS.get(name, _dropped if is_dropped else None)
    if translate is None:
        return []
    return [piece for form in find_form(index, name, target) for piece in translate(index, form)]
