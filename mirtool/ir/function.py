"""One function of the embedded IR: its header, and the blocks and values that MIR can name."""

import re
from collections.abc import Callable, Iterator, Mapping, Set
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import count
from typing import NamedTuple

from mirtool.ir.tokens import Name, name_of, outermost, tokenize


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_TERMINATORS = _words(
    "ret br switch indirectbr invoke callbr resume catchswitch catchret cleanupret unreachable"
)
_CALLS = _words("call invoke callbr")
_WITHOUT_RESULT = (_TERMINATORS - _CALLS - {"catchswitch"}) | {"store", "fence"}
_NEVER_POINTERS = _words(
    "add sub mul udiv sdiv urem srem shl lshr ashr and or xor fneg fadd fsub fmul fdiv frem "
    "icmp fcmp trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp ptrtoint ptrtoaddr "
    "insertelement shufflevector insertvalue cmpxchg catchswitch catchpad cleanuppad"
)
_CASTS = _words("bitcast inttoptr addrspacecast")
_TYPE_FIRST = _CALLS | _words("load phi freeze landingpad")
_OPCODES = (
    _TERMINATORS
    | _WITHOUT_RESULT
    | _NEVER_POINTERS
    | _CASTS
    | _TYPE_FIRST
    | _words("alloca getelementptr select atomicrmw va_arg extractelement extractvalue")
)
_BEFORE_CONSTANT_OPERANDS = _words(
    "inbounds inrange nusw nuw nsw exact eq ne ugt uge ult ule sgt sge slt sle "
    "oeq ogt oge olt ole one ord ueq une uno true false"
)
_TYPE = re.compile(
    r"ptr|void|[ib]\d+|half|bfloat|float|double|fp128|x86_fp80|ppc_fp128|x86_mmx|x86_amx"
    r"|token|label|metadata|target|[\[{<]|%.*"
)
_CONVENTION = re.compile(
    r"\w*cc|cc\d+|(?:amdgpu|ptx|spir)_\w+|aarch64_\w+|\w+_vector_cc|hhvm_c|riscv_vls_cc"
)
_WHOLE_HEADER = re.compile(r"[^;@]*+@[^;]*(?:\)|[#!]\d+) \{")
_TAKES_A_STRING = _words("section partition gc")
_ENDS_ATTRIBUTES = _words("prefix prologue personality")
_NOT_ATTRIBUTES = _words("unnamed_addr local_unnamed_addr addrspace comdat")


@dataclass(frozen=True, slots=True)
class IRBlock:
    """A basic block of the IR."""

    name: Name
    terminator: str
    """The opcode of its last instruction."""
    address_taken: bool = False
    """Whether a `blockaddress` in the IR names it."""


@dataclass(frozen=True, slots=True)
class IRLocal:
    """An argument, or the result of an instruction."""

    opcode: str
    """`argument` for an argument."""
    is_pointer: bool | None
    """None where that would take a type checker to tell."""

    @property
    def is_alloca(self) -> bool:
        return self.opcode == "alloca"


@dataclass
class IRFunction:
    """A function of the IR. Unnamed blocks and values have the numbers that llc gives them."""

    is_defined: bool = True
    calling_convention: str = "ccc"
    """As written; `cc 10` is held as `cc10`."""
    attributes: dict[str, str] = field(default_factory=dict)
    """Those of the function itself, without quotes; the value is empty where there is none."""
    personality: Name | None = None
    subprogram: int | None = None
    """The id of its `!dbg` attachment."""
    returns_void: bool = True
    text: str = field(default="", repr=False)
    """Its source. The body is long and seldom needed, so it is read on first use."""
    address_taken: Set[Name] = frozenset()
    """The blocks that a `blockaddress` names."""

    @property
    def arguments(self) -> list[Name]:
        return self._locals.arguments

    @property
    def blocks(self) -> dict[Name, IRBlock]:
        """In order: the first is the entry."""
        return self._locals.blocks

    @property
    def values(self) -> dict[Name, IRLocal]:
        return self._locals.values

    @cached_property
    def _locals(self) -> "_Locals":
        found, slots = _Locals([], {}, {}), count()
        tokens, groups, name = _outline(self.text)
        _read_arguments(found, groups.get(name + 1, []), slots)
        if self.is_defined and tokens[-1:] == ["{"]:
            _read_body(found, outermost(groups[len(tokens) - 1])[0], slots, self.address_taken)
        return found


