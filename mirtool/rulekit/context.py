"""The contexts that module rules and function rules receive."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple, Protocol, TypeVar

from mirtool.analysis import CFG, DefUse, Dominators, properties_of
from mirtool.analysis.survey import Survey
from mirtool.generic.types import TypeFacts, UnknownFactError
from mirtool.ir.function import IRFunction
from mirtool.model import BlockRef, Function, Instruction, Module
from mirtool.model.names import escape
from mirtool.rulekit.finding import Node
from mirtool.rulekit.header_operands import HeaderOperand, header_operands
from mirtool.selection import Selection
from mirtool.target import Family, OpcodeFlag, Subtarget, Tables

T = TypeVar("T")


class ModuleContext(NamedTuple):
    """A file, and the target that it is meant for."""

    module: Module
    selection: Selection


class RegisterHooks(Protocol):
    """The back-end hooks that a context needs. `mirtool.backends` implements them."""

    def reserved(self, context: "FunctionContext") -> frozenset[str]: ...

    def maybe_reserved(self, context: "FunctionContext") -> frozenset[str]: ...

    def renamed_implicit_registers(self, subtarget: Subtarget) -> dict[str, str]: ...


class FunctionContext:
    """A function with its target and its analyses, which are computed on first use.

    A rule that passes without reading `subtarget` or `selection` is not run again for another RUN
    line of the same `family`. If `use_tables` is false, every opcode is unknown, even a generic
    one.
    """

    def __init__(
        self,
        function: Function,
        module: Module,
        selection: Selection,
        backend: RegisterHooks,
        use_tables: bool = True,
    ) -> None:
        self.function = function
        self.blocks = function.blocks
        self.module = module
        self.module_ir = selection.ir
        self.backend = backend
        self.dialect = selection.dialect
        self._tables = selection.tables if use_tables else None
        self._results: dict[object, Any] = {}
        self._selection, self._subtarget = selection, selection.subtarget(function)
        self._subtarget_results: dict[object, Any] = {}
        self.saw_subtarget = False
        """Whether the running rule has read something that can differ within the family."""
        self.family: Family | None = self._subtarget and self._subtarget.family
        """The target's registers and classes; None if the target is not known."""
        opcodes = self._subtarget.opcodes if self._subtarget else {}
        if use_tables and not self._subtarget:
            opcodes = selection.tables.generic_opcodes
        self.types = TypeFacts.of(self.family, self.dialect)
        self.survey = survey = Survey(function, self.family, opcodes, self.types.same)
        self.vregs = survey.vregs
        self.opcodes = survey.descriptions
        """The description of each known opcode that the function uses."""
        self._flags = survey.flags
        self.properties = properties_of(function, survey)
        self.faulty: set[int] = set()
        """The `id` of each instruction that has an error already. Later rules distrust these."""

    def move_to(self, selection: Selection) -> bool:
        """Switch to another RUN line, keeping the analyses that do not depend on the subtarget.

        If the family or an opcode's description would differ, change nothing and return False.
        """
        subtarget = selection.subtarget(self.function)
        if subtarget is not self._subtarget:
            if subtarget is None or subtarget.family is not self.family:
                return False
            if any(subtarget.opcodes[name] is not each for name, each in self.opcodes.items()):
                return False
        self._selection, self._subtarget, self._subtarget_results = selection, subtarget, {}
        return True

    @property
    def subtarget(self) -> Subtarget | None:
        """The function's subtarget. It is never None in a rule that is for one target."""
        self.saw_subtarget = True
        return self._subtarget

    @property
    def selection(self) -> Selection:
        """The RUN line and the options under which the function is checked."""
        self.saw_subtarget = True
        return self._selection

    @property
    def tables(self) -> Tables:
        if self._tables is None:
            raise UnknownFactError("there are no tables for this LLVM")
        return self._tables

    def once(self, analysis: Callable[["FunctionContext"], T]) -> T:
        """Run an analysis that several rules share, or return its cached result."""
        result: T
        if analysis in self._results:
            result = self._results[analysis]
        elif analysis in self._subtarget_results:
            result, self.saw_subtarget = self._subtarget_results[analysis], True
        else:
            saw_before, self.saw_subtarget = self.saw_subtarget, False
            result = analysis(self)
            (self._subtarget_results if self.saw_subtarget else self._results)[analysis] = result
            self.saw_subtarget |= saw_before
        return result

    def flags(self, instruction: Instruction) -> int:
        """The `OpcodeFlag` bits of an instruction, ignoring its bundle; 0 for an unknown opcode."""
        return self._flags[instruction.opcode]

    def bundles(self, position: int) -> list[tuple[Instruction, int]]:
        """A block's bundle heads and unbundled instructions, each with its bundle's joint flags."""
        flags, instructions = self._flags, self.blocks[position].instructions
        heads: list[tuple[Instruction, int]] = []
        for instruction in instructions:
            if instruction.in_bundle and heads:
                heads[-1] = heads[-1][0], heads[-1][1] | flags[instruction.opcode]
            else:
                heads.append((instruction, flags[instruction.opcode]))
        return heads

    @cached_property
    def knows_all_opcodes(self) -> bool:
        """Whether every opcode has a description. Inferring successors needs them all."""
        return len(self.opcodes) == len(self._flags)

    @cached_property
    def ir(self) -> IRFunction | None:
        """The function in the IR, or llc's stand-in if there is no IR; None if the IR lacks it."""
        return self.module_ir.function_for(self.function.name)

    @cached_property
    def cfg(self) -> CFG:
        flags = self._flags
        return CFG(self.function, lambda opcode: bool(flags[opcode] & OpcodeFlag.BARRIER))

    @cached_property
    def has_sure_cfg(self) -> bool:
        """Whether `cfg` can be trusted: blocks are unique, and all edges are known and valid."""
        blocks, numbers = self.blocks, self.cfg.position
        named = {edge.number for block in blocks for edge in block.successors or ()}
        named.update(operand.number for _, operand in self.survey.others.get(BlockRef, ()))
        return (
            len(numbers) == len(blocks)
            and numbers.keys() >= named
            and (self.knows_all_opcodes or all(each.successors is not None for each in blocks[:-1]))
        )

    @cached_property
    def header_operands(self) -> list[HeaderOperand]:
        return header_operands(self.function)

    def references(self, kind: type[T]) -> list[tuple[Node, str | None, T]]:
        """Each operand of one class in the body or the header, with its node and its YAML key."""
        found: list[tuple[Node, str | None, T]] = [
            (instruction, None, operand)
            for instruction, operand in self.survey.others.get(kind, ())
        ]
        found += [
            (each.mapping, each.key, each.operand)
            for each in self.header_operands
            if isinstance(each.operand, kind)
        ]
        return found

    def has_global(self, name: str | int) -> bool:
        """Whether llc knows `@name` by the time that it reads this function."""
        ir = self.module_ir
        if ir.text is not None:
            # llc may rename an intrinsic, so the IR need not declare this very name.
            return name in ir.globals or str(name).startswith("llvm.")
        order = self._selection.function_order
        return name in order and order[name] <= order[escape(self.function.name)]

    @cached_property
    def def_use(self) -> DefUse:
        return DefUse(self.function)

    @cached_property
    def dominators(self) -> Dominators:
        return Dominators(self.cfg)

    @property
    def reserved(self) -> frozenset[str]:
        """The physical registers, without `$`, that the function is sure to reserve."""
        return self.once(self.backend.reserved)

    @property
    def maybe_reserved(self) -> frozenset[str]:
        """The `reserved` registers, plus those that the function might reserve."""
        return self.once(self.backend.maybe_reserved)
