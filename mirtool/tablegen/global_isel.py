"""Which patterns GlobalISel imports, as `llvm-tblgen --gen-global-isel` itself says."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from mirtool.tablegen.catalog import Import, Pattern
from mirtool.tablegen.dag import parse_dag
from mirtool.tablegen.records import Records
from mirtool.tablegen.tblgen import TableGen

_MESSAGE = re.compile(r"(?:.*[/\\])?([^/\\]+:\d+):\d+: (warning|note): (.*)")
_SKIPPED = "Skipped pattern: "
_IMPORTED = "Pattern is not covered by a test"
_SILENT = "GISelShouldIgnore, a bf16 type, or no form that can match"
_REASON_LENGTH = 200


def ask_global_isel(
    tblgen: TableGen, records: Records, patterns: Sequence[Pattern]
) -> Iterator[Pattern]:
    """The patterns, each with TableGen's verdict, in the order in which it took them."""
    # Given no coverage at all, TableGen also warns of each pattern that it does import.
    coverage = tblgen.folder / "coverage"
    coverage.touch()
    output, log = tblgen.run(
        "gen-global-isel",
        "--warn-on-skipped-patterns",
        f"--gisel-coverage-file={coverage}",
        "--optimize-match-table=false",
    )
    warnings: dict[tuple[str, ...], dict[str, None]] = defaultdict(dict)
    for places, message in _warnings(log):
        warnings[tuple(places)][message[:_REASON_LENGTH]] = None
    produced = set(_results(output, records))
    order = {places: position for position, places in enumerate(warnings)}
    for pattern in sorted(patterns, key=lambda pattern: order.get(pattern.places, len(order))):
        messages = warnings[pattern.places]
        reasons = [text.removeprefix(_SKIPPED) for text in messages if text.startswith(_SKIPPED)]
        # A `foreach` gives many patterns one place, so their results have to tell them apart.
        words = [str(dag.head) for dag in parse_dag(pattern.result).walk()]
        is_imported = _IMPORTED in messages and (
            not reasons or _instructions(words, records) in produced
        )
        verdict: Import = "skipped" if not is_imported else "partly" if reasons else "imported"
        reason = reasons[0] if reasons else "" if is_imported else _SILENT
        yield replace(pattern, global_isel=verdict, skip_reason=reason)


def _warnings(log: Path) -> Iterator[tuple[list[str], str]]:
    """Each warning with its place, and those of the notes that follow it."""
    places: list[str] = []
    warning = ""
    with log.open(errors="replace") as lines:
        for line in lines:
            if ("warning: " in line or "note: " in line) and (found := _MESSAGE.match(line)):
                if found[2] == "warning":
                    yield places, warning
                    places, warning = [], found[3]
                places.append(found[1])
    yield places, warning


def _results(output: Path, records: Records) -> Iterator[tuple[str, ...]]:
    """The instructions that each rule makes, from the comment that the selector has on it."""
    with output.open(errors="replace") as lines:
        for line in lines:
            if result := line.partition("  =>  ")[2]:
                yield _instructions(re.findall(r"\((\w+)", result), records)


def _instructions(words: list[str], records: Records) -> tuple[str, ...]:
    return tuple(word for word in words if records.is_a(word, "Instruction"))
