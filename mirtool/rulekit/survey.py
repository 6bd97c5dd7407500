"""One walk over a function's operands, which gathers what most rules want to know."""

from collections import defaultdict
from functools import lru_cache
from typing import Any, NamedTuple

from mirtool.model import (
    CallEntry,
    Function,
    GlobalRef,
    Immediate,
    Instruction,
    LowLevelType,
    Register,
    VirtualRegister,
)
from mirtool.target import RegisterBank, RegisterClass, Subtarget


class Site(NamedTuple):
    """A register operand and its instruction."""

    instruction: Instruction
    operand: Register


class VReg:
    """What a function says about one virtual register, anywhere in it."""

    __slots__ = (
        *("bank", "class_name", "declaration", "definition", "entry", "first", "is_generic"),
        *("name", "register_class", "shape", "type", "untyped_definition"),
    )

    def __init__(self, name: str, first: Instruction | None) -> None:
        self.name = name
        self.first = first
        """The first instruction that names it."""
        self.entry: VirtualRegister | None = None
        """Its entry under `registers`."""
        self.class_name: str | None = None
        """A class, a bank or `_`, as written."""
        self.declaration: Instruction | None = None
        """The instruction that gives `class_name`, unless the entry does."""
        self.type: LowLevelType | None = None
        self.definition: Instruction | None = None
        """The first one."""
        self.untyped_definition: Instruction | None = None
        """The first that has no type although the class or bank is known by then."""
        self.register_class: RegisterClass | None = None
        self.bank: RegisterBank | None = None
        self.is_generic = False
        """Whether it has a bank or `_`, and so no class."""
        self.shape = ""
        """Its class and type, and whether it is defined, as something that is quick to compare."""

    def resolve(self, subtarget: Subtarget | None) -> None:
        self.register_class, self.bank = _class_or_bank(subtarget, self.class_name)
        self.is_generic = self.class_name == "_" or self.bank is not None
        self.shape = f"{self.class_name}({self.type}){'?' * (self.definition is None)}"

    def is_vague(self, subtarget: Subtarget | None) -> bool:
        if self.is_generic:
            return self.type is None and self.definition is not None
        return self.register_class is None and (subtarget is not None or self.class_name is None)

    def operand_in(self, instruction: Instruction, is_def: bool | None = None) -> Register | None:
        """The first operand of `instruction` that names it, if need be as a definition."""
        for operand in instruction.operands:
            if type(operand) is Register and operand.name == self.name:
                if is_def in (None, operand.is_def):
                    return operand
        return None


@lru_cache(maxsize=4096)
def _class_or_bank(
    subtarget: Subtarget | None, name: str | None
) -> tuple[RegisterClass | None, RegisterBank | None]:
    if not (name and subtarget) or name == "_":
        return None, None
    register_class = subtarget.classes.get(name)
    return register_class, None if register_class else subtarget.banks.get(name)


class Survey:
    """The virtual registers of a function, and the operands that call for a second look."""

    def __init__(self, function: Function, subtarget: Subtarget | None) -> None:
        self.vregs: dict[str, VReg] = {}
        self.conflicts: list[Site] = []
        """Where a register's class or type is not what it was before."""
        self.non_ssa: list[Site] = []
        """Second definitions, and definitions of a part."""
        self.vague: set[str] = set()
        """The registers that lack their class or type: one mistake each, and not one per use."""
        self.has_short_lives = False
        """If not, in the order of the text each register is defined, and then stays live."""
        self.has_bundles = False
        self.renamable: list[Site] = []
        self.others: defaultdict[type, list[tuple[Instruction, Any]]] = defaultdict(list)
        """By their class, the operands that are neither registers nor plain numbers, and the
        pointers of memory operands."""
        self.annotated: list[Instruction] = []
        """The instructions that have a memory operand, a debug location or the like."""
        self.opcodes: set[str] = set()
        for entry in function.registers or ():
            vreg = VReg(f"%{entry.id}", None)
            vreg.entry, vreg.class_name = entry, entry.register_class
            self.vregs.setdefault(vreg.name, vreg)
        for block in function.blocks:
            self._walk(block.instructions)
        self._resolve(subtarget)

    def _walk(self, instructions: list[Instruction]) -> None:
        vregs = self.vregs
        for instruction in instructions:
            self.opcodes.add(instruction.opcode)
            if instruction.in_bundle:
                self.has_bundles = True
            if instruction.memory or not (
                instruction.debug_location is instruction.debug_instr_number is None
                and instruction.heap_alloc_marker is instruction.pcsections is None
                and instruction.mmra is instruction.deactivation_symbol is None
            ):
                self._note_annotations(instruction)
            for operand in instruction.operands:
                if type(operand) is not Register:
                    if type(operand) is not Immediate:
                        self.others[type(operand)].append((instruction, operand))
                    continue
                name = operand.name
                if name[0] != "%":
                    if operand.renamable:
                        self.renamable.append(Site(instruction, operand))
                    continue
                vreg = vregs.get(name)
                if vreg is None:
                    vreg = vregs[name] = VReg(name, instruction)
                elif vreg.first is None:
                    vreg.first = instruction
                if operand.register_class is not None or operand.type is not None:
                    self._declare(vreg, instruction, operand)
                if operand.is_def:
                    if vreg.definition is not None or operand.subreg is not None:
                        self.non_ssa.append(Site(instruction, operand))
                    if vreg.definition is None:
                        vreg.definition = instruction
                    if operand.type is None and vreg.class_name and not vreg.untyped_definition:
                        vreg.untyped_definition = instruction
                    if operand.dead:
                        self.has_short_lives = True
                elif operand.killed or vreg.definition is None or vreg.definition is instruction:
                    self.has_short_lives = True

    def _note_annotations(self, instruction: Instruction) -> None:
        self.annotated.append(instruction)
        for memory in instruction.memory:
            pointer = memory.pointer
            if target := pointer.callee if isinstance(pointer, CallEntry) else pointer:
                self.others[type(target)].append((instruction, target))
        if instruction.deactivation_symbol is not None:
            self.others[GlobalRef].append((instruction, GlobalRef(instruction.deactivation_symbol)))

    def _declare(self, vreg: VReg, instruction: Instruction, operand: Register) -> None:
        class_name, low_level_type = operand.register_class, operand.type
        if vreg.class_name is None:
            vreg.class_name, vreg.declaration = class_name, instruction
        if vreg.type is None:
            vreg.type = low_level_type
        if (class_name is not None and class_name != vreg.class_name) or (
            low_level_type is not vreg.type and low_level_type and low_level_type != vreg.type
        ):
            self.conflicts.append(Site(instruction, operand))

    def _resolve(self, subtarget: Subtarget | None) -> None:
        kinds: dict[tuple[str | None, int, bool], VReg] = {}
        for vreg in self.vregs.values():
            kind = vreg.class_name, id(vreg.type), vreg.definition is None
            if same := kinds.get(kind):
                vreg.register_class, vreg.bank = same.register_class, same.bank
                vreg.is_generic, vreg.shape = same.is_generic, same.shape
            else:
                same = kinds[kind] = vreg
                vreg.resolve(subtarget)
                if vreg.is_vague(subtarget):
                    self.vague.add(vreg.name)
            if self.vague and same.name in self.vague:
                self.vague.add(vreg.name)
