"""Opaque instructions: calls, returns, intrinsics and target instructions without a meaning.

One without side effects is an unknown function of its operands, and any other is an event. Two of
them are the same if they have the same label, so nothing needs to be known about what they do.
"""

from mirtool.analysis.registers import preserved_by
from mirtool.interpreter.domain.terms import any_of
from mirtool.interpreter.machine import Halt
from mirtool.interpreter.step import Step
from mirtool.interpreter.values import Unsupported, Word
from mirtool.model import (
    BlockRef,
    ConstantRef,
    CustomRegisterMask,
    ExternalSymbol,
    Instruction,
    Operand,
    Register,
    RegisterMask,
)
from mirtool.syntax import format_operand
from mirtool.target import OpcodeFlag, Subtarget

_HAS_EFFECTS = (
    OpcodeFlag.CALL
    | OpcodeFlag.RETURN
    | OpcodeFlag.MAY_LOAD
    | OpcodeFlag.MAY_STORE
    | OpcodeFlag.UNMODELED_SIDE_EFFECTS
)
_MASKS = (RegisterMask, CustomRegisterMask)
_POISON_FLAGS = ("nnan", "ninf", "nuw", "nsw", "exact", "nneg", "disjoint", "samesign")
BREAKS_FLAG = ": result breaks "


class Opaque(Exception):
    """A meaning does not cover this form of its opcode, and so the instruction is opaque."""


def perform(step: Step) -> None:
    machine, program, instruction = step.machine, step.program, step.instruction
    subtarget, flags = program.subtarget, program.flags(step.opcode)
    if step.opcode in (subtarget.call_frame_setup, subtarget.call_frame_destroy):
        return
    if flags & OpcodeFlag.BRANCH or any(type(op) is BlockRef for op in instruction.operands):
        raise Unsupported(f"the branch {step.opcode} has no meaning yet")
    operands = [
        (register.name, Word.join(machine.read(register)))
        for register in instruction.uses
        if register.is_virtual or register.is_physical
    ]
    results = [each for each in instruction.defs if each.is_virtual or each.is_physical]
    if flags & _HAS_EFFECTS or step.opcode.startswith("INLINEASM") or not results:
        _event(step, flags, operands, results)
    else:
        _function(step, [word for _, word in operands], results)


def _label(step: Step) -> str:
    """The instruction's text without its implicit defs.

    A virtual register is given by its size, and an entry of the constant pool by its value.
    """

    def describe(operand: Operand) -> str:
        if type(operand) is ConstantRef:
            pool = step.program.function.constants or ()
            value = next((each.value for each in pool if each.id == operand.id), None)
            return format_operand(operand).replace(f"%const.{operand.id}", f"%const({value})")
        if not isinstance(operand, Register):
            return format_operand(operand)
        if not operand.is_virtual:
            return operand.name
        shape = step.machine.shape(operand)
        # What an instruction does to a vector depends on how the bits are divided into lanes.
        is_divided = shape.lanes > 1 and not operand.implicit
        return f"<{shape.lanes} x s{shape.width}>" if is_divided else f"s{shape.size}"

    operands = [
        describe(operand)
        for operand in step.instruction.operands
        if not (isinstance(operand, Register) and operand.is_def and operand.implicit)
        and not isinstance(operand, _MASKS)
    ]
    return f"{step.opcode} {', '.join(operands)}".strip()


def _function(step: Step, operands: list[Word], results: list[Register]) -> None:
    machine, label = step.machine, _label(step)
    args = tuple(word.bits for word in operands)
    poison = any_of(word.is_poison for word in operands)
    for flag in filter(step.has, _POISON_FLAGS):  # Whether it holds is an unknown function too.
        poison |= machine.environment.apply(f"{label}{BREAKS_FLAG}{flag}", args, 1)
    machine.run.applications.append((label, args))
    machine.run.opaque_results[f"{label}: result"] = label
    for index, register in enumerate(results):
        shape = machine.shape(register)
        name = f"{label}: result {register.name if register.implicit else index}"
        bits = machine.environment.apply(name, args, shape.size)
        machine.write(register, Word.of(bits, poison).split(shape.width))


def _event(
    step: Step, flags: int, operands: list[tuple[str, Word]], results: list[Register]
) -> None:
    machine, instruction = step.machine, step.instruction
    is_library_call = any(type(operand) is ExternalSymbol for operand in instruction.operands)
    is_understood = bool(flags & (OpcodeFlag.CALL | OpcodeFlag.RETURN)) and not is_library_call
    event = machine.emit(_label(step), operands, sees_memory=True, is_understood=is_understood)
    if flags & OpcodeFlag.RETURN:
        raise Halt
    if not flags & OpcodeFlag.CALL:
        machine.run.opaque_results[f"{event}.result"] = _label(step)
    clobber(step, event)
    layout = step.program.registers
    for index, register in enumerate(results):
        shape = machine.shape(register)
        if register.is_virtual:
            bits = machine.environment.input(f"{event}.result{index}", shape.size)
        elif layout.is_reserved(register.name):
            continue
        else:
            root, low, width = layout.place(register.name)
            whole = machine.environment.input(f"{event}.{root}", layout.place(root).width)
            bits = whole.slice(low, width)
        machine.write(register, Word.of(bits).split(shape.width))


def clobber(step: Step, event: str) -> None:
    """Let a call change the registers that its mask does not preserve."""
    registers, instruction = step.machine.run.registers, step.instruction
    if (preserved := preserved_across(instruction, step.program.subtarget)) is not None:
        registers.clobber(event, preserved)
        for argument in instruction.uses:  # It is no result of the function, even if it is kept.
            registers.written.pop(argument.name, None)


def preserved_across(call: Instruction, subtarget: Subtarget) -> frozenset[str] | None:
    """The registers, without `$`, that all masks of a call preserve. None if it has no mask."""
    masks = (operand for operand in call.operands if isinstance(operand, _MASKS))
    preserved = [preserved_by(mask, subtarget.target) or frozenset() for mask in masks]
    return frozenset.intersection(*preserved) if preserved else None
