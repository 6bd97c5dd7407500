"""Merge the canonical print of an edited function with the lines that it was read from."""

from collections.abc import Container, Iterator
from itertools import pairwise, takewhile

from mirtool.model import Function, Layout
from mirtool.model.fields import NO_COMMENTS
from mirtool.records import dataclass
from mirtool.syntax.documents import indent_of
from mirtool.syntax.print_body import BLANK, Chunk
from mirtool.syntax.print_module import closing_lines, function_chunks

_LAST = 2**63


@dataclass(frozen=True, slots=True)
class _Written:
    """A node's canonical form, and the source lines that it was read from."""

    chunk: Chunk
    above: list[str]
    """The comments and empty lines before it."""
    own: list[str]


def merge_function(
    new: Function, old: Function, lines: list[str], span: range, layout: Layout
) -> list[str]:
    """The lines of `new`. A node that is unchanged from `old` keeps its source lines."""
    start = old.lines.get("---", min(old.lines.values()) - 1) + 1
    stop = old.lines.get("...", min(span.stop, len(lines)))
    old_chunks = _by_line(list(function_chunks(old, layout)), range(stop))
    written, end = _cut(old_chunks, lines, start, stop)
    margins = _margins([group[0] for group in old_chunks.values()], lines)
    new_chunks = _in_source_order(list(function_chunks(new, layout)))

    if new.comments.get("---") == old.comments.get("---"):
        merged = lines[span.start : start]
    else:
        merged = [*new.comments.get("---", NO_COMMENTS).lines(), "---"]
    previous = None
    for section, chunk in _with_sections(_share_lines(new_chunks, old_chunks)):
        if chunk is not BLANK:
            if previous is BLANK and chunk.indent == 2 and chunk.origin not in written:
                merged.append("")
            margin = margins.get((section, chunk.indent))
            if margin is None:
                margin = margins.get((section, 2), 2) + chunk.indent - 2 if chunk.indent else 0
            if section == "body" and chunk.below:  # A bundle's `}` goes under its first line.
                chunk = chunk._replace(below=((margins.get((section, 4), 4) - margin, "}"),))
            merged += _merge(chunk, written.get(chunk.origin), margin)
        previous = chunk
    if list(closing_lines(new, layout)) == list(closing_lines(old, layout)):
        return merged + lines[end : span.stop]
    shift = " " * max(margins.get(("body", 2), 2) - 2, 0)
    return merged + [
        shift + line if ";" in line[:5] else line for line in closing_lines(new, layout)
    ]


def _merge(chunk: Chunk, written: _Written | None, margin: int) -> Iterator[str]:
    old = written.chunk if written else BLANK
    if written and chunk.indent == old.indent:
        margin = indent_of(written.own[0])
    printed = list(chunk._replace(indent=margin).render())
    count = len(chunk.comments.above)
    if written and chunk.comments.above == old.comments.above:
        yield from written.above
    else:
        yield from takewhile(str.isspace, written.above if written else ())
        yield from printed[:count]
    yield from written.own if written and _says(chunk) == _says(old) else printed[count:]


def _says(chunk: Chunk) -> tuple[str | None, ...]:
    return chunk.text, *(text for _, text in chunk.below), chunk.comments.trailing


def _by_line(chunks: list[Chunk], within: Container[int]) -> dict[int, list[Chunk]]:
    groups: dict[int, list[Chunk]] = {}
    for chunk in chunks:
        if chunk.origin and chunk.origin in within:
            groups.setdefault(chunk.origin, []).append(chunk)
    return groups


def _share_lines(chunks: list[Chunk], old: dict[int, list[Chunk]]) -> list[Chunk]:
    """Handle nodes that shared a source line, as in `liveins: [{reg: $x0}]`.

    If none has changed, the first stands for the whole line. Otherwise they print as new nodes do.
    """
    shared = {origin: group for origin, group in old.items() if len(group) > 1}
    new = _by_line(chunks, shared)
    intact = {origin for origin, group in new.items() if group == shared[origin]}
    return [
        chunk._replace(origin=0) if chunk.origin in new and chunk.origin not in intact else chunk
        for chunk in chunks
        if chunk.origin not in intact or chunk is new[chunk.origin][0]
    ]


def _cut(
    by_origin: dict[int, list[Chunk]], lines: list[str], start: int, stop: int
) -> tuple[dict[int, _Written], int]:
    """Each node's lines by its origin, and the number of the line after the last node."""
    written = {}
    for origin, following in pairwise([*sorted(by_origin), stop]):
        end = following
        while end > origin + 1 and lines[end - 1].strip()[:1] in ("", "#", ";"):
            end -= 1
        written[origin] = _Written(by_origin[origin][0], lines[start:origin], lines[origin:end])
        start = end
    return written, start


def _with_sections(chunks: list[Chunk]) -> Iterator[tuple[str, Chunk]]:
    """Each chunk, with the function's key that it stands under."""
    section = ""
    for chunk in chunks:
        if chunk.indent == 0:
            section = chunk.text.partition(":")[0]
        yield section, chunk


def _margins(chunks: list[Chunk], lines: list[str]) -> dict[tuple[str, int], int]:
    """Map each top-level key and canonical indentation to the indentation in the source."""
    return {
        (section, chunk.indent): indent_of(lines[chunk.origin])
        for section, chunk in _with_sections(chunks)
    }


def _in_source_order(chunks: list[Chunk]) -> list[Chunk]:
    """Sort a mapping's keys as in the source. A new key precedes the one that llc prints next."""
    if not chunks or chunks[0].text.startswith("- "):
        return chunks
    starts = [index for index, chunk in enumerate(chunks) if chunk.indent == chunks[0].indent]
    places = []
    origin = _LAST
    for start, end in reversed(list(pairwise([*starts, len(chunks)]))):
        key, *nested = chunks[start:end]
        origin = key.origin or origin
        is_body = key.indent == 0 and key.text.startswith("body:")
        inner = _lists_in_source_order(nested) if is_body else _in_source_order(nested)
        places.append((origin, start, [key, *inner]))
    return [chunk for _, _, group in sorted(places, key=lambda place: place[:2]) for chunk in group]


def _lists_in_source_order(body: list[Chunk]) -> list[Chunk]:
    """A block's `liveins` stay above its `successors` if that is where they were."""
    for index, (first, second) in enumerate(pairwise(list(body))):
        if second.text.startswith("liveins:") and first.text.startswith("successors:"):
            if 0 < second.origin < first.origin:
                body[index : index + 2] = second, first
    return body
