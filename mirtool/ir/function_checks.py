"""The mistakes inside one function of the IR. Offsets count from the start of its text."""

from collections.abc import Collection, Container, Iterator

from mirtool.ir import types
from mirtool.ir.faults import Fault, FaultKind
from mirtool.ir.function import IRFunction
from mirtool.ir.tokens import NAME, STRING, TOKEN, Name, keyword, name_of
from mirtool.lazy import regex
from mirtool.model.names import quote

_USE = regex(
    rf"{STRING}|{keyword('blockaddress')}\s*+\([^()]*+\)"
    rf"|{keyword('label')}\s++%(?P<block>{NAME})|%(?P<local>{NAME})(?P<last>\s*+\])?"
)
"""A use of a local name. The last name in `[...]` may be a PHI's block, a value or a type."""
_STRUCT_RETURN = regex(rf"{STRING}|({keyword('sret')})")


def function_faults(
    function: IRFunction, named_types: Container[Name], has_type_aliases: bool
) -> Iterator[Fault]:
    """The mistakes in a function that has all its parts, with balanced brackets."""
    yield from function.body.faults
    if "%" in function.text:
        yield from _undefined_locals(function, named_types)
    yield from _return_faults(function, has_type_aliases)


def undefined(what: str, text: str, offset: int, candidates: Collection[str]) -> Fault:
    """The fault of using an undefined name. An undefined number gets no suggestion."""
    spellings = None if text[1:].isdecimal() else candidates
    return Fault(FaultKind.UNDEFINED, f"{what} {text}", offset, text, spellings)


def outline_fault(function: IRFunction) -> Fault | None:
    """The fault of a function that lacks a part, or has text after its end."""
    text, parts = function.text, function.outline
    if parts.arguments_start == parts.arguments_end:
        message = "a function needs a name and a list of arguments, as in '@f()'"
        return Fault(FaultKind.SYNTAX, message, 0, "")
    if not function.is_defined:
        return None
    if parts.body_start == parts.body_end:
        message = "a definition needs a body in braces; a function without one is a 'declare'"
        return Fault(FaultKind.SYNTAX, message, 0, "define")
    after = TOKEN.match(text, parts.body_end)
    if after and after[1] and not after[1].startswith(("uselistorder", "^")):
        message = f"'{after[1]}' stands after the end of @{quote(parts.name)}, outside any function"
        return Fault(FaultKind.SYNTAX, message, after.start(1), after[1], ("define", "declare"))
    return None


def _undefined_locals(function: IRFunction, named_types: Container[Name]) -> Iterator[Fault]:
    body, text, end = function.body, function.text, function.outline.body_end
    if not function.is_defined:
        end = function.outline.arguments_end
    wrong: dict[tuple[str, str, str], str] = {}
    for use in set(_USE.findall(text, 0, end)):
        block, local, last = use
        if not (block or local):
            continue
        name = name_of(block or local)
        is_block = body.is_block.get(name)
        if is_block is bool(block) or (last and is_block) or name == "":
            continue
        if isinstance(name, int) and not body.is_understood:
            continue
        if block:
            wrong[use] = "the function has no block" if is_block is None else "a value has the name"
        elif name not in named_types:
            wrong[use] = "the function has no value" if is_block is None else "a block has the name"
    if wrong:
        yield from _first_uses(function, wrong)


def _first_uses(function: IRFunction, wrong: dict[tuple[str, str, str], str]) -> Iterator[Fault]:
    names = [f"%{quote(name)}" for name in function.body.is_block if isinstance(name, str)]
    reported = set()
    for match in _USE.finditer(function.text):
        block, local, last = match.groups("")
        what, text = wrong.get((block, local, last)), f"%{block or local}"
        if what is None or text in reported:
            continue
        reported.add(text)
        if name_of(text[1:]) in function.body.is_block:
            wanted = "a block" if block else "a value"
            yield Fault(
                FaultKind.TYPE, f"{what} {text}, but {wanted} belongs here", match.start(), text
            )
        elif match.start() < function.outline.body_start:
            yield undefined("the IR has no type", text, match.start(), ())
        else:
            what = "the function has no block or value" if last else what
            yield undefined(what, text, match.start(), names)


def _return_faults(function: IRFunction, has_type_aliases: bool) -> Iterator[Fault]:
    wanted, parts = function.return_type, function.outline
    if wanted is None:
        return
    name = f"@{quote(parts.name)}"
    for returned in function.body.returns:
        found = "void" if returned.token == " void" else types.first_type(returned.token)
        if found is None:
            message = "'ret' needs a type and a value, or 'void'"
            yield Fault(FaultKind.SYNTAX, message, returned.start, "ret")
        elif found != wanted and types.surely_differ(found, wanted):
            if not (has_type_aliases and "%" in found + wanted):
                message = f"{name} returns {types.spaced(wanted)}, but this returns"
                message = f"{message} {types.spaced(found)}"
                yield Fault(FaultKind.TYPE, message, returned.start, "ret")
    if wanted != "void":
        for match in _STRUCT_RETURN.finditer(function.text, parts.name_start, parts.arguments_end):
            if match[1]:
                message = f"{name} has an 'sret' argument, so it must return void"
                yield Fault(FaultKind.TYPE, message, match.start(), "sret")
