"""Matching the source of a rule against a generic instruction and those that feed it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from mirtool.backends.ranges import as_signed
from mirtool.model import (
    BlockRef,
    Immediate,
    Instruction,
    Intrinsic,
    LowLevelType,
    MemoryOperand,
    Operand,
    Predicate,
    Register,
)
from mirtool.patterns.classes import bank_of, result_class
from mirtool.patterns.immediates import accepts
from mirtool.patterns.rules import SelectionRule
from mirtool.patterns.trees import SPLATS, Tree
from mirtool.patterns.virtual_registers import VirtualRegisters
from mirtool.tablegen.catalog import FragmentPredicate, scalar_kind
from mirtool.target import RegisterClass

ALIKE = {"G_PTR_ADD": "G_ADD"}
"""Opcodes that the patterns of another also match, since SelectionDAG has no pointers."""

_VECTOR_BUILDERS = ("G_BUILD_VECTOR", "G_BUILD_VECTOR_TRUNC", "G_SPLAT_VECTOR")


@dataclass(frozen=True, slots=True)
class Match:
    """A rule that matches some generic instructions, with the operands that it binds."""

    operands: Mapping[str, Operand] = field(default_factory=dict)
    """The operands by their names in the pattern. A physical register is named as `$name`."""
    covered: tuple[Instruction, ...] = ()
    """The matched instructions, starting with the root."""


class Matcher:
    """One attempt to match a rule. With `commute`, a commutative node's operands may be swapped."""

    def __init__(
        self, rule: SelectionRule, root: Instruction, vregs: VirtualRegisters, commute: bool
    ) -> None:
        self._rule = rule
        self._root = root
        self._vregs = vregs
        self._commute = commute
        self._catalog = rule.system.catalog

    def match(self) -> Match | None:
        """The first way in which the rule fits."""
        rule, root = self._rule, self._root
        named = {rule.source.name: root.operands[0]} if rule.source.name else {}
        found = next(self._instruction(rule.source, root, Match(named)), None)
        if found and rule.source.types:
            rc = result_class(rule, rule.result, self._vregs.subtarget)
            return found if self._is_in_bank(root.defs[0], rc) else None
        return found

    def _instruction(self, tree: Tree, instruction: Instruction, match: Match) -> Iterator[Match]:
        opcode = self._rule.opcode(tree)
        results, operands = instruction.defs, instruction.operands[len(instruction.defs) :]
        if (
            opcode not in (instruction.opcode, ALIKE.get(instruction.opcode))
            or len(results) != len(tree.types)
            or not all(map(self._has_type, results, tree.types))
            or not all(self._passes(check, instruction) for check in tree.checks)
        ):
            return
        match = replace(match, covered=(*match.covered, instruction))
        if isinstance(tree.head, int) or opcode in ("G_CONSTANT", "G_FCONSTANT"):
            if not isinstance(tree.head, int) or self._is_constant(results[0], tree.head):
                yield match
            return
        operator, children = self._catalog.operators[tree.word], tree.children
        if operator.atomic not in (None, any(each.ordering for each in instruction.memory)):
            return
        if operator.intrinsic or opcode in ("G_ICMP", "G_FCMP"):
            if not self._is_first_operand(tree, operands.pop(0)):
                return
            children = children if operator.intrinsic else children[:-1]
        if len(operands) == len(children):
            yield from self._operands(children, operands, match)
            if self._commute and operator.commutative:
                yield from self._operands(children, [*operands[1::-1], *operands[2:]], match)

    def _is_first_operand(self, tree: Tree, operand: Operand) -> bool:
        """Whether the operand is the node's intrinsic or condition, which MIR writes first."""
        if isinstance(operand, Intrinsic):
            found = self._vregs.subtarget.target.tables.find_intrinsic(operand.name)
            return bool(found and found.name == self._catalog.operators[tree.word].intrinsic)
        return isinstance(operand, Predicate) and operand.name == self._rule.comparison(tree)

    def _operands(
        self, trees: Sequence[Tree], operands: Sequence[Operand], match: Match
    ) -> Iterator[Match]:
        if not trees:
            yield match
            return
        for first in self._operand(trees[0], operands[0], match):
            yield from self._operands(trees[1:], operands[1:], first)

    def _operand(self, tree: Tree, operand: Operand, match: Match) -> Iterator[Match]:
        bare = Register(operand.name) if isinstance(operand, Register) else operand
        kind = self._catalog.operands.get(tree.word)
        if name := tree.name or (kind and kind.register and f"${kind.register}"):
            if match.operands.get(name, bare) != bare:
                return
            match = replace(match, operands={**match.operands, name: bare})
        if not isinstance(operand, Register):
            if self._is_written_as(tree, operand):
                yield match
        elif tree.head in self._catalog.operators:
            definition = self._vregs.definitions.get(operand.name)
            if definition and self._vregs.can_fold(definition, self._root):
                if definition.defs[0].name == operand.name:
                    yield from self._instruction(tree, definition, match)
        elif self._has_type(operand, tree.types[0]) and self._is_leaf(tree, operand):
            yield match

    def _is_written_as(self, tree: Tree, operand: Operand) -> bool:
        if not isinstance(operand, Immediate):
            return tree.head == "bb" and isinstance(operand, BlockRef)
        if tree.head in ("imm", "timm"):
            bits = self._catalog.types[tree.types[0]].bits or 64
            return all(
                accepts(check.code, operand.value, bits) for check in tree.checks if check.code
            )
        # As in `(sext_inreg GPR:$a, i8)`, a type stands for its size.
        type = self._catalog.types.get(tree.word)
        return operand.value == (type.bits if type and not tree.name else tree.head)

    def _is_leaf(self, tree: Tree, register: Register) -> bool:
        if isinstance(tree.head, int):
            return self._is_constant(register, tree.head)
        if tree.head in SPLATS:
            vector = self._vregs.definitions.get(register.name)
            return (
                vector is not None
                and vector.opcode in _VECTOR_BUILDERS
                and all(self._is_constant(lane, SPLATS[tree.word]) for lane in vector.uses)
            )
        record = self._rule.system.class_of(tree.word)
        return self._is_in_bank(register, self._vregs.subtarget.classes.get(record.lower()))

    def _is_constant(self, register: Register, value: int) -> bool:
        type = self._vregs.types.get(register.name)
        bits = self._vregs.plain(type).number if type else 64
        return self._vregs.constant(register) == as_signed(value, bits)

    def _has_type(self, register: Register, name: str) -> bool:
        type = self._vregs.types.get(register.name)
        wanted = self._catalog.types[name]
        if type is None or self._vregs.plain(type) != wanted.low_level:
            return False
        return type.kind in ("s", "p", scalar_kind(name, wanted))

    def _is_in_bank(self, register: Register, rc: RegisterClass | None) -> bool:
        """Whether the register and the class are in the same bank, or either of them is in none."""
        subtarget = self._vregs.subtarget
        has = bank_of(subtarget, self._vregs.class_or_bank[register.name])
        needs = bank_of(subtarget, rc.name) if rc else None
        return has is None or needs is None or has is needs

    def _passes(self, check: FragmentPredicate, instruction: Instruction) -> bool:
        first = instruction.operands[0] if instruction.operands else None
        type = self._vregs.types.get(first.name) if isinstance(first, Register) else None
        if not isinstance(first, Register) or type is None:
            return False
        if check.code:
            value = self._vregs.constant(first)
            return value is not None and bool(accepts(check.code, value, self._size(type)))
        if check.uses not in (None, self._vregs.uses[first.name]):
            return False
        if not check.is_about_memory:
            return True
        return any(self._fits(check, access, type) for access in instruction.memory[:1])

    def _fits(self, check: FragmentPredicate, access: MemoryOperand, type: LowLevelType) -> bool:
        size = access.size or 0
        bits = 8 * size if isinstance(size, int) else -(-self._size(size) // 8) * 8
        types = self._catalog.types
        wanted = types[check.memory_type].size if check.memory_type else bits
        if check.memory_element:
            wanted = types[check.memory_element].bits * (type.lanes or 1)
        return (
            -(-wanted // 8) * 8 == bits
            and (not check.extension or (bits < self._size(type)) == (check.extension != "none"))
            and (access.align or bits // 8) >= check.alignment
            and (not check.orderings or access.ordering in check.orderings)
            and (not check.address_spaces or (access.addrspace or 0) in check.address_spaces)
        )

    def _size(self, type: LowLevelType) -> int:
        return self._vregs.plain(type).number * (type.lanes or 1)
