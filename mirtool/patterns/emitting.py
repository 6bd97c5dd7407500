"""Building the result of a rule that has matched."""

from collections.abc import Sequence
from dataclasses import replace

from mirtool.model import (
    NO_REGISTER,
    Immediate,
    Instruction,
    Operand,
    Register,
    SubRegisterIndex,
)
from mirtool.patterns.classes import allocatable, extracted_class, result_class, split
from mirtool.patterns.matching import Match
from mirtool.patterns.rules import SelectionRule
from mirtool.patterns.trees import Tree
from mirtool.patterns.virtual_registers import VirtualRegisters
from mirtool.pipeline import GiveUp
from mirtool.target import OpcodeFlag, RegisterClass

_Classes = Sequence[RegisterClass | None]


def constrained(
    instruction: Instruction, classes: _Classes, vregs: VirtualRegisters
) -> list[Instruction]:
    """Constrain each virtual operand to its class. Return the instruction with any copies."""
    before: list[Instruction] = []
    after: list[Instruction] = []
    for index, (operand, rc) in enumerate(zip(instruction.operands, classes, strict=False)):
        if rc is None or not isinstance(operand, Register) or not operand.is_virtual:
            continue
        if narrowed := vregs.narrowed(operand.name, rc):
            vregs.class_or_bank[operand.name] = narrowed.name
            continue
        old, new = Register(operand.name), vregs.new_register()
        vregs.class_or_bank[new.name] = rc.name
        instruction.operands[index] = replace(operand, name=new.name)
        if operand.is_def:
            after.append(_copy(old, new))
        else:
            before.append(_copy(new, old))
    return [*before, instruction, *after]


def operand_classes(opcode: str, vregs: VirtualRegisters) -> _Classes:
    """What an opcode declares for its explicit operands."""
    subtarget = vregs.subtarget
    return [
        allocatable(subtarget, subtarget.classes[name]) if (name := info.register_class) else None
        for info in subtarget.opcodes[opcode].operands
    ]


def _copy(destination: Register, source: Operand) -> Instruction:
    return Instruction("COPY", [replace(destination, is_def=True), source])


