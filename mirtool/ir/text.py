"""Rewriting the embedded IR as text, one top-level entity at a time."""

import re
from collections.abc import Callable, Iterator

from mirtool.ir.index import SIGILS, IREntity, IRIndex
from mirtool.ir.tokens import COMMENT, NAME, STRING, Name, Span, name_of
from mirtool.lazy import regex
from mirtool.model import Module

Reference = tuple[str, Name]
"""A sigil, and the name that follows it."""

_REFERENCE = regex(
    rf"{STRING}|{COMMENT}|intrinsic\(@|([@%$])({NAME})|([!#])(\d+)|\b(comdat)\b(?!\s*\()"
)
_GENERATED_COMMENT = regex(r"^ *; (?:Function Attrs:|ModuleID =).*\n", re.MULTILINE)


def without(text: str, spans: list[Span]) -> str:
    """The text without those spans, and without the spaces before each."""
    starts = [0, *(span.end for span in spans)]
    pieces = [
        text[start : span.start].rstrip(" ") for start, span in zip(starts, spans, strict=False)
    ]
    return "".join(pieces) + text[starts[-1] :]


def substitute(pattern: str, replacement: Callable[[re.Match[str]], str], text: str) -> str:
    """Like `re.sub`, except that strings and comments are left alone."""
    return re.sub(
        rf"{pattern}|(?P<skipped>{STRING}|{COMMENT})",
        lambda match: match["skipped"] or replacement(match),
        text,
    )


def reference_to(entity: IREntity) -> Reference:
    return SIGILS[entity.kind], entity.name


def references(text: str, owner: Name = "") -> Iterator[Reference]:
    """What a piece of IR or MIR may refer to. A local `%x` counts as a type of that name."""
    for sigil, name, number_sigil, number, own_comdat in _REFERENCE.findall(text):
        if own_comdat:
            yield "$", owner
        elif sigil or number_sigil:
            yield sigil or number_sigil, name_of(name or number)


def rewrite(
    module: Module, index: IRIndex, new_text: Callable[[IREntity, str], str | None]
) -> None:
    """Replace each entity by what `new_text` gives, or drop it for None. Users' comments stay."""
    if module.ir is None:
        return
    pieces: list[str] = []
    done = 0
    dropped = changed = False
    for entity in index.entities:
        old = index.text_of(entity)
        new = new_text(entity, old)
        gap = module.ir[done : entity.start]
        if dropped:
            gap = gap.lstrip(" ").removeprefix("\n")
        pieces += (gap, old) if new == old else (_GENERATED_COMMENT.sub("", gap), new or "")
        done, dropped, changed = entity.end, new is None, changed or new != old
    if changed:
        # A string may hold empty lines, so only those between entities are squeezed.
        text = substitute(r"\n(?: *\n){2,}", lambda _: "\n\n", "".join(pieces) + module.ir[done:])
        module.ir = text.strip("\n ") and text.strip("\n ") + "\n"
