"""Finding what editing by hand breaks in the IR, with no LLVM.

Everything reported is something that llc refuses. Types are checked only where one line settles
the matter; the rest of typing, and dominance, are left to llc.
"""

import re
from collections.abc import Container, Iterable, Iterator
from functools import lru_cache

from mirtool.ir.brackets import bracket_fault
from mirtool.ir.faults import Fault, FaultKind
from mirtool.ir.function_checks import function_faults, outline_fault, undefined
from mirtool.ir.index import BLOCK_ADDRESS, SIGILS, EntityKind, IREntity, IRIndex
from mirtool.ir.tokens import NAME, STRING, TOKEN, Name, keyword, name_of
from mirtool.lazy import regex
from mirtool.model.names import quote

_GLOBAL = regex(rf"{STRING}|@({NAME})")
_NODE = regex(rf"{STRING}|!(\d++)")
_COMDAT = regex(rf"{STRING}|{keyword('comdat')}\s*+\(\s*+\$({NAME})")
_TYPE = regex(rf"{STRING}|{keyword('blockaddress')}\s*+\([^()]*+\)|%({NAME})")
_OWN_COMDAT = regex(rf"{STRING}|({keyword('comdat')})(?!\s*+\()")
_MISSPELT_START = regex(
    rf'{STRING}|\n[ \t]*+(\w++)(?=\s++(?:triple|datalayout|#\d++)\s*+=|\s*+=\s*+")'
)
_TOP_LEVEL_WORDS = ("define", "declare", "target", "attributes", "source_filename")
_STRUCTURE = regex(r"[^=]*+=\s*+type\s*+(?:<?\s*+\{|opaque)")
_CHARACTERS = regex(r'\[\s*+(\d{1,10})\s*+x\s*+i8\s*+\]\s*+c"([^"]*+)"')
_ESCAPE = regex(r"\\(?:\\|[0-9a-fA-F]{2})")
_FOREIGN_COMMENT = regex(rf"{STRING}|(#(?!\d|\s*+dbg_)|//)")


@lru_cache(maxsize=2)
def find_faults(index: IRIndex) -> tuple[Fault, ...]:
    """The mistakes in a module's IR, in the order of their places."""
    faults = _unreadable_text(index)
    if all(fault.kind is FaultKind.OPEN_BODY for fault in faults):
        faults += _redefinitions(index)
        faults += _global_numbering(index)
        faults += _undefined_names(index)
        faults += _block_addresses(index)
        faults += _entity_faults(index)
    return tuple(sorted(faults, key=lambda fault: fault.offset))


def _unreadable_text(index: IRIndex) -> list[Fault]:
    """The mistakes in the top-level structure. Most of them make further checks unreliable."""
    code = index.code
    for match in _FOREIGN_COMMENT.finditer(code) if "#" in code or "//" in code else ():
        if match[1] and not code.count('"') % 2:
            message = f"a comment in the IR starts with ';', and not with '{match[1]}'"
            return [Fault(FaultKind.SYNTAX, message, match.start(), match[1])]
    first = TOKEN.match(code, 0, index.entities[0].start if index.entities else len(code))
    if first and first[1] and first[1] != "^":
        return [_stray_word(first)]
    whole = bracket_fault(code)
    if whole is not None:
        return [whole] if whole.text == '"' else list(_bracket_faults(index)) or [whole]
    return list(_outline_faults(index))


def _stray_word(found: re.Match[str]) -> Fault:
    message = f"expected a definition or a declaration of LLVM IR, but found '{found[1]}'"
    return Fault(FaultKind.SYNTAX, message, found.start(1), found[1], _TOP_LEVEL_WORDS)


def _outline_faults(index: IRIndex) -> Iterator[Fault]:
    """Find malformed entities. One whose keyword is misspelt reads as part of the previous one."""
    for entity in index.entities:
        if entity.is_function and (fault := outline_fault(index.function_of(entity))):
            yield fault._replace(offset=entity.start + fault.offset)
        elif entity.first_line < entity.last_line and entity.kind is not EntityKind.DEFINITION:
            words = _MISSPELT_START.finditer(index.code, entity.start, entity.end)
            yield from (_stray_word(word) for word in words if word[1])


def _bracket_faults(index: IRIndex) -> Iterator[Fault]:
    for entity, following in zip(index.entities, [*index.entities[1:], None], strict=False):
        fault = bracket_fault(index.code_of(entity))
        if fault is None:
            continue
        is_definition = entity.kind is EntityKind.DEFINITION
        if not (is_definition and fault.offset == index.function_of(entity).outline.body_start):
            yield fault._replace(offset=entity.start + fault.offset)
            continue
        what = f"the body of @{quote(entity.name)} has no closing '}}'"
        if following:
            yield Fault(FaultKind.OPEN_BODY, f"{what} before this", following.start, "")
        else:
            yield Fault(FaultKind.OPEN_BODY, f"the IR ends here, but {what}", entity.end, "")


