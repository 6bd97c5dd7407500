"""One walk over a function's operands, which gathers the facts that most rules need."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from operator import attrgetter, eq
from typing import Any, NamedTuple

from mirtool.model import (
    Block,
    BlockRef,
    CallEntry,
    Function,
    GlobalRef,
    Immediate,
    Instruction,
    LowLevelType,
    MemoryOperand,
    Register,
    VirtualRegister,
)
from mirtool.model.body import PLAIN_LABEL, label_of
from mirtool.model.references import NO_ATTACHMENTS, attachments_of
from mirtool.target import Family, Opcode, OpcodeFlag, RegisterBank, RegisterClass

PHIS = frozenset(("PHI", "G_PHI"))
_RETURN = OpcodeFlag.RETURN | OpcodeFlag.TERMINATOR
_ENDS_BLOCK = OpcodeFlag.BARRIER | OpcodeFlag.TERMINATOR
_OPCODE = attrgetter("opcode")


class OperandSite(NamedTuple):
    """A register operand and its instruction."""

    instruction: Instruction
    operand: Register


class RegisterKind:
    """A virtual register's class or bank, and its type, gathered from all its operands."""

    __slots__ = ("bank", "class_name", "is_generic", "name", "register_class", "type")

    name: str
    class_name: str | None
    """A class, a bank or `_`, as written."""
    type: LowLevelType | None
    register_class: RegisterClass | None
    bank: RegisterBank | None
    is_generic: bool
    """Whether it has a bank or `_`, and so no class."""


class VReg(RegisterKind):
    """A virtual register's kind, and the places where it is declared, defined and first used."""

    __slots__ = ("declaration", "definition", "entry", "first", "kind", "untyped_definition")

    kind: "_Kind"
    """An object that all registers of the same class and type share."""

    def __init__(
        self, name: str, first: Instruction | None, entry: VirtualRegister | None = None
    ) -> None:
        self.name = name
        self.first = first
        """The first instruction that names it."""
        self.entry = entry
        """Its entry under `registers`."""
        self.class_name = entry.register_class if entry else None
        self.type = None
        self.declaration: Instruction | None = None
        """The instruction that gives `class_name`, unless the entry does."""
        self.definition: Instruction | None = None
        """The first instruction that defines the register."""
        self.untyped_definition: Instruction | None = None
        """The first def that lacks a type although the class or bank is already known there."""

    def operand_in(self, instruction: Instruction, is_def: bool | None = None) -> Register | None:
        """The register's first operand in `instruction`. `is_def` limits it to defs or uses."""
        for operand in instruction.operands:
            if type(operand) is Register and operand.name == self.name:
                if is_def in (None, operand.is_def):
                    return operand
        return None


class _Kind:
    """The class or bank that a name resolves to in one family, together with a type."""

    __slots__ = ("bank", "is_generic", "register_class", "type")

    def __init__(self, family: Family | None, vreg: VReg) -> None:
        name = vreg.class_name or "_"
        self.register_class = family.classes.get(name) if family else None
        self.bank = family.banks.get(name) if family and not self.register_class else None
        self.is_generic = vreg.class_name == "_" or self.bank is not None
        self.type = vreg.type
        """The type's `id` is part of the key in `_KINDS`, so the type must stay alive."""


_KINDS: dict[tuple[Family | None, str | None, int], _Kind] = {}
_MOST_KINDS = 2**14


