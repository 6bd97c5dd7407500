"""What the rules about a file or a function are given."""

from collections import ChainMap
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from itertools import compress
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar, cast

from mirtool.analysis import CFG, DataLayout, DefUse, Dominators, IRFunction
from mirtool.backends import Backend, backend_for
from mirtool.model import Block, BlockRef, Function, Instruction, LowLevelType, Module
from mirtool.model.mapping import NEXT_LLVM
from mirtool.model.names import escape
from mirtool.rulekit.finding import Node
from mirtool.rulekit.header_operands import HeaderOperand, header_operands
from mirtool.rulekit.physical_liveness import PhysicalLiveness
from mirtool.rulekit.rule import Has, Topic
from mirtool.rulekit.survey import Survey
from mirtool.rulekit.virtual_liveness import VirtualLiveness
from mirtool.selection import Selection
from mirtool.target import Opcode, OpcodeFlag, Subtarget
from mirtool.target.predicates import predicates_of

T = TypeVar("T")

_LABEL = attrgetter(
    *("name", "ir_block", "flags", "ir_block_address_taken", "alignment"),
    *("max_bytes_for_alignment", "section", "bb_id", "call_frame_size"),
)
_PLAIN_LABEL = _LABEL(Block(0))
_TABLES = attrgetter(
    *("liveins", "callee_saved_registers", "frame_info", "fixed_stack", "stack", "entry_values"),
    *("call_sites", "constants", "machine_function_info", "jump_table", "machine_metadata_nodes"),
    *("called_globals", "registers"),
)
_PHIS = frozenset(("PHI", "G_PHI"))


class ModuleContext(NamedTuple):
    """A file, and the target that it is meant for."""

    module: Module
    selection: Selection


class Properties(NamedTuple):
    """Where in the pipeline a function stands, as llc would take it."""

    is_ssa: bool
    no_phis: bool
    legalized: bool
    reg_bank_selected: bool
    selected: bool
    failed_isel: bool
    tracks_liveness: bool