def _redefinitions(index: IRIndex) -> Iterator[Fault]:
    """Find names defined twice. LLVM allows and merges repeated named metadata and `#` groups."""
    seen: set[tuple[str, Name]] = set()
    for entity in index.entities:
        sigil, name = SIGILS[entity.kind], entity.name
        if sigil not in ("", "#") and name != "" and (sigil != "!" or isinstance(name, int)):
            if (sigil, name) in seen:
                text = sigil + quote(name)
                yield Fault(FaultKind.REDEFINED, f"the IR defines {text} twice", entity.start, text)
            seen.add((sigil, name))


def _global_numbering(index: IRIndex) -> Iterator[Fault]:
    if "" in index.globals:
        return  # A global called @"" takes a number too, but the index keeps only one of those.
    expected = 0
    numbered = (each for each in index.globals.values() if isinstance(each.name, int))
    for entity in sorted(numbered, key=lambda each: each.start):
        number = int(entity.name)
        if number != expected:
            kind, cause = FaultKind.NUMBERING, "numbers must rise, so it is too late for"
            if number > expected:
                kind, cause = FaultKind.SKIPPED_GLOBAL_NUMBER, "this LLVM allows no gap before"
            message = f"{cause} @{number}; the next is @{expected}"
            yield Fault(kind, message, entity.start, f"@{number}")
        expected = number + 1


def _undefined_names(index: IRIndex) -> Iterator[Fault]:
    code = index.code
    for fault in _unknown(_GLOBAL, code, index.globals, "global", "@", index.globals):
        if fault.text.lstrip('@"').startswith("llvm."):
            yield fault._replace(kind=FaultKind.UNDECLARED_INTRINSIC)
        elif not (fault.text[1:].isdecimal() and "" in index.globals):
            yield fault
    if "!" in code:
        yield from _unknown(_NODE, code, index.metadata, "metadata", "!")
    if "comdat" in code:
        yield from _unknown(_COMDAT, code, index.comdats, "comdat", "$", index.comdats)
        yield from _missing_own_comdats(index)


def _missing_own_comdats(index: IRIndex) -> Iterator[Fault]:
    """A bare `comdat` refers to the comdat that has the global's own name."""
    for name, entity in index.globals.items():
        if name not in index.comdats:
            for match in _OWN_COMDAT.finditer(index.code, entity.start, entity.end):
                if match[1]:
                    message = f"the IR has no comdat ${quote(name)}"
                    yield Fault(FaultKind.UNDEFINED, message, match.start(), "comdat")


def _unknown(
    use: re.Pattern[str],
    code: str,
    known: Container[Name],
    what: str,
    sigil: str,
    candidates: Iterable[Name] = (),
) -> Iterator[Fault]:
    """The first use of each name that is not among the known ones."""
    missing = {each for each in set(use.findall(code)) if each and name_of(each) not in known}
    spellings = [sigil + quote(name) for name in candidates] if missing else []
    for match in use.finditer(code) if missing else ():
        if match[1] in missing:
            missing.remove(match[1])
            yield undefined(f"the IR has no {what}", sigil + match[1], match.start(1), spellings)


def _block_addresses(index: IRIndex) -> Iterator[Fault]:
    for match in BLOCK_ADDRESS.finditer(index.code) if index.address_taken else ():
        function = index.function(name_of(match["owner"])) if match["owner"] else None
        body = function.body if function else None
        if body and body.is_understood and not body.is_block.get(name_of(match["block"])):
            what = f"@{match['owner']} has no block"
            yield undefined(what, f"%{match['block']}", match.start("block"), ())


def _entity_faults(index: IRIndex) -> Iterator[Fault]:
    aliases = not all(_STRUCTURE.match(index.code_of(each)) for each in index.types.values())
    for entity in index.entities:
        if entity.is_function:
            faults = function_faults(index.function_of(entity), index.types, aliases)
        elif entity.kind in (EntityKind.VARIABLE, EntityKind.TYPE):
            faults = _variable_faults(index, entity)
        else:
            continue
        for fault in faults:
            yield fault._replace(offset=entity.start + fault.offset)


def _variable_faults(index: IRIndex, entity: IREntity) -> Iterator[Fault]:
    code = index.code_of(entity)
    if "%" in code and "uselistorder" not in code:
        yield from _unknown(_TYPE, code, index.types, "type", "%")
    for match in _CHARACTERS.finditer(code) if 'c"' in code else ():
        length = len(_ESCAPE.sub("?", match[2]))
        if match[2].isascii() and length != int(match[1]):
            message = f"the string has {length} bytes, but its type has room for {match[1]}"
            yield Fault(FaultKind.TYPE, message, match.start(1), match[1])
