"""One generic function for each pattern, on a subtarget that meets its predicates."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from mirtool.diagnostics import MirtoolError, Severity
from mirtool.patterns.generic_body import GenericBody, NoFixtureError
from mirtool.patterns.library import PatternLibrary, subtarget_of
from mirtool.patterns.rules import SelectionRule
from mirtool.selection import TargetOptions
from mirtool.selection.version import stated_dialect
from mirtool.syntax import parse
from mirtool.tablegen.catalog import Pattern
from mirtool.target import Subtarget
from mirtool.target.conditions import all_of
from mirtool.target.predicates import remedies
from mirtool.verifier import verify

PLUMBING = ("COPY", "COPY_TO_REGCLASS", "EXTRACT_SUBREG", "FAKE_USE", "IMPLICIT_DEF")
"""Opcodes that say nothing about a pattern, since a fixture's inputs and outputs produce them."""


@dataclass(frozen=True, slots=True)
class Fixture:
    """A pattern with its function; or, if `body` is empty, with the reason why it has none."""

    pattern: Pattern
    body: str = ""
    reason: str = ""
    triple: str = ""
    cpu: str = ""
    features: str = ""
    opcodes: tuple[str, ...] = ()
    """The opcodes that the pattern makes, in order, without `PLUMBING`."""
    is_guessed: bool = False
    """Whether only C++ can tell if the function meets the pattern's predicates."""

    @property
    def name(self) -> str:
        """The name of its function."""
        return re.sub(r"\W", "_", self.pattern.name, flags=re.ASCII)


def make_fixtures(options: TargetOptions, only: str = "") -> list[Fixture]:
    """A fixture for each pattern that has `only` in its name, place, source or result.

    Each starts from the CPU and features of `options`, and changes the features that it must.
    """
    base = subtarget_of(options)
    library = PatternLibrary.of(base.target)
    return [_fixture(library, pattern, base, options) for pattern in library.find(only)]


def format_fixtures(
    fixtures: Sequence[Fixture], expected: Mapping[str, Sequence[str]] | None = None
) -> str:
    """A lit test of instruction-select.

    It checks each function for the opcodes that are `expected` of it, by default its pattern's.
    """
    fixtures = [fixture for fixture in fixtures if fixture.body]
    if not fixtures:
        raise MirtoolError("there is no fixture to write")
    subtargets = {pair: n for n, pair in enumerate({(f.cpu, f.features): 0 for f in fixtures})}
    lines = [
        f"# RUN: llc -mtriple={fixtures[0].triple} -run-pass=instruction-select"
        " -disable-gisel-legality-check -verify-machineinstrs %s -o - | FileCheck %s",
        "--- |",
        *(
            f"  define void @{f.name}() #{subtargets[f.cpu, f.features]} {{ unreachable }}"
            for f in fixtures
        ),
        *(f"  attributes #{n} = {{ {_attributes(*pair)} }}" for pair, n in subtargets.items()),
        "...",
    ]
    for fixture in fixtures:
        lines += _document(fixture, expected[fixture.name] if expected else fixture.opcodes)
    return "\n".join(lines) + "\n"


def _attributes(cpu: str, features: str) -> str:
    values = {"target-cpu": cpu, "target-features": features}
    return " ".join(["nounwind", *(f'"{key}"="{value}"' for key, value in values.items() if value)])


def _document(fixture: Fixture, opcodes: Iterable[str]) -> Iterator[str]:
    pattern = fixture.pattern
    yield f"# {pattern.place}: {pattern}"
    yield f"# CHECK-LABEL: name: {fixture.name}{{{{$}}}}"
    yield from (f"# CHECK: {{{{ }}}}{opcode}{{{{( |$)}}}}" for opcode in opcodes)
    yield f"---\nname: {fixture.name}\nlegalized: true\nregBankSelected: true"
    yield f"tracksRegLiveness: true\nbody: |\n{textwrap.indent(fixture.body, '  ')}\n..."


def _fixture(
    library: PatternLibrary, pattern: Pattern, base: Subtarget, options: TargetOptions
) -> Fixture:
    condition = library.condition(pattern, options.predicates)
    reasons = []
    # A pattern may ask for less than its instructions do, and even for the opposite.
    with_result = all_of([condition, library.result_condition(pattern)])
    for entries in chain(remedies(with_result, base), remedies(condition, base)):
        features = ",".join(filter(None, (options.mattr, *entries)))
        subtarget = base.target.subtarget(base.triple.text, base.cpu, features)
        holds = condition.value(subtarget.features)
        if holds is False:  # The target's C++ has overruled a feature.
            continue
        blank = Fixture(pattern, "", "", base.triple.text, base.cpu, features, (), not holds)
        for rule in sorted(library.rules(pattern, subtarget), key=_is_strict):
            try:
                return _verified(_filled(blank, rule, subtarget, options), options)
            except NoFixtureError as error:
                reasons.append(str(error))
        reasons.append(library.why_no_rules(pattern))
    return Fixture(pattern, reason=next(iter(reasons), "no features meet its predicates"))


def _is_strict(rule: SelectionRule) -> bool:
    """A fragment such as `any_fadd` lists the strict operation first, which is the rare one."""
    return any(rule.opcode(tree).startswith("G_STRICT_") for tree in rule.source.walk())


def _filled(
    blank: Fixture, rule: SelectionRule, subtarget: Subtarget, options: TargetOptions
) -> Fixture:
    dialect = stated_dialect(options)
    body = GenericBody(rule, subtarget, bool(dialect and dialect.has("a type with i, f or bf")))
    text = body.text()
    # Parents come first in a walk, and the instructions for the last operand are made first.
    heads = [tree.word for tree in rule.result.walk()][::-1]
    instructions = rule.system.catalog.instructions
    opcodes = tuple(head for head in heads if head in instructions and head not in PLUMBING)
    is_guessed = blank.is_guessed or body.is_guessed
    return replace(blank, body=text, opcodes=opcodes, is_guessed=is_guessed)


def _verified(fixture: Fixture, options: TargetOptions) -> Fixture:
    module, found = parse(format_fixtures([fixture]))
    for each in found or verify(module, replace(options, mcpu=None, mattr=None)):
        if each.severity is Severity.ERROR:
            raise NoFixtureError(f"its source is not valid generic MIR: {each.code}")
    return fixture