class Emitter:
    """Makes the instructions that take the place of one match's root."""

    def __init__(self, rule: SelectionRule, match: Match, vregs: VirtualRegisters) -> None:
        self._rule = rule
        self._match = match
        self._vregs = vregs
        self._subtarget = vregs.subtarget
        self._catalog = rule.system.catalog
        self._root = match.covered[0]
        self._built: list[Instruction] = []

    def emit(self) -> list[Instruction]:
        """The selected instructions in order, each with the root's line and debug location."""
        for name, operand in self._match.operands.items():
            if name[0] == "$":
                self._built.append(_copy(Register(name), operand))
        results = [Register(operand.name) for operand in self._root.defs]
        tree = self._rule.result
        if tree.name:
            self._add(_copy(results[0], self._operand(tree)), [self._class(tree)])
        else:
            self._instruction(tree, results)
        for instruction in self._built:
            instruction.line = self._root.line
            instruction.debug_location = self._root.debug_location
        return self._built

    def _instruction(self, tree: Tree, results: list[Register]) -> None:
        children, whole = tree.children, self._class(tree)
        match tree.head:
            case "COPY_TO_REGCLASS":
                self._add(_copy(results[0], *self._operands(children[:1])), [whole])
            case "EXTRACT_SUBREG":
                source, index = self._operands(children)
                outer = extracted_class(self._rule, tree, self._subtarget)
                if not (
                    outer and isinstance(source, Register) and isinstance(index, SubRegisterIndex)
                ):
                    raise self._gives_up("cannot tell the class that EXTRACT_SUBREG reads")
                classes = split(self._subtarget, outer, index.name)
                self._add(_copy(results[0], replace(source, subreg=index.name)), classes[::-1])
            case "REG_SEQUENCE":
                parts = [
                    rc
                    for index in children[2::2]
                    for rc in (whole and split(self._subtarget, whole, index.word)[1], None)
                ]
                self._add(self._make(tree, results, children[1:]), [whole, *parts])
            case "INSERT_SUBREG" | "SUBREG_TO_REG":
                # The part stands before the index. Since LLVM 23, SUBREG_TO_REG starts with it.
                needed = [*(whole for _ in children[1:]), self._class(children[-2])]
                self._add(self._make(tree, results, children), needed)
            case _:
                made = self._make(tree, results, children)
                self._add(made, operand_classes(made.opcode, self._vregs))

    def _add(self, instruction: Instruction, classes: _Classes) -> None:
        instruction.flags = self._root.flags
        may_raise = OpcodeFlag.MAY_RAISE_FP_EXCEPTION
        if self._vregs.flags(instruction) & may_raise and "nofpexcept" not in instruction.flags:
            if not any(self._vregs.flags(each) & may_raise for each in self._match.covered):
                instruction.flags += ("nofpexcept",)
        self._built += constrained(instruction, classes, self._vregs)

    def _make(self, tree: Tree, results: list[Register], uses: Sequence[Tree]) -> Instruction:
        """Build one instruction. Implicit defs are dead, as are results that the source lacks."""
        opcode = self._subtarget.opcodes[tree.word]
        operands: list[Operand] = []
        for number, name in enumerate(self._catalog.instructions[tree.word].outs):
            kind, is_used = self._catalog.operands.get(name), number < len(results)
            if is_used:
                register = results[number]
            elif kind and kind.defaults:  # An optional definition, such as ARM's of the flags.
                register = self._physical(kind.defaults[0])
            else:
                register = self._temporary(tree, number)
            is_early = opcode.operands[number].is_early_clobber
            operands.append(
                replace(register, is_def=True, dead=not is_used, early_clobber=is_early)
            )
        operands += self._operands(uses)
        if len(operands) != len(opcode.operands) and not opcode.flags & OpcodeFlag.VARIADIC:
            raise self._gives_up(
                f"gives {opcode.name} {len(operands)} of {len(opcode.operands)} operands"
            )
        operands += (
            Register(f"${r}", True, implicit=True, dead=True) for r in opcode.implicit_defs
        )
        operands += (Register(f"${r}", implicit=True) for r in opcode.implicit_uses)
        memory = tuple(access for each in self._match.covered for access in each.memory)
        touches_memory = opcode.flags & (OpcodeFlag.MAY_LOAD | OpcodeFlag.MAY_STORE)
        return Instruction(opcode.name, operands, memory=memory if touches_memory else ())

    def _operands(self, trees: Sequence[Tree]) -> list[Operand]:
        """Build the operands. As in LLVM, the instructions for the last one come first."""
        return [self._operand(tree) for tree in reversed(trees)][::-1]

    def _operand(self, tree: Tree) -> Operand:
        if tree.name:
            return self._matched(tree)
        if isinstance(tree.head, int):
            return Immediate(tree.head)
        if tree.head in self._subtarget.subreg_indices:
            return SubRegisterIndex(tree.head)
        if tree.head == "undef_tied_input":
            register = self._temporary(tree, 0)
            self._built.append(Instruction("IMPLICIT_DEF", [replace(register, is_def=True)]))
            return register
        if tree.head in self._catalog.instructions:
            register = self._temporary(tree, 0)
            self._instruction(tree, [register])
            return register
        return self._physical(tree.head)

    def _matched(self, tree: Tree) -> Operand:
        operand, node = self._match.operands[tree.name], self._rule.named[tree.name]
        constant = self._vregs.constant(operand)
        if constant is not None and (node.head == "imm" or isinstance(node.head, int)):
            return Immediate(constant)
        if node.head == "fpimm" and isinstance(operand, Register):
            return self._vregs.definitions[operand.name].operands[1]
        kind = self._catalog.operands.get(tree.word)
        if constant == 0 and kind and kind.zero_register:
            return Register(f"${kind.zero_register}")
        return operand

    def _physical(self, record: str) -> Register:
        if "zero_reg" in record:
            return Register(NO_REGISTER)
        if record.lower() not in self._subtarget.registers:
            raise self._gives_up(f"has {record} where an operand should be")
        return Register(f"${record.lower()}")

    def _temporary(self, tree: Tree, result: int) -> Register:
        types = [self._catalog.types[name].low_level for name in tree.types[result:]]
        return self._vregs.new_register(types[0] if types else None)

    def _class(self, tree: Tree) -> RegisterClass | None:
        return result_class(self._rule, tree, self._subtarget)

    def _gives_up(self, why: str) -> GiveUp:
        pattern = self._rule.pattern
        return GiveUp(f"the pattern {pattern.name} ({pattern.place}) {why}", self._root)