class Survey:
    """The virtual registers of a function, and an index of what else it contains.

    `opcodes` are the known descriptions, and `same_type` says whether two spellings of a register's
    type agree.
    """

    __slots__ = (
        *("_same_type", "annotated", "conflicts", "descriptions", "flags", "has_branches"),
        *("has_bundles", "has_call_frames", "needs_liveness", "labelled", "non_ssa", "opcodes"),
        *("others", "renamable", "unresolved", "vregs"),
    )

    def __init__(
        self,
        function: Function,
        family: Family | None = None,
        opcodes: Mapping[str, Opcode] = {},
        same_type: Callable[[LowLevelType, LowLevelType], bool] = eq,
    ) -> None:
        self.vregs: dict[str, VReg] = {}
        self.conflicts: list[OperandSite] = []
        """The operands whose class or type contradicts an earlier operand of the register."""
        self.non_ssa: list[OperandSite] = []
        """Each second def of a virtual register, and each def of one of its subregisters."""
        self.unresolved: set[str] = set()
        """The registers whose class is missing or unknown, and generic ones that lack a type."""
        self.needs_liveness = False
        """Whether the virtual registers need a liveness analysis. They do after a `killed` or
        `dead` flag, a second def, a bundle, or a use above the def."""
        self.has_bundles = False
        self.renamable: list[OperandSite] = []
        self.others: defaultdict[type, list[tuple[Instruction, Any]]] = defaultdict(list)
        """The operands other than registers and immediates, by their class. Memory operands and
        their pointers are included."""
        self.annotated: list[Instruction] = []
        """The instructions that have a memory operand or an attachment."""
        self.labelled: list[Block] = []
        """The blocks whose label has a name or an attribute."""
        self.opcodes: set[str] = set()
        self._same_type = same_type
        blocks = function.blocks
        for entry in function.registers or ():
            if (name := f"%{entry.id}") not in self.vregs:
                self.vregs[name] = VReg(name, None, entry)
        for block in blocks:
            self._walk(block.instructions)
            if label_of(block) != PLAIN_LABEL:
                self.labelled.append(block)
        self._resolve_classes(family)
        if self.has_bundles and self.vregs:
            self.needs_liveness = True
        self.has_branches = (
            len(blocks) > 1
            or any(block.successors for block in blocks)
            or self.has_bundles
            or BlockRef in self.others
        )
        """Whether the function is more than a single block whose only terminators are returns."""
        self.descriptions: dict[str, Opcode] = {}
        """The description of each known opcode that the function uses."""
        self.flags: dict[str, int] = {}
        """The `OpcodeFlag` bits of each opcode that is used; 0 for an unknown one."""
        self._describe(opcodes)
        frame_opcodes = (family.call_frame_setup, family.call_frame_destroy) if family else ()
        self.has_call_frames = not self.opcodes.isdisjoint(frame_opcodes)

    def _describe(self, opcodes: Mapping[str, Opcode]) -> None:
        for name in self.opcodes:
            if description := opcodes.get(name):
                self.descriptions[name] = description
            flags = self.flags[name] = description.flags if description else 0
            if flags & _ENDS_BLOCK and flags & _RETURN != _RETURN:
                self.has_branches = True

    def _walk(self, instructions: list[Instruction]) -> None:
        vregs, others = self.vregs, self.others
        self.opcodes.update(map(_OPCODE, instructions))
        for instruction in instructions:
            if instruction.in_bundle:
                self.has_bundles = True
            if instruction.memory or attachments_of(instruction) != NO_ATTACHMENTS:
                self._note_annotations(instruction)
            for operand in instruction.operands:
                if type(operand) is not Register:
                    if type(operand) is not Immediate:
                        others[type(operand)].append((instruction, operand))
                    continue
                name = operand.name
                vreg = vregs.get(name)
                if vreg is None:
                    if name[0] != "%":
                        if operand.renamable:
                            self.renamable.append(OperandSite(instruction, operand))
                        continue
                    vreg = vregs[name] = VReg(name, instruction)
                elif vreg.first is None:
                    vreg.first = instruction
                if operand.register_class is not None and operand.register_class != vreg.class_name:
                    if vreg.class_name is None:
                        vreg.class_name, vreg.declaration = operand.register_class, instruction
                    else:
                        self.conflicts.append(OperandSite(instruction, operand))
                if operand.type is not None and operand.type is not vreg.type:
                    if vreg.type is None or self._same_type(operand.type, vreg.type):
                        vreg.type = operand.type  # As in llc, the last spelling counts.
                    else:
                        self.conflicts.append(OperandSite(instruction, operand))
                if operand.is_def:
                    if vreg.definition is not None or operand.subreg is not None:
                        self.non_ssa.append(OperandSite(instruction, operand))
                        self.needs_liveness = True
                    if vreg.definition is None:
                        vreg.definition = instruction
                    if operand.type is None and vreg.class_name and not vreg.untyped_definition:
                        vreg.untyped_definition = instruction
                    if operand.dead:
                        self.needs_liveness = True
                elif operand.killed or vreg.definition is None or vreg.definition is instruction:
                    self.needs_liveness = True

    def _note_annotations(self, instruction: Instruction) -> None:
        self.annotated.append(instruction)
        for memory in instruction.memory:
            self.others[MemoryOperand].append((instruction, memory))
            pointer = memory.pointer
            if target := pointer.callee if isinstance(pointer, CallEntry) else pointer:
                self.others[type(target)].append((instruction, target))
        if instruction.deactivation_symbol is not None:
            self.others[GlobalRef].append((instruction, GlobalRef(instruction.deactivation_symbol)))

    def _resolve_classes(self, family: Family | None) -> None:
        if len(_KINDS) > _MOST_KINDS:
            _KINDS.clear()
        for vreg in self.vregs.values():
            key = family, vreg.class_name, id(vreg.type)
            kind = vreg.kind = _KINDS.get(key) or _KINDS.setdefault(key, _Kind(family, vreg))
            vreg.register_class, vreg.bank = kind.register_class, kind.bank
            vreg.is_generic = kind.is_generic
            if kind.is_generic:
                if vreg.type is None and vreg.definition is not None:
                    self.unresolved.add(vreg.name)
            elif vreg.register_class is None and (family or vreg.class_name is None):
                self.unresolved.add(vreg.name)


class Properties(NamedTuple):
    """A function's `MachineFunctionProperties`, as llc sets them when it reads the function."""

    is_ssa: bool
    no_phis: bool
    no_vregs: bool
    legalized: bool
    reg_bank_selected: bool
    selected: bool
    failed_isel: bool
    tracks_liveness: bool


def properties_of(function: Function, survey: Survey | None = None) -> Properties:
    """A function's properties. The first three also depend on its body, as they do in llc."""
    survey, failed = survey or Survey(function), bool(function.failed_isel)
    return Properties(
        function.is_ssa is not False and not survey.non_ssa,
        function.no_phis is not False and PHIS.isdisjoint(survey.opcodes),
        function.no_vregs is not False and not survey.vregs,
        bool(function.legalized),
        bool(function.reg_bank_selected) and not failed,
        bool(function.selected) and not failed,
        failed,
        bool(function.tracks_reg_liveness),
    )