class FunctionContext:
    """A function with its target and its analyses, which are made on first use."""

    def __init__(self, function: Function, module: Module, selection: Selection) -> None:
        self.function = function
        self.blocks = function.blocks
        self.module = module
        self.selection = selection
        self.llvm = selection.llvm
        self.dialect = selection.dialect
        self.subtarget: Subtarget | None = selection.subtarget(function)
        """None if the target is not known. A rule of one target always has it."""
        self.opcodes: Mapping[str, Opcode] = (
            self.subtarget.opcodes if self.subtarget else selection.tables.generic_opcodes
        )
        if selection.llvm >= NEXT_LLVM > selection.tables.version:
            self.opcodes = _as_on_main(self.opcodes)
        self.backend: Backend = backend_for(selection.target.name if selection.target else None)
        self.survey = survey = Survey(function, self.subtarget)
        self.vregs = survey.vregs
        self.descriptions = {name: self.opcodes.get(name) for name in survey.opcodes}
        """Of each opcode that the function uses; None for an unknown one."""
        self._flags = {name: each.flags if each else 0 for name, each in self.descriptions.items()}
        failed = bool(function.failed_isel)
        self.properties = Properties(
            is_ssa=function.is_ssa is not False and not survey.non_ssa,
            no_phis=function.no_phis is not False and _PHIS.isdisjoint(survey.opcodes),
            legalized=bool(function.legalized),
            reg_bank_selected=bool(function.reg_bank_selected) and not failed,
            selected=bool(function.selected) and not failed,
            failed_isel=failed,
            tracks_liveness=bool(function.tracks_reg_liveness),
        )
        self.faulty: set[int] = set()
        """The `id` of each instruction that has an error, and so may not be what it seems."""

    def topics(self) -> set[Topic]:
        """What the function has that a rule may be about."""
        function, survey, subtarget = self.function, self.survey, self.subtarget
        blocks = self.blocks
        frame = (subtarget.call_frame_setup, subtarget.call_frame_destroy) if subtarget else ()
        edges = len(blocks) > 1 or (blocks and blocks[0].successors)
        has = {
            Has.VIRTUAL_REGISTERS: survey.vregs,
            Has.DOUBTFUL_REGISTERS: survey.vague or survey.conflicts,
            Has.SHORT_LIVES: survey.has_short_lives or survey.non_ssa or "BUNDLE" in survey.opcodes,
            Has.SECOND_DEFINITIONS: survey.non_ssa,
            Has.RENAMABLE: survey.renamable,
            Has.PHIS: not self.properties.no_phis,
            Has.EDGES: edges,
            Has.BRANCHES: edges or BlockRef in survey.others or not self._ends_plainly(),
            Has.BUNDLES: survey.has_bundles,
            Has.PREDICATES: subtarget and predicates_of(subtarget.target),
            Has.LABELS: any(map(_PLAIN_LABEL.__ne__, map(_LABEL, blocks))),
            Has.CALL_FRAMES: not survey.opcodes.isdisjoint(frame),
            Has.ANNOTATIONS: survey.annotated,
            Has.TABLES: any(_TABLES(function)),
        }
        fields = vars(function)
        given = compress(fields, fields.values())
        return {*compress(has, has.values()), *given, *survey.others, *survey.opcodes}

    def _ends_plainly(self) -> bool:
        """Whether the last block ends in returns, or in nothing that could branch."""
        for instruction in reversed(self.blocks[-1].instructions if self.blocks else ()):
            flags = self._flags[instruction.opcode]
            if not (flags & OpcodeFlag.RETURN and flags & OpcodeFlag.TERMINATOR):
                ends = flags & (OpcodeFlag.TERMINATOR | OpcodeFlag.BARRIER)
                return not (ends or instruction.in_bundle)
        return True

    def flags(self, instruction: Instruction) -> int:
        """The `OpcodeFlag` bits of an instruction alone; 0 if its opcode is unknown."""
        return self._flags[instruction.opcode]

    def bundles(self, position: int) -> list[tuple[Instruction, int]]:
        """A block's instructions that are inside no bundle, each with its whole bundle's flags."""
        heads: list[tuple[Instruction, int]] = []
        flags = self._flags
        for instruction in self.blocks[position].instructions:
            if instruction.in_bundle and heads:
                heads[-1] = heads[-1][0], heads[-1][1] | flags[instruction.opcode]
            else:
                heads.append((instruction, flags[instruction.opcode]))
        return heads

    def size_of(self, low_level_type: LowLevelType) -> int:
        """A type's size in bits; of a scalable vector, the least."""
        bits = low_level_type.number
        if low_level_type.kind == "p":
            bits = self.data_layout.pointer_size(bits)
        return bits * (low_level_type.lanes or 1)

    @cached_property
    def knows_all_opcodes(self) -> bool:
        """If not, nobody can say which instructions end a block, and so what its successors are."""
        return all(self.descriptions.values())

    @cached_property
    def ir(self) -> IRFunction | None:
        """The function in the IR, or llc's stand-in if there is no IR; None if the IR lacks it."""
        return self.selection.ir.function_for(self.function.name)

    @cached_property
    def data_layout(self) -> DataLayout:
        return self.selection.data_layout(self.subtarget)

    @cached_property
    def cfg(self) -> CFG:
        return CFG(self.function, lambda opcode: bool(self._flags[opcode] & OpcodeFlag.BARRIER))

    @cached_property
    def has_sure_cfg(self) -> bool:
        """Whether `cfg` is what llc would build, and what the user meant."""
        blocks = self.blocks
        return (
            len(self.cfg.position) == len(blocks)
            and not self.has_undefined_blocks
            and (self.knows_all_opcodes or all(each.successors is not None for each in blocks[:-1]))
        )

    @property
    def has_undefined_blocks(self) -> bool:
        numbers = self.cfg.position
        edges = (edge for block in self.blocks for edge in block.successors or ())
        operands = (operand for _, operand in self.survey.others.get(BlockRef, ()))
        return any(each.number not in numbers for group in (edges, operands) for each in group)

    @cached_property
    def header_operands(self) -> list[HeaderOperand]:
        return list(header_operands(self.function))

    def references(self, kind: type[T]) -> list[tuple[Node, str | None, T]]:
        """The operands of one kind, in the body and the header: each with its node and its key."""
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
        ir = self.selection.ir
        if ir.text is not None:
            return name in ir.globals or str(name).startswith("llvm.")  # llc renames those.
        order = self.selection.function_order
        return name in order and order[name] <= order[escape(self.function.name)]

    @cached_property
    def def_use(self) -> DefUse:
        return DefUse(self.function)

    @cached_property
    def virtual_liveness(self) -> VirtualLiveness:
        return VirtualLiveness(self)

    @cached_property
    def physical_liveness(self) -> PhysicalLiveness | None:
        """None unless the function tracks liveness, and the target is known."""
        if self.subtarget and self.properties.tracks_liveness:
            return PhysicalLiveness(self, self.subtarget.target)
        return None

    @cached_property
    def dominators(self) -> Dominators:
        return Dominators(self.cfg)

    @cached_property
    def reserved(self) -> frozenset[str]:
        """The physical registers, without `$`, that the function is sure to reserve."""
        return self.backend.reserved(self)

    @cached_property
    def maybe_reserved(self) -> frozenset[str]:
        """Those, and the ones that it may reserve for all that mirtool can tell."""
        return self.backend.maybe_reserved(self)


def _as_on_main(opcodes: Mapping[str, Opcode]) -> Mapping[str, Opcode]:
    """A release's opcodes, with the change that LLVM's main branch has made to the common ones."""
    old = opcodes["SUBREG_TO_REG"]
    new = replace(old, operands=(old.operands[0], *old.operands[2:]))
    return ChainMap({old.name: new}, cast(Any, opcodes))
