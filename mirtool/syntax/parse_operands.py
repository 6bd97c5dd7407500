"""Parse one machine operand."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from mirtool import model
from mirtool.lazy import regex
from mirtool.model import NO_REGISTER, Operand, Register
from mirtool.model.body import ATTACHMENTS, INSTRUCTION_FLAGS
from mirtool.model.names import unquote
from mirtool.syntax import keywords
from mirtool.syntax import parse_values as values
from mirtool.syntax.tokens import Cursor, is_decimal, is_word

_FLAG_FIELDS = {
    "def": ("is_def",),
    "implicit": ("implicit",),
    "implicit-def": ("implicit", "is_def"),
    **{keyword: (field,) for keyword, field in keywords.REGISTER_FLAGS.items()},
}
_NOT_MASKS = (*keywords.INTEGER_PREDICATES, *keywords.FLOAT_PREDICATES, *INSTRUCTION_FLAGS)
_INTEGER_TYPE = regex(r"i[0-9]{1,7}")
_FLOAT = regex(r"-?[0-9]+\..*|0[xX].+|f0x.+|[-+]?(inf|[qs]?nan(\(.+\))?)")


def starts_register(token: str) -> bool:
    """Whether a register operand, or its flags, can start with the token."""
    return token in _FLAG_FIELDS or _is_register(token)


def _is_register(token: str) -> bool:
    if token.startswith("%"):
        return len(token) > 1 and "." not in token
    return token.startswith("$") or token == "_"


def parse_operand(cursor: Cursor, in_asm: bool = False) -> Operand:
    """An operand after the opcode. In inline assembly, words mean other things."""
    if starts_register(cursor.token):
        return parse_register(cursor)
    flags: tuple[str, ...] = ()
    if cursor.accept("target-flags"):
        flags = values.parse_arguments(cursor, lambda cursor: cursor.word("a target flag"))
        if starts_register(cursor.token):
            raise cursor.mistake("a register operand cannot have target flags")
    operand = _parser_for(cursor, in_asm)(cursor)
    assert not isinstance(operand, Register)
    comment = cursor.notes.pop(cursor.index, None)
    if flags or comment is not None:
        return replace(operand, target_flags=flags, comment=comment)
    return operand


def parse_register(cursor: Cursor, is_def: bool = False) -> Register:
    """A register with its flags, subregister, class, tie and type."""
    fields: dict[str, Any] = {"is_def": True} if is_def else {}
    while added := _FLAG_FIELDS.get(cursor.token):
        if all(field in fields for field in added):
            raise cursor.mistake(f"the register is marked '{cursor.token}' already")
        fields.update(dict.fromkeys(added, True))
        cursor.take()
    name = _parse_register_name(cursor)
    if cursor.token.startswith("."):
        fields["subreg"] = cursor.take()[1:] or cursor.word("a subregister index")
    if cursor.accept(":"):
        fields["register_class"] = cursor.word("a register class, a bank or '_'")
    while "type" not in fields and cursor.accept("("):
        if "is_def" not in fields and "tied_def" not in fields and cursor.accept("tied-def"):
            fields["tied_def"] = cursor.integer("the number of the tied operand")
        else:
            fields["type"] = values.parse_type(cursor)
        cursor.expect(")")
    return Register(name, comment=cursor.notes.pop(cursor.index, None), **fields)


def _parse_register_name(cursor: Cursor) -> str:
    name = cursor.token
    if not _is_register(name):
        raise cursor.expected("a register", _FLAG_FIELDS)
    if name[0] == "%" and name[1].isdigit():
        name = f"%{cursor.slot(name[1:])}"
    cursor.take()
    return NO_REGISTER if name == "_" else name


def _parser_for(cursor: Cursor, in_asm: bool) -> Callable[[Cursor], Operand]:
    token = cursor.token
    if parser := _BY_KEYWORD.get(token):
        return parser
    if is_decimal(token):
        return _immediate
    if _INTEGER_TYPE.fullmatch(token):
        return _typed_immediate
    if is_word(token):
        return _asm_words if in_asm else _register_mask
    for prefix, parser in _BY_PREFIX:
        if token.startswith(prefix):
            return parser
    raise cursor.expected("an operand")


def _immediate(cursor: Cursor) -> Operand:
    return model.Immediate(cursor.integer("an immediate", -(2**63), 2**64 - 1))


def _typed_immediate(cursor: Cursor) -> Operand:
    bits = int(cursor.token[1:])
    if not 0 < bits <= 2**23:
        raise cursor.mistake(f"there is no integer type of {bits} bits")
    cursor.take()
    if cursor.token in ("true", "false"):
        if bits != 1:
            raise cursor.mistake(f"only an i1 can be '{cursor.token}'")
        return model.TypedImmediate(bits, cursor.take() == "true")
    if not is_decimal(cursor.token):
        raise cursor.expected("a decimal integer")
    return model.TypedImmediate(bits, int(cursor.take()))


def _float_immediate(cursor: Cursor) -> Operand:
    float_type = cursor.take()
    if not _FLOAT.fullmatch(cursor.token):
        raise cursor.expected("a floating-point literal, such as 1.0 or 0x3FF0000000000000")
    return model.FloatImmediate(float_type, cursor.take())


def _register_mask(cursor: Cursor) -> Operand:
    # A mask stands alone. A word with more after it is a misspelt keyword.
    stands_alone = cursor.following in ("", ",", "::", "{")
    if not stands_alone or cursor.token in _NOT_MASKS or "." in cursor.token:
        known = [*_BY_KEYWORD, *_FLAG_FIELDS, *ATTACHMENTS, "target-flags"]
        raise cursor.expected("an operand", known)
    return model.RegisterMask(cursor.take())


def _custom_register_mask(cursor: Cursor) -> Operand:
    cursor.take()
    cursor.expect("(")
    registers = []
    while not cursor.accept(")"):
        registers.append(values.parse_physical_register(cursor))
        if cursor.token != ")":
            cursor.expect(",", "or ')'")
    return model.CustomRegisterMask(tuple(registers))


def _live_out(cursor: Cursor) -> Operand:
    cursor.take()
    return model.LiveOut(values.parse_arguments(cursor, values.parse_physical_register))


def _argument(cursor: Cursor, parse: Callable[[Cursor], values.T]) -> values.T:
    """The one argument of `keyword(...)`."""
    cursor.take()
    cursor.expect("(")
    argument = parse(cursor)
    cursor.expect(")")
    return argument


def _target_index(cursor: Cursor) -> Operand:
    name = _argument(cursor, lambda cursor: cursor.word("the name of a target index"))
    return model.TargetIndex(name, values.parse_offset(cursor))


def _intrinsic(cursor: Cursor) -> Operand:
    return model.Intrinsic(str(_argument(cursor, values.parse_global_name)))


def _predicate(cursor: Cursor) -> Operand:
    is_float = cursor.token == "floatpred"
    names = keywords.FLOAT_PREDICATES if is_float else keywords.INTEGER_PREDICATES
    name = _argument(cursor, lambda cursor: cursor.choice(f"one of {', '.join(names)}", names))
    return model.Predicate(name, is_float)


def _block_address(cursor: Cursor) -> Operand:
    def parse_names(cursor: Cursor) -> tuple[str | int, str | int]:
        function = values.parse_global_name(cursor)
        cursor.expect(",")
        return function, values.parse_ir_block(cursor)

    return model.BlockAddress(*_argument(cursor, parse_names), values.parse_offset(cursor))


def _debug_instr_ref(cursor: Cursor) -> Operand:
    def parse_numbers(cursor: Cursor) -> tuple[int, int]:
        instruction = cursor.integer("an instruction's number")
        cursor.expect(",")
        return instruction, cursor.integer("an operand's number")

    return model.DebugInstrRef(*_argument(cursor, parse_numbers))


def _shuffle_mask(cursor: Cursor) -> Operand:
    def parse_element(cursor: Cursor) -> int | None:
        if cursor.accept("undef"):
            return None
        return cursor.integer("an element's number or 'undef'", -(2**63), 2**64 - 1)

    cursor.take()
    return model.ShuffleMask(values.parse_arguments(cursor, parse_element))


def _di_expression(cursor: Cursor) -> Operand:
    def parse_element(cursor: Cursor) -> str | int:
        if cursor.token.startswith(("DW_OP_", "DW_ATE_")):
            return cursor.take()
        return cursor.integer("a DWARF operation or an unsigned number", 0, 2**64 - 1)

    cursor.take()
    return model.DIExpression(values.parse_arguments(cursor, parse_element, optional=True))


def _cfi_directive(cursor: Cursor) -> Operand:
    directive = cursor.take()
    once, _, repeated = keywords.CFI_ARGUMENTS[directive].partition("+")
    if cursor.token.startswith("<mcsymbol"):
        raise cursor.mistake("llc prints a CFI directive's label but cannot read it; remove it")
    arguments = _cfi_arguments(cursor, once)
    while repeated and cursor.token == ",":
        if cursor.following in ATTACHMENTS:
            break
        cursor.take()
        arguments += _cfi_arguments(cursor, repeated)
    return model.CFIDirective(directive, tuple(arguments))


def _cfi_arguments(cursor: Cursor, letters: str) -> list[str | int | model.MCSymbol]:
    arguments: list[str | int | model.MCSymbol] = []
    for letter in letters:
        if arguments:
            cursor.expect(",")
        if letter == "r":
            arguments.append(values.parse_physical_register(cursor))
        elif letter == "u":
            arguments.append(cursor.integer("an unsigned number"))
        elif letter == "b":
            if not cursor.token.lower().startswith("0x"):
                raise cursor.expected("a byte in hexadecimal, such as 0x10")
            arguments.append(cursor.integer("a byte", 0, 255, hex=True))
        elif letter == "s" and cursor.token.startswith("<"):
            arguments.append(model.MCSymbol(values.parse_symbol_name(cursor)))
        else:
            arguments.append(cursor.integer("an offset", -(2**63), 2**63 - 1))
    return arguments


def _asm_words(cursor: Cursor) -> Operand:
    words = []
    while cursor.token in keywords.ASM_FLAGS:
        words.append(cursor.take())
    if words:
        return model.AsmFlags(tuple(words))
    if cursor.token not in keywords.ASM_ROLES:
        if cursor.token.startswith("csr_"):
            return _register_mask(cursor)
        raise cursor.expected("an operand", (*keywords.ASM_FLAGS, *keywords.ASM_ROLES))
    role = cursor.take()
    if cursor.accept("tiedto"):
        cursor.expect(":")
        return model.AsmGroup(role, tied_to=values.parse_numbered(cursor, "$", "an operand")[0])
    constraint = cursor.word("a register class or a constraint") if cursor.accept(":") else None
    return model.AsmGroup(role, constraint, foldable=cursor.accept("foldable"))


def _mnemonic(cursor: Cursor) -> Operand:
    if cursor.token == ".":
        raise cursor.expected("an operand")
    return model.Mnemonic(cursor.take()[1:])


def _stack_operand(cursor: Cursor) -> Operand:
    number, name = values.parse_numbered(cursor, "%stack.", "a stack object")
    return model.StackRef(number, name, values.parse_offset(cursor))


def _fixed_stack_operand(cursor: Cursor) -> Operand:
    number, _ = values.parse_numbered(cursor, "%fixed-stack.", "a stack object")
    return model.FixedStackRef(number, values.parse_offset(cursor))


def _block_ref(cursor: Cursor) -> Operand:
    return model.BlockRef(*values.parse_numbered(cursor, "%bb.", "a block"))


def _constant_ref(cursor: Cursor) -> Operand:
    number, _ = values.parse_numbered(cursor, "%const.", "a constant")
    return model.ConstantRef(number, values.parse_offset(cursor))


def _jump_table_ref(cursor: Cursor) -> Operand:
    number, _ = values.parse_numbered(cursor, "%jump-table.", "a jump table")
    return model.JumpTableRef(number, values.parse_offset(cursor))


def _subregister_index(cursor: Cursor) -> Operand:
    return model.SubRegisterIndex(unquote(cursor.take().removeprefix("%subreg.")))


def _global_ref(cursor: Cursor) -> Operand:
    return model.GlobalRef(values.parse_global_name(cursor), values.parse_offset(cursor))


def _external_symbol(cursor: Cursor) -> Operand:
    return model.ExternalSymbol(unquote(cursor.take()[1:]), values.parse_offset(cursor))


def _mc_symbol(cursor: Cursor) -> Operand:
    return model.MCSymbol(values.parse_symbol_name(cursor), values.parse_offset(cursor))


def _metadata_ref(cursor: Cursor) -> Operand:
    return model.MetadataRef(values.parse_metadata_id(cursor))


_BY_KEYWORD: dict[str, Callable[[Cursor], Operand]] = {
    "blockaddress": _block_address,
    "CustomRegMask": _custom_register_mask,
    "dbg-instr-ref": _debug_instr_ref,
    "!DIExpression": _di_expression,
    "floatpred": _predicate,
    "intpred": _predicate,
    "intrinsic": _intrinsic,
    "lanemask": lambda cursor: model.LaneMask(_argument(cursor, values.parse_lane_mask)),
    "liveout": _live_out,
    "shufflemask": _shuffle_mask,
    "target-index": _target_index,
    **dict.fromkeys(keywords.FLOAT_BITS, _float_immediate),
    **dict.fromkeys(keywords.CFI_ARGUMENTS, _cfi_directive),
}
_BY_PREFIX: tuple[tuple[str, Callable[[Cursor], Operand]], ...] = (
    ("%bb.", _block_ref),
    ("%stack.", _stack_operand),
    ("%fixed-stack.", _fixed_stack_operand),
    ("%subreg.", _subregister_index),
    ("%const.", _constant_ref),
    ("%jump-table.", _jump_table_ref),
    ("@", _global_ref),
    ("&", _external_symbol),
    ("<mcsymbol", _mc_symbol),
    ("<", _metadata_ref),
    ("!", _metadata_ref),
    (".", _mnemonic),
)
