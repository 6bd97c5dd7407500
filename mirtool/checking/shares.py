"""Checking one large module on several cores.

Functions refer to each other only by name. So each worker parses and verifies a copy of the text in
which the other workers' functions are blanked out, which keeps the line numbers.
"""

from collections.abc import Callable

from mirtool.diagnostics import Diagnostic
from mirtool.lit import read_script
from mirtool.model.fields import Source
from mirtool.syntax.documents import split_documents
from mirtool.workers import parallel_map

_NEED_ALL_BODIES = ("no-target", "block-address-not-taken")
"""The diagnostics that the body of a function in another share could refute."""


def check_in_shares(
    check: Callable[[str], list[Diagnostic]], text: str, jobs: int
) -> list[Diagnostic] | None:
    """The result of `check(text)`, computed in parallel; None if that could give another result.

    Each worker infers the version and the target from its own share of the functions. So the result
    counts only if all agree on the diagnostics outside the functions.
    """
    lines = Source(text).lines
    spans = _function_spans(lines)
    if len(spans) < 2 or any(each.line >= spans[0].start for each in read_script(text).directives):
        return None
    shares: list[list[range]] = [[] for _ in spans[:jobs]]
    sizes = [0] * len(shares)
    for span in sorted(spans, key=len, reverse=True):
        smallest = sizes.index(min(sizes))
        shares[smallest].append(span)
        sizes[smallest] += len(span)

    def check_share(share: list[range]) -> tuple[list[Diagnostic], list[Diagnostic]]:
        own_lines = lines.copy()
        for span in set(spans) - set(share):
            own_lines[span.start : span.stop - 1] = [""] * (len(span) - 1)
        found = check("\n".join(own_lines))
        if not found:
            return [], []
        in_functions = {line for span in spans for line in span}
        in_share = {line for span in share for line in span}
        outside = [each for each in found if each.line not in in_functions]
        return outside, [each for each in found if each.line in in_share]

    results = list(parallel_map(check_share, shares, jobs))
    common = results[0][0]
    found = [*common, *(each for _, own in results for each in own)]
    is_unanimous = all(outside == common for outside, _ in results)
    if not is_unanimous or any(each.code in _NEED_ALL_BODIES for each in found):
        return None
    return sorted(found, key=lambda each: (each.line, each.column))


def _function_spans(lines: list[str]) -> list[range]:
    """The line numbers of each document that starts with a name, as those that llc prints do."""
    return [
        document.span
        for document in split_documents(lines)
        if document.start_line and document.lines and document.lines[0].startswith("name: ")
    ]