class _Locals(NamedTuple):
    arguments: list[Name]
    blocks: dict[Name, IRBlock]
    values: dict[Name, IRLocal]


@cache
def dummy_function() -> IRFunction:
    """What llc makes up for each machine function of a file without IR."""
    return IRFunction(text="define void @f() { entry: unreachable }")


def _outline(text: str) -> tuple[list[str], dict[int, list[str]], int]:
    """A function's outermost tokens, its groups, and the index of its name."""
    tokens, groups = outermost(tokenize(text))
    if "uselistorder" in tokens:
        del tokens[tokens.index("uselistorder") :]
    name = next((index for index, token in enumerate(tokens) if token[0] == "@"), len(tokens))
    return tokens, groups, name


def read_function(
    text: str, group: Callable[[int], Mapping[str, str]], address_taken: Set[Name]
) -> IRFunction:
    """Read a `define` or `declare`. `group` gives the attributes that `#0` stands for."""
    first_line = text.partition("\n")[0]
    is_whole_header = _WHOLE_HEADER.fullmatch(first_line)
    tokens, groups, name = _outline(f"{first_line}}}" if is_whole_header else text)
    function = IRFunction(tokens[0] == "define", text=text, address_taken=address_taken)
    function.calling_convention = _calling_convention(tokens[:name])
    function.returns_void = _is_void(tokens[:name])
    if "!dbg" in tokens[:-1]:
        subprogram = name_of(tokens[tokens.index("!dbg") + 1][1:])
        function.subprogram = subprogram if isinstance(subprogram, int) else None

    end = next((i for i in range(name, len(tokens)) if tokens[i] in _ENDS_ATTRIBUTES), len(tokens))
    function.attributes = read_attributes(tokens[:end], groups, name + 2, group)
    if "personality" in tokens:
        rest = range(tokens.index("personality"), len(tokens))
        inside = (token for index in rest for token in (tokens[index], *groups.get(index, ())))
        function.personality = next((name_of(t[1:]) for t in inside if t[0] == "@"), None)

    return function


def read_attributes(
    tokens: list[str],
    groups: Mapping[int, list[str]],
    start: int,
    group: Callable[[int], Mapping[str, str]],
) -> dict[str, str]:
    """The attributes among the outermost `tokens`, from the index `start` on."""
    attributes: dict[str, str] = {}
    for index in range(start, len(tokens)):
        token, before = tokens[index], tokens[index - 1] if index else ""
        if token == "(" or before in ("=", "align"):
            if attributes and before not in _NOT_ATTRIBUTES:
                value = "".join(groups[index]) if token == "(" else token.strip('"')
                attributes[tokens[index - 2].strip('"') if before == "=" else before] = value
        elif token[0] == "#" and isinstance(number := name_of(token[1:]), int):
            attributes.update(group(number))
        elif token[0] == '"' and before not in _TAKES_A_STRING:
            attributes[token[1:-1]] = ""
        elif token[0].isalpha() and token not in _NOT_ATTRIBUTES and token not in _TAKES_A_STRING:
            attributes[token] = ""
    return attributes


def _calling_convention(tokens: list[str]) -> str:
    for index, token in enumerate(tokens):
        if _CONVENTION.fullmatch(token):
            return "".join(tokens[index : index + 2]) if token == "cc" else token
    return "ccc"


