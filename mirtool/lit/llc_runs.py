"""One call of llc in a test's RUN lines."""

import re
from collections.abc import Iterator
from dataclasses import field
from typing import NamedTuple

from mirtool.lazy import regex
from mirtool.lit.commands import Command, Pipeline
from mirtool.lit.features import holds
from mirtool.lit.flags import PLACE_FLAGS, Flag, Role, target_options
from mirtool.lit.words import LitWord
from mirtool.records import dataclass

_PASS_OR_BRACKET = regex(r"<[^<>]*>|([\w.-]+)(\()?")
_ANALYSIS_WRAPPERS = ("require", "invalidate")
_FLAGS_OF_ASSERTIONS = ("debug", "debug-only")


class Part(NamedTuple):
    """One of the files into which `split-file` cuts a test."""

    name: str
    first_line: int
    """The number that its first line has in the test."""
    text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class LlcRun:
    """A call of llc. `Script.llc_runs` holds those of a test."""

    line: int = 0
    """Where its RUN line starts."""
    flags: tuple[Flag, ...] = ()
    """The flags in order. If the test's path is known, `%S` and `%p` are expanded."""
    reads_test: bool = True
    """Whether its input is the test's own file, and not a part of it or some tool's output."""
    part: Part | None = None
    """The input, if it is a part that `split-file` cut from the test."""
    must_succeed: bool = True
    """False under `not`, before `||`, and in a test marked `XFAIL`."""
    conditions: tuple[str, ...] = ()
    """What lit requires before it runs this: `REQUIRES`, negated `UNSUPPORTED`, and `%if`."""
    obstacle: str | None = None
    """Why the call cannot be repeated without lit: its input or one of its flags is unknown."""
    command: Command = field(default=Command("llc", ()), repr=False)
    pipeline: Pipeline = field(default=(), repr=False)
    """The whole pipeline that the call is part of."""

    def flag(self, name: str) -> Flag | None:
        """The last flag of that name, which overrides the earlier ones."""
        return next((flag for flag in reversed(self.flags) if flag.name == name), None)

    def value(self, name: str) -> str | None:
        """The value of a flag; None if it is absent or has none."""
        flag = self.flag(name)
        return flag.value if flag else None

    def is_on(self, name: str) -> bool:
        """Whether a switch is given, and not cleared as by `-global-isel=0`."""
        flag = self.flag(name)
        return flag is not None and flag.is_on

    def arguments(self, *roles: Role) -> tuple[str, ...]:
        """The flags that have one of these roles, each as one argument for llc."""
        return tuple(str(flag) for flag in self.flags if flag.role in roles)

    @property
    def result_flags(self) -> tuple[str, ...]:
        """The flags that affect the result, other than those that choose target and passes."""
        return self.arguments(Role.RESULT)

    @property
    def target_options(self) -> dict[str, str]:
        """The values given for `mtriple`, `march`, `mcpu` and `mattr`."""
        return target_options(self.flags)

    @property
    def passes(self) -> tuple[str, ...]:
        """The passes of `-run-pass`, without `none`."""
        names = (word.text for flag, word in self.named_passes() if flag.name == "run-pass")
        return tuple(name for name in names if name != "none")

    def named_passes(self) -> Iterator[tuple[Flag, LitWord]]:
        """Each pass that a flag names, without instance number, parameters or adaptors.

        The names in `-passes` are those of the new pass manager, and the others the legacy one's.
        """
        for flag in self.flags:
            value = flag.value_word
            if flag.name == "run-pass":
                yield from ((flag, name) for name in value.split(",") if name.text)
            elif flag.name in PLACE_FLAGS and value.text:
                yield flag, next(value.split(","))
            elif flag.name == "passes":
                for found in _PASS_OR_BRACKET.finditer(value.text):
                    if found[1] and not found[2] and found[1] not in _ANALYSIS_WRAPPERS:
                        yield flag, value[slice(*found.span(1))]

    @property
    def reads_ir(self) -> bool:
        """Whether llc takes its input for LLVM IR, as it does with standard input by default."""
        if language := self.value("x"):
            return language != "mir"
        if self.part:
            return not self.part.name.endswith(".mir")
        return "%s" not in self.command.arguments and not self.flag("run-pass")

    @property
    def prints_mir(self) -> bool:
        """Whether its output is MIR, and not assembly or an object file."""
        return any(map(self.flag, ("run-pass", "passes", "stop-after", "stop-before")))

    @property
    def needs_assertions(self) -> bool:
        """Whether it can only run with an llc that was built with assertions."""
        return any(map(self.flag, _FLAGS_OF_ASSERTIONS)) or any(
            holds(condition, {"asserts": False}) is False
            and holds(condition, {"asserts": True}) is not False
            for condition in self.conditions
        )

    @property
    def version(self) -> int | None:
        """The version in the program's name, such as 22 for `llc-22`."""
        found = re.search(r"llc-(\d{1,4})[^/]*$", self.command.program)
        return int(found[1]) if found else None
