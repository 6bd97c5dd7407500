"""Instruction selection by a target's patterns, from the last instruction up, as in GlobalISel."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from mirtool.analysis import CFG
from mirtool.diagnostics import Diagnostic, MirtoolError, Severity
from mirtool.edit.inferred import barriers
from mirtool.edit.registers import virtual_operands
from mirtool.model import Function, Instruction, Module, Register
from mirtool.patterns.classes import bank_of, largest, result_class
from mirtool.patterns.emitting import Emitter, constrained, operand_classes
from mirtool.patterns.library import PatternLibrary
from mirtool.patterns.matching import ALIKE, Match, Matcher
from mirtool.patterns.rewriting import rewrite
from mirtool.patterns.rules import SelectionRule
from mirtool.patterns.virtual_registers import VirtualRegisters
from mirtool.pipeline import GiveUp, PassContext, Property, machine_pass
from mirtool.selection import Selection, TargetOptions, select_target
from mirtool.syntax import format_instruction
from mirtool.target import OpcodeFlag, Subtarget
from mirtool.verifier import Finding, verify

_RENAMED = {"G_PHI": "PHI", "G_IMPLICIT_DEF": "IMPLICIT_DEF"} | dict.fromkeys(
    ("G_ASSERT_SEXT", "G_ASSERT_ZEXT", "G_ASSERT_ALIGN", "G_CONSTANT_FOLD_BARRIER"), "COPY"
)
"""The opcodes that every target selects in the same way, without a pattern."""


@machine_pass("patterns-select", sets={Property.SELECTED}, before="instruction-select")
def select_patterns(function: Function, context: PassContext) -> None:
    """Select generic MIR with the patterns of the target that `--target` names."""
    _select(function, context.selection)


def select_module(module: Module, options: TargetOptions) -> list[Diagnostic]:
    """Select every function, in place, and give a warning for each that gets `failedISel`.

    Such a function keeps its body. If the module does not verify, its errors are given instead,
    and nothing changes.
    """
    selection = select_target(module, options)
    found = [each for each in verify(module, options) if each.severity is Severity.ERROR]
    for function in () if found else module.functions:
        try:
            if not function.failed_isel and not function.selected:
                _select(function, selection)
                function.selected = True
        except GiveUp as failure:
            function.failed_isel = True
            message = f"'{function.name}' gets failedISel: {failure.reason}"
            finding = Finding(message, failure.instruction or function)
            found.append(
                finding.diagnostic(Severity.WARNING, "no-pattern", module.source, function.name)
            )
    return found


def _select(function: Function, selection: Selection) -> None:
    subtarget = selection.subtarget(function)
    if subtarget is None:
        raise MirtoolError(f"the tables of --target are not for the triple '{selection.triple}'")
    _Selector(function, subtarget, selection.options).run()


def _opcodes_for(instruction: Instruction) -> Iterator[str]:
    return filter(None, (instruction.opcode, ALIKE.get(instruction.opcode)))


class _Selector:
    def __init__(self, function: Function, subtarget: Subtarget, options: TargetOptions) -> None:
        self._function = function
        self._subtarget = subtarget
        self._library = PatternLibrary.of(subtarget.target)
        self._given = options.predicates
        self._vregs = VirtualRegisters(function, subtarget)

    def run(self) -> None:
        """Select the function. It is left unchanged if any instruction fails."""
        cfg = CFG(self._function, barriers(self._subtarget))
        unreachable = [p for p in range(len(cfg.blocks)) if p not in cfg.reachable]
        made: dict[int, list[Instruction]] = {}
        for position in (*unreachable, *reversed(cfg.reverse_post_order)):
            for instruction in reversed(cfg.blocks[position].instructions):
                made[id(instruction)] = new = list(self._in_place_of(instruction))
                self._vregs.count_uses([instruction], -1)
                self._vregs.count_uses(new, +1)
        selected = [each for old in self._function.instructions() for each in made[id(old)]]
        self._give_classes(selected)
        rewrite(self._function, made, self._vregs)

    def _in_place_of(self, instruction: Instruction) -> Iterator[Instruction]:
        vregs = self._vregs
        if self._is_dead(instruction):
            return
        if not vregs.flags(instruction) & OpcodeFlag.PRE_ISEL or instruction.opcode in _RENAMED:
            opcode = _RENAMED.get(instruction.opcode, instruction.opcode)
            is_hint = opcode == "COPY" != instruction.opcode
            operands = instruction.operands[: 2 if is_hint else None]
            kept = replace(instruction, opcode=opcode, operands=operands)
            yield from constrained(kept, operand_classes(opcode, vregs), vregs)
            return
        for opcode in _opcodes_for(instruction):
            rules = self._library.usable_rules(opcode, self._subtarget, self._given)
            for _, equals in groupby(rules, key=lambda rule: rule.rank):
                if found := list(self._matches(list(equals), instruction)):
                    rule, match = min(
                        found, key=lambda each: self._needs_copy(each[0], instruction)
                    )
                    yield from Emitter(rule, match, vregs).emit()
                    return
        text = format_instruction(instruction)
        raise GiveUp(f"no pattern selects '{text}'{self._near_miss(instruction)}", instruction)

    def _near_miss(self, root: Instruction) -> str:
        for opcode in _opcodes_for(root):
            for rule, why in self._library.unusable_rules(opcode, self._subtarget, self._given):
                if Matcher(rule, root, self._vregs, commute=True).match():
                    return f"; that of {rule.pattern.place} fits, but {why}"
        return ""

    def _matches(
        self, rules: list[SelectionRule], root: Instruction
    ) -> Iterator[tuple[SelectionRule, Match]]:
        for commute in (False, True):
            for rule in rules:
                if match := Matcher(rule, root, self._vregs, commute).match():
                    yield rule, match

    def _needs_copy(self, rule: SelectionRule, root: Instruction) -> bool:
        """Whether the rule's result is in a class that the root's users cannot read.

        Without banks, nothing else tells a load of a float from a load of an integer.
        """
        rc = result_class(rule, rule.result, self._subtarget)
        return rc is not None and any(not self._vregs.narrowed(d.name, rc) for d in root.defs[:1])

    def _is_dead(self, instruction: Instruction) -> bool:
        vregs = self._vregs
        return (
            bool(instruction.defs)
            and all(op.is_virtual and not vregs.uses[op.name] for op in instruction.defs)
            and not vregs.has_effects(instruction)
            and not vregs.flags(instruction) & OpcodeFlag.TERMINATOR
        )

    def _give_classes(self, instructions: list[Instruction]) -> None:
        """A register that only copies and PHIs touch gets the largest class that suits it."""
        vregs = self._vregs
        for instruction, _, operand in virtual_operands(instructions):
            if vregs.class_of(operand.name) or instruction.is_debug:
                continue
            bank = bank_of(self._subtarget, vregs.class_or_bank[operand.name])
            type = vregs.types.get(operand.name)
            spelling = str(vregs.plain(type)) if type else ""
            suitable = [
                rc
                for rc in self._subtarget.classes.values()
                if spelling in rc.types and (bank is None or rc.name in bank.classes)
            ]
            partners = {op.name[1:] for op in instruction.operands if isinstance(op, Register)}
            rc = largest(rc for rc in suitable if partners & rc.member_set) or largest(suitable)
            if rc is None:
                raise GiveUp(f"no register class holds {operand.name}", instruction)
            vregs.class_or_bank[operand.name] = rc.name
