"""Parse one memory operand."""

from typing import Any, cast, get_args

from mirtool import model
from mirtool.model.memory import MEMORY_METADATA, Area, MemoryFlag, Ordering
from mirtool.model.names import unquote
from mirtool.syntax import parse_values as values
from mirtool.syntax.tokens import Cursor, is_decimal, is_word

_FLAGS: tuple[MemoryFlag, ...] = get_args(MemoryFlag)
_ORDERINGS: tuple[Ordering, ...] = get_args(Ordering)
_AREAS: tuple[Area, ...] = get_args(Area)


def preposition(load: bool, store: bool) -> str:
    """The word before a memory operand's pointer."""
    return "on" if load and store else "from" if load else "into"


def parse_memory_operand(cursor: Cursor) -> model.MemoryOperand:
    """`(volatile load (s32) from %ir.p + 4, align 2)`."""
    cursor.expect("(", "to open a memory operand")
    fields: dict[str, Any] = {}
    fields["flags"], fields["target_flags"] = _parse_flags(cursor)
    load, store = cursor.accept("load"), cursor.accept("store")
    if not (load or store):
        raise cursor.expected("'load' or 'store'", ("load", "store", *_FLAGS))
    if cursor.accept("syncscope"):
        cursor.expect("(")
        fields["sync_scope"] = values.parse_string(cursor, "the scope's name")
        cursor.expect(")")
    for field in ("ordering", "failure_ordering"):
        if cursor.token in _ORDERINGS:
            fields[field] = cursor.take()
    fields["size"] = _parse_size(cursor)
    if is_word(cursor.token):
        cursor.expect(preposition(load, store))
        fields["pointer"] = _parse_pointer(cursor)
        fields["offset"] = values.parse_offset(cursor)
    while cursor.accept(","):
        _parse_option(cursor, fields)
    cursor.expect(")", "to close the memory operand")
    return model.MemoryOperand(load=load, store=store, **fields)


def _parse_flags(cursor: Cursor) -> tuple[tuple[MemoryFlag, ...], tuple[str, ...]]:
    written: dict[str, None] = {}
    while cursor.token in _FLAGS or (cursor.token.startswith('"') and len(cursor.token) > 1):
        if cursor.token in written:
            raise cursor.mistake(f"the memory operand is marked {cursor.token} already")
        written[cursor.take()] = None
    return (
        tuple(flag for flag in _FLAGS if flag in written),
        tuple(unquote(flag) for flag in written if flag not in _FLAGS),
    )


def _parse_size(cursor: Cursor) -> model.LowLevelType | int | None:
    if cursor.accept("unknown-size"):
        return None
    if is_decimal(cursor.token):
        return cursor.integer("a size", 0, 2**64 - 1)
    if not cursor.accept("("):
        what = "a type in parentheses, 'unknown-size' or an atomic ordering"
        raise cursor.expected(what, ("unknown-size", *_ORDERINGS))
    size = values.parse_type(cursor)
    cursor.expect(")")
    return size


def _parse_pointer(cursor: Cursor) -> model.Pointer:
    token = cursor.token
    if token in _AREAS:
        return model.MemoryArea(cast(Area, cursor.take()))
    if token.startswith("%stack."):
        return model.StackRef(*values.parse_numbered(cursor, "%stack.", "a stack object"))
    if token.startswith("%fixed-stack."):
        return model.FixedStackRef(values.parse_numbered(cursor, "%fixed-stack.", "an object")[0])
    if token.startswith("@"):
        return model.GlobalRef(values.parse_global_name(cursor))
    if token.startswith("`") and len(token) > 1:
        return model.IRConstant(cursor.take()[1:-1])
    if cursor.accept("custom"):
        return model.CustomArea(values.parse_string(cursor, "the target's name for the memory"))
    if cursor.accept("call-entry"):
        if cursor.token.startswith("&"):
            return model.CallEntry(model.ExternalSymbol(unquote(cursor.take()[1:])))
        return model.CallEntry(model.GlobalRef(values.parse_global_name(cursor)))
    return model.IRValue(values.parse_ir_name(cursor, "%ir.", "a pointer, such as %ir.p"))


def _parse_option(cursor: Cursor, fields: dict[str, Any]) -> None:
    options = ("align", "basealign", "addrspace", *MEMORY_METADATA)
    option = cursor.choice("'align', 'basealign', 'addrspace' or metadata such as !tbaa", options)
    if option == "align":
        fields["align"] = values.parse_alignment(cursor)
        fields.pop("base_align", None)  # In llc both set the same number, and the last one wins.
    elif option == "basealign":
        fields["base_align"] = values.parse_alignment(cursor)
    elif option == "addrspace":
        fields["addrspace"] = cursor.integer("an address space")
    else:
        fields[MEMORY_METADATA[option]] = values.parse_metadata_id(cursor)
