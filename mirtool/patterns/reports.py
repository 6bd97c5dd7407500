"""The text of `mirtool patterns list` and `mirtool patterns fixtures`."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from mirtool.patterns.coverage import Outcome, Trial
from mirtool.patterns.fixtures import Fixture
from mirtool.patterns.library import PatternLibrary
from mirtool.patterns.rules import NEEDS_CPP
from mirtool.tablegen.catalog import Pattern

_KINDS_OF_REASON = (
    (r"ComplexPattern \(?\w+\)?", "ComplexPattern"),
    (r"SDNodeXForm \w+", "SDNodeXForm"),
    (r" (\(|\S*:\{).*", ""),
    (r"\b\d+\b", "N"),
    (r"^(no generic opcode stands for) \w+$", r"\1 a node"),
    (r"^(needs C\+\+:) the (.*?)(?: of)? \w+$", r"\1 a \2"),
    (
        r"^(its source is the operand|its result holds|the source has no|MIR has no comparison) .*",
        r"\1 ...",
    ),
)
"""Substitutions that take the names of single records out of a reason."""


def list_patterns(library: PatternLibrary, patterns: Sequence[Pattern], each: bool = True) -> str:
    """The patterns, if `each` is to be shown, and a summary."""
    unsupported = [library.unsupported(pattern) for pattern in patterns]
    lines = []
    for pattern, obstacle in zip(patterns, unsupported, strict=True) if each else ():
        lines += [f"{pattern.place}: {pattern.name}", f"  {pattern}"]
        lines += [f"  predicates: {', '.join(pattern.predicates)}"] * bool(pattern.predicates)
        why = f": {pattern.skip_reason}" if pattern.skip_reason else ""
        lines.append(f"  GlobalISel: {pattern.global_isel}{why}")
        lines += [f"  unsupported: {obstacle}"] * bool(obstacle)
    verdicts = Counter(pattern.global_isel for pattern in patterns)
    in_cpp = sum(reason.startswith(NEEDS_CPP) for reason in unsupported)
    lines += [""] * bool(lines)
    lines.append(
        f"{len(patterns)} patterns. GlobalISel: "
        + (", ".join(f"{count} {verdict}" for verdict, count in sorted(verdicts.items())) or "none")
    )
    lines += _tally(pattern.skip_reason for pattern in patterns if pattern.global_isel == "skipped")
    lines.append(
        f"mirtool selects with {unsupported.count('')}; "
        f"{len(patterns) - unsupported.count('')} are unsupported, {in_cpp} of them for their C++"
    )
    lines += _tally(filter(None, unsupported))
    return "\n".join(lines) + "\n"


def summarize_fixtures(fixtures: Sequence[Fixture]) -> str:
    """How many patterns have a fixture, and why those that GlobalISel imports lack one."""
    imported = [each for each in fixtures if each.pattern.is_imported]
    lines = [
        f"fixtures for {sum(bool(each.body) for each in fixtures)} of {len(fixtures)} patterns, "
        f"and for {sum(bool(each.body) for each in imported)} of the {len(imported)} "
        "that GlobalISel imports",
        *_tally(each.reason for each in imported if not each.body),
    ]
    return "\n".join(lines) + "\n"


def report_trials(trials: Sequence[Trial]) -> str:
    """A line for each fixture, and a table of outcomes."""
    lines = []
    for trial in trials:
        fixture = trial.fixture
        detail = trial.complaint or " ".join(trial.opcodes) or "COPY"
        notes = " (GlobalISel skips it)" * (fixture.pattern.global_isel == "skipped")
        notes += " (C++ may refuse the fixture)" * fixture.is_guessed
        lines.append(f"{fixture.pattern.place}: {fixture.name}: {trial.outcome}: {detail}{notes}")
    counts = Counter((trial.outcome, trial.fixture.pattern.is_imported) for trial in trials)
    lines.append(f"\n{'':<16}{'imported':>9}{'others':>9}")
    lines += (f"{o:<16}{counts[o, True]:>9}{counts[o, False]:>9}" for o in Outcome)
    lines += _tally(t.complaint for t in trials if t.complaint and t.fixture.pattern.is_imported)
    return "\n".join(lines) + "\n"


def _tally(reasons: Iterable[str]) -> Iterator[str]:
    for kind, count in Counter(map(_kind, reasons)).most_common():
        yield f"{count:>7}  {kind}"


def _kind(reason: str) -> str:
    for pattern, replacement in _KINDS_OF_REASON:
        reason = re.sub(pattern, replacement, reason)
    return reason
