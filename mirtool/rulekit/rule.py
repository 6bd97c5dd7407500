"""A rule is one function: its name is its code, and its docstring explains it with examples."""

from collections.abc import Callable, Collection, Iterable, Iterator
from enum import IntEnum
from types import ModuleType
from typing import Any, Generic, TypedDict, TypeVar, Unpack

from mirtool.analysis.survey import Survey
from mirtool.diagnostics import MirtoolError, Severity, did_you_mean
from mirtool.dialect import MAIN, Dialect
from mirtool.dialect.table import FEATURES
from mirtool.model import Function, Immediate, Register
from mirtool.records import dataclass
from mirtool.rulekit.context import FunctionContext, ModuleContext
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.instruction import InstructionContext
from mirtool.target import Opcode

Context = TypeVar("Context")
Check = Callable[[Context], Iterable[Finding]]


class Stage(IntEnum):
    """When a rule runs.

    An instruction's first error ends its checks, so a rule may assume that the instruction has
    passed all earlier stages.
    """

    NAMES = 0
    """Every name is known. In llc, the parser checks this stage and the next."""
    PARSER = 1
    """llc's parser has no other reason to refuse the function."""
    OPERANDS = 2
    """The declared operands are present, and have the right kind and class or type."""
    MEANING = 3
    """All remaining checks."""


Topic = str | type
"""Something that a function can contain: an opcode, an operand class other than `Register` and
`Immediate`, or the name of an attribute of `Function` or `Survey` that is true or not empty."""


class Conditions(TypedDict, total=False):
    """The keyword arguments of the rule decorators. `Rule` documents each."""

    stage: Stage
    severity: Severity
    target: str
    needs: str
    since: int
    until: int
    needs_whole_body: bool


@dataclass(frozen=True, kw_only=True, eq=False)
class Rule(Generic[Context]):
    """A check, and the conditions under which it runs."""

    check: Check[Context]
    stage: Stage = Stage.MEANING
    severity: Severity = Severity.ERROR
    target: str | None = None
    """The only target that the rule applies to, such as `AArch64`."""
    needs: str | None = None
    """The dialect feature that an LLVM must have for the rule to apply."""
    since: int = 0
    until: int = MAIN
    """The first and the last LLVM version that a plugin's rule applies to."""
    needs_whole_body: bool = True
    """Whether a function rule is skipped if a line of the body could not be parsed."""

    def __post_init__(self) -> None:
        if self.needs is not None and self.needs not in FEATURES:
            hint = did_you_mean(self.needs, FEATURES)
            raise MirtoolError(f"{self.code}: the dialect table has no '{self.needs}'{hint}")

    @property
    def code(self) -> str:
        return self.check.__name__.replace("_", "-")

    def applies_on(self, target: str | None, dialect: Dialect) -> bool:
        return (
            self.target in (None, target)
            and self.since <= dialect.version <= self.until
            and (self.needs is None or dialect.has(self.needs))
        )


class ModuleRule(Rule[ModuleContext]):
    """A rule about a whole file."""


@dataclass(frozen=True, kw_only=True, eq=False)
class FunctionRule(Rule[FunctionContext]):
    """A rule about a whole function."""

    about: frozenset[Topic] = frozenset()
    """The rule runs only on a function that contains one of these topics, if any are given."""

    def __post_init__(self) -> None:
        super().__post_init__()
        fields = (*Function.model_fields, *Survey.__slots__)
        for topic in self.about:
            if topic in (Register, Immediate):
                raise MirtoolError(f"{self.code}: give no topic for registers and numbers")
            if isinstance(topic, str) and topic.islower() and topic not in fields:
                hint = did_you_mean(topic, fields)
                raise MirtoolError(f"{self.code}: a function has no field '{topic}'{hint}")


@dataclass(frozen=True, kw_only=True, eq=False)
class InstructionRule(Rule[InstructionContext]):
    """A rule about single instructions."""

    opcodes: Collection[str] | None = None
    when: Callable[[Opcode], object] | None = None
    """These two choose the opcodes to check, by name or by description. The default is all."""

    def applies_to(self, description: Opcode | None) -> bool:
        """Whether the rule checks this opcode. An unknown opcode gets only the parser's stages."""
        if description is None:
            return self.stage <= Stage.PARSER and self.opcodes is None and self.when is None
        return self.when is None or bool(self.when(description))


def module_rule(**conditions: Unpack[Conditions]) -> Callable[[Check[ModuleContext]], ModuleRule]:
    """Make a rule of a function that takes a `ModuleContext` and yields findings."""
    return lambda check: ModuleRule(check=check, **conditions)


def function_rule(
    *about: Topic, **conditions: Unpack[Conditions]
) -> Callable[[Check[FunctionContext]], FunctionRule]:
    """Make a rule of a function that takes a `FunctionContext` and yields findings."""
    return lambda check: FunctionRule(check=check, about=frozenset(about), **conditions)


def instruction_rule(
    *opcodes: str, when: Callable[[Opcode], object] | None = None, **conditions: Unpack[Conditions]
) -> Callable[[Check[InstructionContext]], InstructionRule]:
    """Make a rule of a function that takes an `InstructionContext` and yields findings."""
    named = frozenset(opcodes) or None
    return lambda check: InstructionRule(check=check, opcodes=named, when=when, **conditions)


def rules_in(modules: Iterable[ModuleType]) -> Iterator[Rule[Any]]:
    """The rules that these modules define, in source order."""
    for module in modules:
        for value in vars(module).values():
            if isinstance(value, Rule) and value.check.__module__ == module.__name__:
                yield value
