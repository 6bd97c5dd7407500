"""Types of the IR, as far as MIR and the checks need them. Each is text without spaces."""

import re

from mirtool.ir.tokens import spans_from
from mirtool.lazy import regex

_START = regex(
    r"ptr|void|[ib]\d+|half|bfloat|float|double|fp128|x86_fp80|ppc_fp128|x86_mmx|x86_amx"
    r"|token|label|metadata|target|[\[{<]|%.*"
)
_POINTER = regex(r"ptr(?:addrspace\(([^()]*)\))?|.*?(?:addrspace\(([^()]*)\))?\*", re.DOTALL)


def starts_type(token: str) -> bool:
    """Whether a type can begin with this token."""
    return _START.fullmatch(token) is not None


def first_type(text: str) -> str | None:
    """The first type in a text, after any flags and attributes.

    For a function type, which a call may give, it is the return type.
    """
    spans = spans_from(text)
    first = next((span for span in spans if starts_type(span.token)), None)
    if first is None:
        return None
    end, before = first.end, first.token
    for span in spans:
        if span.token == "*" or (span.token == "(" and before in ("addrspace", "target")):
            end = span.end
        elif span.token not in ("(", "addrspace"):
            break
        before = span.token
    return "".join(text[first.start : end].split())


def is_pointer(type: str | None) -> bool | None:
    """Whether a type is `ptr` or a typed pointer such as `i8*`. A named type could be either."""
    if type is None or (type[0] == "%" and type[-1] != "*"):
        return None
    return type[-1] == "*" or type.startswith("ptr")


def address_space(type: str | None) -> int | None:
    """The address space of a pointer type, if it is written as a number or left out."""
    pointer = _POINTER.fullmatch(type or "")
    number = (pointer[1] or pointer[2] or "0") if pointer else ""
    return int(number) if number.isdecimal() and len(number) < 10 else None


def surely_differ(one: str, other: str) -> bool:
    """Whether two types differ in every LLVM, given that each named type is a structure.

    Since LLVM 15 all typed pointers are `ptr`, and since LLVM 20 `x86_mmx` is a vector.
    """
    if is_pointer(one) and is_pointer(other):
        spaces = address_space(one), address_space(other)
        return None not in spaces and spaces[0] != spaces[1]
    if is_pointer(one) or is_pointer(other) or "void" in (one, other):
        return one != other
    return one != other and not re.search(r'[*"]|addrspace|x86_mmx', one + other)


def spaced(type: str) -> str:
    """A type as LLVM would print it, for a message."""
    type = re.sub(
        r"(?<=[<\[])(vscalex)?(\d+)x", lambda m: f"{'vscale x ' * bool(m[1])}{m[2]} x ", type
    )
    return type.replace(",", ", ").replace("addrspace(", " addrspace(")
