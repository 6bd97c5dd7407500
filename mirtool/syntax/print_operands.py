"""Print operands and memory operands as llc does."""

from collections.abc import Iterable
from typing import assert_never

from mirtool import model
from mirtool.model import Operand, Register
from mirtool.model.memory import MEMORY_METADATA
from mirtool.model.names import quote, quote_symbol
from mirtool.syntax.keywords import LOCATION_FIELDS, OPERAND_PREFIXES, REGISTER_FLAGS
from mirtool.syntax.parse_memory import preposition


def format_operand(operand: Operand, before_equals: bool = False) -> str:
    """An operand's text. A definition says `def` unless it stands `before_equals`."""
    if isinstance(operand, Register):
        text = _register(operand, before_equals)
    elif operand.target_flags:
        text = f"target-flags({', '.join(operand.target_flags)}) {_value(operand)}"
    else:
        text = _value(operand)
    return text if operand.comment is None else f"{text} /* {operand.comment} */"


def _register(register: Register, before_equals: bool) -> str:
    words = [word for word, field in REGISTER_FLAGS.items() if getattr(register, field)]
    if register.implicit:
        words.insert(0, "implicit-def" if register.is_def else "implicit")
    elif register.is_def and not before_equals:
        words.insert(0, "def")
    text = register.name
    if register.subreg is not None:
        is_ambiguous = text in OPERAND_PREFIXES or register.subreg[:1].isdigit()
        text += f" .{register.subreg}" if is_ambiguous else f".{register.subreg}"
    if register.register_class is not None:
        text += f":{register.register_class}"
    if register.tied_def is not None:
        text += f"(tied-def {register.tied_def})"
    if register.type is not None:
        text += f"({register.type})"
    return " ".join((*words, text))


def _value(operand: Operand) -> str:
    match operand:
        case model.Immediate(value):
            return str(value)
        case model.BlockRef(number, name):
            return numbered("%bb", number, name)
        case model.TypedImmediate(bits, value):
            return f"i{bits} {str(value).lower()}"
        case model.FloatImmediate(float_type, literal):
            return f"{float_type} {literal}"
        case model.Mnemonic(name):
            return f".{name}"
        case model.SubRegisterIndex(name):
            return f"%subreg.{quote_symbol(name)}"
        case model.StackRef(number, name, offset):
            return numbered("%stack", number, name) + _offset(offset)
        case model.FixedStackRef(number, offset):
            return f"%fixed-stack.{number}{_offset(offset)}"
        case model.ConstantRef(number, offset):
            return f"%const.{number}{_offset(offset)}"
        case model.JumpTableRef(number, offset):
            return f"%jump-table.{number}{_offset(offset)}"
        case model.GlobalRef(global_name, offset):
            return f"@{quote(global_name)}{_offset(offset)}"
        case model.ExternalSymbol(name, offset):
            return f"&{quote(name)}{_offset(offset)}"
        case model.MCSymbol(name, offset):
            return f"{format_symbol(name)}{_offset(offset)}"
        case model.BlockAddress(function, block, offset):
            return f"blockaddress(@{quote(function)}, %ir-block.{quote(block)}){_offset(offset)}"
        case model.TargetIndex(name, offset):
            return f"target-index({name}){_offset(offset)}"
        case model.RegisterMask(name):
            return name
        case model.CustomRegisterMask(registers):
            return f"CustomRegMask({','.join(registers)})"
        case model.LiveOut(registers):
            return f"liveout({_list(registers)})"
        case model.LaneMask(mask):
            return f"lanemask({format_lane_mask(mask)})"
        case model.MetadataRef(number):
            return f"!{number}"
        case model.DIExpression(elements):
            return f"!DIExpression({_list(elements)})"
        case model.DebugInstrRef(instruction, index):
            return f"dbg-instr-ref({instruction}, {index})"
        case model.CFIDirective(directive, arguments):
            # llc leaves the space after a directive that takes nothing.
            return f"{directive} {_list(_cfi_argument(directive, each) for each in arguments)}"
        case model.Intrinsic(name):
            return f"intrinsic(@{quote(name)})"
        case model.Predicate(name, is_float):
            return f"{'floatpred' if is_float else 'intpred'}({name})"
        case model.ShuffleMask(lanes):
            return f"shufflemask({_list('undef' if lane is None else lane for lane in lanes)})"
        case model.AsmFlags(words):
            return " ".join(words)
        case model.AsmGroup():
            return _asm_group(operand)
        case Register():
            return _register(operand, before_equals=False)
        case _:
            assert_never(operand)


def _list(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


def _offset(offset: int) -> str:
    return f" {'-' if offset < 0 else '+'} {abs(offset)}" if offset else ""


def _cfi_argument(directive: str, argument: str | int | model.MCSymbol) -> str:
    if isinstance(argument, model.MCSymbol):
        return _value(argument)
    return f"{argument:#04x}" if directive == "escape" else str(argument)


def _asm_group(group: model.AsmGroup) -> str:
    text = group.role if group.constraint is None else f"{group.role}:{group.constraint}"
    if group.tied_to is not None:
        text += f" tiedto:${group.tied_to}"
    return f"{text} foldable" if group.foldable else text


def numbered(prefix: str, number: int, name: str | None) -> str:
    """A numbered name, such as `%bb.1.loop`."""
    return f"{prefix}.{number}.{quote_symbol(name)}" if name else f"{prefix}.{number}"


def format_symbol(name: str) -> str:
    return f"<mcsymbol {quote_symbol(name)}>"


def format_lane_mask(mask: int) -> str:
    return f"0x{mask:016X}"


def format_location(location: int | model.DILocation) -> str:
    if isinstance(location, int):
        return f"!{location}"
    fields = []
    for keyword, field in LOCATION_FIELDS.items():
        if (value := getattr(location, field)) is not None:
            is_node = keyword in ("scope", "inlinedAt", "irlayers")
            fields.append(f"{keyword}: {format_location(value) if is_node else str(value).lower()}")
    return f"!DILocation({_list(fields)})"


def format_memory_operand(memory: model.MemoryOperand) -> str:
    words = [
        *memory.flags,
        *(f'"{flag}"' for flag in memory.target_flags),
        "load" if memory.load else None,
        "store" if memory.store else None,
        f'syncscope("{memory.sync_scope}")' if memory.sync_scope is not None else None,
        memory.ordering,
        memory.failure_ordering,
        _size(memory.size),
    ]
    if memory.pointer is not None:
        pointer = _pointer(memory.pointer) + _offset(memory.offset)
        words += (preposition(memory.load, memory.store), pointer)
    options = [
        ("align ", memory.align),
        ("basealign ", memory.base_align),
        *((f"{keyword} !", getattr(memory, field)) for keyword, field in MEMORY_METADATA.items()),
        ("addrspace ", memory.addrspace),
    ]
    written = (f"{prefix}{value}" for prefix, value in options if value is not None)
    return f"({_list((' '.join(filter(None, words)), *written))})"


def _size(size: model.LowLevelType | int | None) -> str:
    if size is None:
        return "unknown-size"
    return str(size) if isinstance(size, int) else f"({size})"


def _pointer(pointer: model.Pointer) -> str:
    match pointer:
        case model.IRValue(name):
            return f"%ir.{quote(name)}"
        case model.IRConstant(text):
            return f"`{text}`"
        case model.MemoryArea(area):
            return area
        case model.CallEntry(callee):
            return f"call-entry {_value(callee)}"
        case model.CustomArea(custom):
            return f'custom "{custom}"'
        case _:
            return _value(pointer)
