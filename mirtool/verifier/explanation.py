"""A rule's docstring, taken apart for `mirtool explain`, the rule reference and the tests.

After the text come `Bad:` and `Good:`, each with an indented example. A heading can carry llc's
options and a version, as in `Bad (-mtriple=x86_64 -llvm=19):`; `Good` has those of `Bad` unless it
has its own, and the default is AArch64. An example is a file, or a function's keys with `body: |`,
or blocks, or instructions.
"""

import inspect
import re
import textwrap
from dataclasses import dataclass
from typing import Any

from mirtool.diagnostics import MirtoolError, Severity, did_you_mean
from mirtool.dialect.feature import MAIN, FeatureRow
from mirtool.dialect.table import FEATURES
from mirtool.rulekit.rule import Rule
from mirtool.verifier.rules import all_rules

_HEADING = re.compile(r"^(?:Bad|Good)(?: \((.*)\))?:\n", re.MULTILINE)

OTHER_CODES = {
    "syntax": (Severity.ERROR, "A line of a body does not follow MIR's grammar."),
    "yaml": (Severity.ERROR, "A header is not YAML, or a block of text is indented wrongly."),
    "invalid-value": (Severity.ERROR, "A key has the wrong kind of value, or must be given."),
    "duplicate-key": (Severity.ERROR, "A mapping has a key twice."),
    "not-mir": (Severity.ERROR, "The file is not UTF-8 text, or is LLVM IR, a dump or the like."),
    "unreadable": (Severity.ERROR, "The file cannot be opened, or is too large."),
    "internal-error": (Severity.ERROR, "mirtool has a bug, and could not check the file."),
    "llc": (Severity.ERROR, "The llc given with `--llc` refuses the file, or crashes on it."),
    "llc-not-asked": (Severity.NOTE, "That llc lacks the target, or ran out of time."),
    "unknown-cpu": (Severity.NOTE, "The target has no such CPU or feature. llc ignores it too."),
    "assumed-target": (Severity.NOTE, "No target is named, and only one fits the file."),
    "other-tables": (Severity.NOTE, "The nearest tables stand in for those of the version."),
    "no-target": (Severity.NOTE, "There are no tables for the target, so fewer rules have run."),
    "assumed-version": (Severity.NOTE, "No version is named, and an older one fits the file best."),
    "run-line-skipped": (
        Severity.NOTE,
        "The file is not checked under a RUN line that only lit can follow.",
    ),
    "unknown-pass": (
        Severity.WARNING,
        "A RUN line names a pass that this LLVM lacks. Only `--lit` reports it.",
    ),
    "unknown-llc-flag": (
        Severity.WARNING,
        "A RUN line has a flag that the llc given with `--llc` lacks.",
    ),
    "unused-prefix": (
        Severity.WARNING,
        "FileCheck is given a prefix that no line has. Only `--lit` reports it.",
    ),
    "unchecked-prefix": (
        Severity.WARNING,
        "No RUN line gives FileCheck the prefix of these lines, so they check nothing. "
        "Only `--lit` reports it.",
    ),
    "misspelt-directive": (
        Severity.WARNING,
        "FileCheck ignores this line, as its directive is misspelt or lacks the colon. "
        "Only `--lit` reports it.",
    ),
    "unknown-label": (
        Severity.WARNING,
        "A `CHECK-LABEL` names a function that the file lacks. Only `--lit` reports it.",
    ),
    "no-pattern": (Severity.WARNING, "`patterns select` has no pattern for an instruction."),
}
"""The diagnostic codes that no rule produces."""


@dataclass(frozen=True)
class Example:
    """A piece of MIR that violates a rule, or satisfies it."""

    text: str
    options: str

    def file(self) -> str:
        """The example as a whole file."""
        is_whole = re.search(r"^(name:|---)", self.text, re.MULTILINE)
        return self.text if is_whole else FeatureRow(self.text).file


@dataclass(frozen=True)
class Explanation:
    """What a code means."""

    code: str
    severity: Severity
    text: str
    scope: str = ""
    """The target and the versions to which the rule is limited."""
    bad: Example | None = None
    good: Example | None = None

    @property
    def summary(self) -> str:
        """The first sentence, on one line."""
        return re.split(r"(?<=\.) ", " ".join(self.text.split()))[0]

    def markdown(self) -> str:
        parts = [f"### {self.code}", f"*{self.severity}{self.scope}.* {self.text}"]
        for title, example in (("Bad", self.bad), ("Good", self.good)):
            if example:
                options = f" (`{example.options}`)" if example.options else ""
                parts.append(
                    f"{title}{options}:\n\n{textwrap.indent(example.text, '    ').rstrip()}"
                )
        return "\n\n".join(parts) + "\n"


def explain_rule(rule: Rule[Any]) -> Explanation:
    text, *sections = _HEADING.split(inspect.cleandoc(rule.check.__doc__ or ""))
    examples: list[Example] = []
    for options, example in zip(sections[::2], sections[1::2], strict=True):
        inherited = examples[0].options if examples else ""
        examples.append(Example(textwrap.dedent(example).strip("\n") + "\n", options or inherited))
    versions = FEATURES[rule.needs] if rule.needs else rule
    first = (
        "only on LLVM's main branch" if versions.since >= MAIN else f"from LLVM {versions.since}"
    )
    limits = [
        rule.target,
        first if versions.since else None,
        f"up to LLVM {versions.until}" if versions.until not in (None, MAIN) else None,
    ]
    scope = "".join(f", {limit}" for limit in limits if limit)
    return Explanation(rule.code, rule.severity, text.strip(), scope, *examples[:2])


def explanations(extra: tuple[Rule[Any], ...] = ()) -> dict[str, Explanation]:
    """The explanation of every code, including those of `extra`, in alphabetical order."""
    found = [explain_rule(rule) for rule in (*all_rules(), *extra)]
    found += (Explanation(code, *facts) for code, facts in OTHER_CODES.items())
    return {each.code: each for each in sorted(found, key=lambda each: each.code)}


def explain(code: str, extra: tuple[Rule[Any], ...] = ()) -> Explanation:
    """What a code means. Raises `MirtoolError` if there is no such code."""
    known = explanations(extra)
    if code not in known:
        hint = did_you_mean(code, known) or "; 'mirtool explain' lists them"
        raise MirtoolError(f"there is no code '{code}'{hint}")
    return known[code]


def reference() -> str:
    """The text of `docs/rules.md`."""
    introduction = (
        "# Rule reference\n\n"
        "Every code that `mirtool check` reports; `mirtool explain --all` prints this page.\n"
        "Examples are for AArch64 and the newest bundled LLVM unless they say otherwise.\n"
    )
    return "\n".join([introduction, *(each.markdown() for each in explanations().values())])
