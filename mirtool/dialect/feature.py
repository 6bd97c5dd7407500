"""A feature is something that some LLVMs have and others lack. Running its sample tells which."""

import re
from textwrap import dedent, indent
from typing import NamedTuple

MAIN = 999
"""The version of LLVM's main branch, which comes after every release."""
NEVER = MAIN + 1
"""The `since` of a feature that only a fork has, or that llc prints and cannot read."""
BAD_CODE = "Bad machine code"
"""The `refusal` of a check that llc's machine verifier makes."""


class FeatureRow(NamedTuple):
    """One row of the dialect table: a form of syntax, or a check that llc makes."""

    sample: str
    """MIR on which LLVM versions disagree: some lines of one block, a function without its
    `name`, or a whole file."""
    flags: str = ""
    """The options that llc reads the sample with. Without `-mtriple`, any target will do."""
    refusal: str | None = None
    """An LLVM has the feature if its llc accepts the sample or, where this is given, if it refuses
    the sample with these words."""
    since: int = 0
    until: int | None = None
    """The first and the last version known to have the feature. They are used only for an LLVM that
    has not been asked."""

    def is_in(self, version: int) -> bool:
        """Whether a version has the feature, going by its number alone."""
        return self.since <= version and (self.until is None or version <= self.until)

    @property
    def file(self) -> str:
        """The sample as a whole MIR file."""
        text = dedent(self.sample).strip("\n") + "\n"
        if text.startswith("---"):
            return text
        if not re.match(r"(?!liveins: +\$|successors:)[\w-]+:\s", text):
            block = text if text.startswith("bb.") else "bb.0:\n" + indent(text, "  ")
            text = "body: |\n" + indent(block, "  ")
        return f"---\nname: f\n{text}...\n"
