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
from mirtool.model.mapping import NEXT_LLVM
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
    "no-pattern": (Severity.WARNING, "`patterns select` has no pattern for an instruction."),
}
"""The codes that come from no rule."""


@dataclass(frozen=True)
class Example:
    """A piece of MIR that breaks a rule, or keeps it."""

    text: str
    options: str

    def file(self) -> str:
        """The example as a whole file."""
        text = self.text
        if not re.search(r"^(name:|---)", text, re.MULTILINE):
            if not re.search(r"^body:", text, re.MULTILINE):
                blocks = text if text.startswith("bb.") else f"bb.0:\n{textwrap.indent(text, '  ')}"
                text = f"body: |\n{textwrap.indent(blocks, '  ')}"
            text = f"---\nname: f\n{text}...\n"
        return text


@dataclass(frozen=True)
class Explanation:
    """What a code means."""

    code: str
    severity: Severity
    text: str
    scope: str = ""
    """The target and the versions that it is limited to."""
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
    limits = [
        rule.target,
        f"from LLVM {rule.since}" if rule.since else None,
        f"up to LLVM {rule.until}" if rule.until < NEXT_LLVM else None,
    ]
    scope = "".join(f", {limit}" for limit in limits if limit)
    return Explanation(rule.code, rule.severity, text.strip(), scope, *examples[:2])


def explanations(extra: tuple[Rule[Any], ...] = ()) -> dict[str, Explanation]:
    """Every code, with those of the `extra` rules, in the order of the alphabet."""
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