def _read_arguments(function: _Locals, inside: list[str], slots: Iterator[int]) -> None:
    tokens = [*outermost(inside)[0], ","]
    start = 0
    while start < len(tokens):
        end = tokens.index(",", start)
        argument, start = tokens[start:end], end + 1
        if argument and argument != ["..."]:
            named = len(argument) > 1 and argument[-1][0] == "%"
            name = _slot(name_of(argument[-1][1:]) if named else None, slots)
            function.arguments.append(name)
            function.values[name] = IRLocal("argument", _first_type_is_pointer(argument))


def _slot(written: Name | None, slots: Iterator[int]) -> Name:
    """IR may skip numbers, but MIR counts what is unnamed without gaps."""
    return written if written and isinstance(written, str) else next(slots)


def _read_body(
    function: _Locals, tokens: list[str], slots: Iterator[int], address_taken: Set[Name]
) -> None:
    starts = [
        index
        for index, token in enumerate(tokens)
        if token[-1] == ":" or (token in _OPCODES and _starts_instruction(tokens, index))
    ]
    label: Name | None = None
    block: Name | None = None
    for start, end in zip(starts, [*starts[1:], len(tokens)], strict=False):
        opcode = tokens[start]
        if opcode[-1] == ":":
            label = name_of(opcode[:-1])
            continue
        if block is None:
            block = _slot(label, slots)
        if opcode not in _WITHOUT_RESULT:
            operands = tokens[start + 1 : end]
            written = _result(tokens, start)
            if written is not None or opcode not in _CALLS or not _is_void(operands):
                value = IRLocal(opcode, _gives_pointer(opcode, operands))
                function.values[_slot(written, slots)] = value
        if opcode in _TERMINATORS:
            taken = (block if label is None else label) in address_taken
            function.blocks[block] = IRBlock(block, opcode, taken)
            label = block = None


def _starts_instruction(tokens: list[str], index: int) -> bool:
    """An opcode can also be the operation of an `atomicrmw`, or start a constant expression."""
    if index and tokens[index - 1] in ("atomicrmw", "volatile"):
        return False
    index += 1
    while index < len(tokens) and tokens[index] in _BEFORE_CONSTANT_OPERANDS:
        index += 1
    return index == len(tokens) or tokens[index] != "("


def _result(tokens: list[str], opcode: int) -> Name | None:
    """The name written before the instruction whose opcode has that index."""
    if opcode and tokens[opcode - 1] in ("tail", "musttail", "notail"):
        opcode -= 1
    return name_of(tokens[opcode - 2][1:]) if opcode > 1 and tokens[opcode - 1] == "=" else None


def _first_type(tokens: list[str]) -> str | None:
    """The first token of the first type, or `ptr` if that is a typed pointer such as `i8*`."""
    for index, token in enumerate(tokens):
        if _TYPE.fullmatch(token):
            for suffix in tokens[index + 1 :]:
                if suffix == "*":
                    return "ptr"
                if suffix not in ("(", "addrspace"):
                    break
            return token
    return None


def _is_void(tokens: list[str]) -> bool:
    return _first_type(tokens) == "void"


def _first_type_is_pointer(tokens: list[str]) -> bool | None:
    first = _first_type(tokens)
    return None if first is None or first[0] == "%" else first == "ptr"


def _gives_pointer(opcode: str, operands: list[str]) -> bool | None:
    if opcode in _NEVER_POINTERS:
        return False
    if opcode in _TYPE_FIRST:
        return _first_type_is_pointer(operands)
    if opcode in _CASTS and "to" in operands:
        return _first_type_is_pointer(operands[operands.index("to") :])
    if opcode in ("select", "atomicrmw", "va_arg") and "," in operands:
        return _first_type_is_pointer(operands[operands.index(",") :])
    if opcode == "getelementptr":
        # A vector among its pointer and indices makes the result a vector of pointers.
        return None if "," in operands and "<" in operands[operands.index(",") :] else True
    return True if opcode == "alloca" else None
