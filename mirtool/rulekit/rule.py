"""A rule is one function: its name is its code, and its docstring explains it with examples."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from types import ModuleType
from typing import TYPE_CHECKING, Any, Generic, TypedDict, TypeVar, Unpack

from mirtool.diagnostics import Severity
from mirtool.dialect import Dialect
from mirtool.model.mapping import NEXT_LLVM
from mirtool.rulekit.finding import Finding
from mirtool.target import Opcode

if TYPE_CHECKING:
    from mirtool.rulekit.context import FunctionContext, ModuleContext
    from mirtool.rulekit.instruction import InstructionContext

Context = TypeVar("Context")
Check = Callable[[Context], Iterable[Finding]]


class Stage(IntEnum):
    """When a rule runs. An instruction's first error ends its checks, so a rule may count on all
    that the stages before it require."""

    NAMES = 0
    """Every name is known. llc's parser checks this, and the next stage."""
    PARSER = 1
    """What else stops llc from reading the function."""
    OPERANDS = 2
    """The declared operands are there, of their kind, and in their classes or with a type."""
    MEANING = 3
    """Everything else."""


class Has:
    """What a function may have. Most lack most of it, and are spared the rules about that."""

    VIRTUAL_REGISTERS = "virtual registers"
    DOUBTFUL_REGISTERS = "doubtful registers"
    """Virtual ones whose class or type is missing, unknown, or not the same everywhere."""
    SHORT_LIVES = "short lives"
    """A virtual register that is read before its definition, killed, dead, or defined in part."""
    SECOND_DEFINITIONS = "second definitions"
    """Or definitions of a part."""
    RENAMABLE = "renamable"
    PHIS = "phis"
    EDGES = "edges"
    """More than one block, or a list of successors."""
    LABELS = "labels"
    """A label with more than its number."""
    CALL_FRAMES = "call frames"
    ANNOTATIONS = "annotations"
    """A memory operand, a debug location or the like."""
    TABLES = "tables"
    """A list or a mapping in the header that is not empty."""
    BRANCHES = "branches"
    """Anything but one block that ends in a return, or in no terminator at all."""
    BUNDLES = "bundles"
    PREDICATES = "predicates"
    """Tables that know TableGen's predicates."""


Topic = str | type
"""One of `Has`, an opcode, a class of operand other than `Register` and `Immediate`, or the name of
a field of `Function` that is true or not empty."""


class Conditions(TypedDict, total=False):
    """What a rule's decorator takes; `Rule` explains each."""

    stage: Stage
    severity: Severity
    target: str
    since: int
    until: int
    needs: str
    needs_whole_body: bool


@dataclass(frozen=True, kw_only=True, eq=False)
class Rule(Generic[Context]):
    """One thing that MIR must be."""

    check: Check[Context]
    stage: Stage = Stage.MEANING
    severity: Severity = Severity.ERROR
    target: str | None = None
    """The only target that it holds for, such as `AArch64`."""
    since: int = 0
    until: int = NEXT_LLVM
    """The first and the last LLVM version that it holds for."""
    needs: str | None = None
    """The feature of the dialect table that an LLVM must have for the rule to hold."""
    needs_whole_body: bool = True
    """Whether a line that could not be parsed might make a function's rule cry wolf."""

    @property
    def code(self) -> str:
        return self.check.__name__.replace("_", "-")

    def holds_for(self, target: str | None, dialect: Dialect) -> bool:
        return (
            self.target in (None, target)
            and self.since <= min(dialect.version, NEXT_LLVM) <= self.until
            and (self.needs is None or dialect.has(self.needs))
        )


class ModuleRule(Rule["ModuleContext"]):
    """A rule about a whole file."""


@dataclass(frozen=True, kw_only=True, eq=False)
class FunctionRule(Rule["FunctionContext"]):
    """A rule about a whole function."""

    about: frozenset[Topic] = frozenset()
    """If any are given, it runs only on a function that has one of these."""


@dataclass(frozen=True, kw_only=True, eq=False)
class InstructionRule(Rule["InstructionContext"]):
    """A rule about single instructions.

    Instructions of one shape are checked once. The shape is all that the line says, with each
    virtual register's class, bank and type, and, for a rule of one target, the subtarget and
    whether the function is in SSA form. It tells which operands are one register, but not the names
    of virtual registers or blocks, nor which metadata.
    """

    opcodes: Collection[str] | None = None
    when: Callable[[Opcode], object] | None = None
    """Which opcodes it is about: by name, or by a test of their description. By default, all."""
    contextual: bool = False
    """Whether it looks beyond the shape, and so must see every instruction."""
    separable: bool = False
    """Whether each operand passes or fails by itself, whatever the opcode and the other operands,
    and likewise the rest of the line. It is skipped where all those parts have passed before."""

    def applies_to(self, description: Opcode | None) -> bool:
        """Whether an opcode passes `when`. Of an unknown one, only the spelling can be checked."""
        if description is None:
            return self.stage <= Stage.PARSER and self.opcodes is None and self.when is None
        return self.when is None or bool(self.when(description))


def module_rule(
    **conditions: Unpack[Conditions],
) -> Callable[[Check["ModuleContext"]], ModuleRule]:
    """Make a rule of a function that takes a `ModuleContext` and yields findings."""
    return lambda check: ModuleRule(check=check, **conditions)


def function_rule(
    *about: Topic,
    **conditions: Unpack[Conditions],
) -> Callable[[Check["FunctionContext"]], FunctionRule]:
    """Make a rule of a function that takes a `FunctionContext` and yields findings."""
    return lambda check: FunctionRule(check=check, about=frozenset(about), **conditions)


def instruction_rule(
    *opcodes: str,
    when: Callable[[Opcode], object] | None = None,
    contextual: bool = False,
    separable: bool = False,
    **conditions: Unpack[Conditions],
) -> Callable[[Check["InstructionContext"]], InstructionRule]:
    """Make a rule of a function that takes an `InstructionContext` and yields findings."""
    return lambda check: InstructionRule(
        check=check,
        opcodes=frozenset(opcodes) or None,
        when=when,
        contextual=contextual,
        separable=separable,
        **conditions,
    )


def rules_in(modules: Iterable[ModuleType]) -> Iterator[Rule[Any]]:
    """The rules that some modules define, in the order in which they stand."""
    for module in modules:
        for value in vars(module).values():
            if isinstance(value, Rule) and value.check.__module__ == module.__name__:
                yield value
